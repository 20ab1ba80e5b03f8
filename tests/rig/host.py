"""One user's machine in a folder: a home, a git project, and OpenCode talking to a scripted model."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self
from urllib.parse import quote

import httpx
import psutil
from httpx_sse import EventSource

from tests.rig import processes
from tests.rig.binary import LATEST, opencode
from tests.rig.folders import home_variables, new_root
from tests.rig.model import Json, Model, Script, Turn
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

SCRIPTS = Path(sysconfig.get_path("scripts"))
# These built-ins would look for local model servers on their default ports.
NO_DISCOVERY = [f"-opencode.provider.{name}" for name in ("ollama", "lmstudio", "vllm")]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Rig:
    """Leaving the `with` block ends and removes everything.

    `scripts` is the folder whose `goaltui` goes on PATH. Other keyword arguments go into OpenCode's config.
    """

    until = staticmethod(until)

    def __init__(
        self, script: Script, version: str = LATEST, scripts: Path = SCRIPTS, **config: Json
    ) -> None:
        self.version, self.binary = version, opencode(version)
        self.root = new_root()
        self.home, self.project = self.root / "home", self.root / "project"
        self.config_file = self.home / ".config/opencode/opencode.jsonc"
        self.service_file = self.home / ".local/state/opencode/service.json"
        self.env = self._environment(scripts)
        self.model = Model(script)
        self.process: subprocess.Popen[bytes] | None = None
        self._resources = contextlib.ExitStack()
        self._http = self._resources.enter_context(httpx.Client(trust_env=False, verify=False, timeout=60))
        for folder in (self.config_file.parent, self.project, self.root / "tmp"):
            folder.mkdir(parents=True)
        settings = {"model": "rig/scripted", "providers": {"rig": self.model.provider()}, **config}
        settings["plugins"] = NO_DISCOVERY + config.get("plugins", [])
        self.config_file.write_text(json.dumps(settings, indent=2))
        self._choose_port()
        (self.home / ".gitconfig").write_text("[user]\nname = rig\nemail = rig@localhost\n")
        (self.project / "README.md").write_text("A project.\n")
        self.run("git init -q && git add . && git commit -qm start").check_returncode()

    def _environment(self, scripts: Path) -> dict[str, str]:
        path = [str(self.binary.parent), str(scripts), os.environ["PATH"]]
        return {
            **home_variables(self.home),
            processes.MARK: str(self.root),
            "PATH": os.pathsep.join(path),
            "TMPDIR": str(self.root / "tmp"),
            "SHELL": "/bin/bash",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # The guard finds our own pytest for the tests' projects.
            "LANG": "C.UTF-8",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_FREE_MODELS": "1",
        }

    def _choose_port(self) -> None:
        """However the service is then started, it stays off the default port, where a real one may be."""
        file = self.config_file.with_name("service.json")
        settings = json.loads(file.read_text()) if file.exists() else {}
        file.write_text(json.dumps({**settings, "hostname": "127.0.0.1", "port": free_port()}))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes.kill_marked(str(self.root))
        if self.process:
            self.process.wait()
        self._resources.close()
        self.model.close()
        shutil.rmtree(self.root, ignore_errors=True)

    @property
    def script(self) -> Script:
        return self.model.script

    @script.setter
    def script(self, script: Script) -> None:
        self.model.script = script

    @property
    def turns(self) -> list[Turn]:
        return self.model.turns

    @property
    def service(self) -> Json:
        return json.loads(self.service_file.read_text())

    def processes(self) -> set[psutil.Process]:
        """All that runs on the rig's behalf: hosts, guards, shells and terminals."""
        return processes.marked(str(self.root))

    def run(self, command: str, timeout: float = 90) -> subprocess.CompletedProcess[str]:
        """Run a shell command in the project, such as `goaltui install` or `opencode run --standalone hi`."""
        return subprocess.run(
            command,
            shell=True,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )

    def terminal(self, *command: str, size: tuple[int, int] = (120, 40)) -> Terminal:
        """Run a full-screen program in the project."""
        return self._resources.enter_context(Terminal(command, self.project, self.env, size))

    def tui(self, *flags: str) -> Terminal:
        """OpenCode's own interface, ready for input. With `--standalone` it needs no `start()`."""
        terminal = self.terminal("opencode", *flags)
        terminal.wait_for("scripted")
        return terminal

    def start(self) -> None:
        """Start the service, and wait until it answers."""
        self._choose_port()
        with (self.root / "serve.log").open("ab") as log:
            self.process = subprocess.Popen(
                [self.binary, "serve", "--service"],
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        until(self._answers, timeout=90)

    def _answers(self) -> bool:
        assert self.process
        assert self.process.poll() is None, (self.root / "serve.log").read_text()
        try:
            return self.service["pid"] == self.process.pid and bool(self.api("GET", "/api/info"))
        except (OSError, ValueError, RuntimeError, httpx.TransportError):
            return False

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """End the service alone. What it started lives on, as it would on a user's machine."""
        assert self.process
        self.process.send_signal(how)
        self.process.wait(60)

    def _send(self, method: str, path: str, body: Json = None, *, stream: bool = False) -> httpx.Response:
        service = self.service
        headers = {"x-opencode-directory": quote(str(self.project))}
        request = self._http.build_request(
            method, service["url"].rstrip("/") + path, json=body, headers=headers
        )
        return self._http.send(request, auth=("opencode", service["password"]), stream=stream)

    def api(self, method: str, path: str, body: Json = None) -> Json:
        response = self._send(method, path, body)
        if response.is_error:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text[:500]}")
        return response.json() if response.content else None

    def events(self) -> list[Json]:
        """A list that fills with the host's events from now on."""
        seen: list[Json] = []
        self.on_event(seen.append)
        return seen

    def on_event(self, handle: Callable[[Json], object]) -> None:
        source = EventSource(self._send("GET", "/api/event", stream=True))

        def read() -> None:
            with contextlib.suppress(httpx.TransportError):  # The host went away.
                for event in source.iter_sse():
                    if event.data:
                        handle(event.json())

        threading.Thread(target=read, daemon=True).start()

    def load(self, command: str = "init") -> None:
        """Load the project, and wait for a slash command: plugins come up a moment after their location."""
        until(lambda: any(entry["name"] == command for entry in self.api("GET", "/api/command")["data"]))

    def session(self) -> str:
        body = {"location": {"directory": str(self.project)}}
        return str(self.api("POST", "/api/session", body)["data"]["id"])

    def prompt(self, session: str, text: str) -> None:
        self.api("POST", f"/api/session/{session}/prompt", {"text": text})

    def command(self, session: str, name: str, text: str = "") -> None:
        self.api("POST", f"/api/session/{session}/command", {"name": name, "text": text})
