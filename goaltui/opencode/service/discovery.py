"""Finding and starting OpenCode's background service."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from goaltui.errors import GoaltuiError
from goaltui.masking import keep_secret
from goaltui.opencode.folders import state_folder

START_TIMEOUT_SECONDS = 90
HOW_TO_START = "Open OpenCode, or run `opencode service start`."
HOW_TO_RESTART = "Run `opencode service restart`."


class ServiceError(GoaltuiError):
    """The service can't be used. No message holds its password."""


class ServiceMissingError(ServiceError):
    """There is no `service.json`: the service is stopped, or OpenCode runs with `--standalone`."""


class ServiceDownError(ServiceError):
    """`service.json` is stale: its process doesn't answer."""


class NotFoundError(ServiceError):
    """The session, shell, request or form is gone."""


@dataclass(frozen=True, slots=True)
class Service:
    url: str
    pid: int
    version: str
    password: str = field(repr=False)


def service_file() -> Path:
    return state_folder() / "service.json"


def read_service() -> Service:
    """Read `service.json`. A killed service leaves it behind, which `Client.verify` finds out."""
    file = service_file()
    try:
        record = json.loads(file.read_bytes())
    except FileNotFoundError:
        raise ServiceMissingError(f"OpenCode's service is not running (no {file}). {HOW_TO_START}") from None
    except OSError as error:
        raise ServiceError(f"{file} can't be read: {error.strerror}. Check its permissions.") from None
    except ValueError:
        record = None  # Raised below, so that the decoder's error, which holds the password, isn't chained.
    match record:
        case {"url": str(url), "pid": int(pid), "version": str(version), "password": str(password)}:
            keep_secret(password)  # A model or a check can print this file.
            if _is_http(url):
                return Service(url.rstrip("/"), pid, version, password)
            cause = "its url is not an HTTP address"
        case dict():
            cause = "it needs a url, pid, version and password"
        case _:
            cause = "it is not a JSON object"
    raise ServiceError(f"{file} is damaged: {cause}. {HOW_TO_RESTART}")


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            url.isprintable()
            and parts.scheme in {"http", "https"}
            and bool(parts.hostname)
            and parts.port != 0
        )
    except ValueError:
        return False


def find_opencode() -> Path | None:
    found = shutil.which("opencode")
    return Path(found) if found else None


def start_service() -> Service:
    """Start the service unless it runs, and block until it answers. It outlives this process."""
    program = find_opencode()
    if program is None:
        raise ServiceError("`opencode` is not on PATH. Install it with `npm install -g @opencode/cli`.")
    # The output goes to a file, because the detached service would keep a pipe open for ever.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        try:
            result = subprocess.run(
                [program, "service", "start"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=START_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _start_failure(str(error)) from error
        if result.returncode:
            output.seek(0)
            raise _start_failure(output.readline().strip() or f"exit code {result.returncode}")
    return read_service()


def _start_failure(cause: str) -> ServiceError:
    return ServiceError(
        f"OpenCode's service didn't start ({cause}). Run `opencode service start` to see more."
    )
