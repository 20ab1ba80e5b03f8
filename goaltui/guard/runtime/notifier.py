"""Tells the user, wherever they are, of a change that matters."""

import asyncio
import json
from base64 import b64encode
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from goaltui.errors import GoaltuiError
from goaltui.guard.engine.effects import Notify
from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.options import Options
from goaltui.text import first_line, one_line

TIMEOUT_SECONDS = 20
PAUSES_SECONDS = (2, 10)


class NotifyError(GoaltuiError):
    """A notification failed. The message leaves out the command and address, which often hold a token."""


async def notify(goal: Goal | None, effect: Notify, options: Options) -> None:
    """Send a notification. Each receiver has its own tries, so that neither hears it twice."""
    payload = {
        "goal": goal.id if goal else "",
        "project": goal.workspace.repository if goal else "",
        "status": effect.status,
        "objective": first_line(goal.objective) if goal else "",
        "reason": one_line(effect.reason, 500),
    }
    body = json.dumps(payload, ensure_ascii=False).encode()
    receivers = [("notifyCommand", _run, options.notify_command), ("notifyUrl", _post, options.notify_url)]
    problems = await asyncio.gather(
        *(_deliver(name, partial(send, to, body)) for name, send, to in receivers if to)
    )
    if any(problems):
        raise NotifyError("; ".join(filter(None, problems)))


async def _deliver(option: str, send: Callable[[], Awaitable[str]]) -> str:
    problem = await send()
    for pause in PAUSES_SECONDS:
        if problem:
            await asyncio.sleep(pause)
            problem = await send()
    return problem and f"{option} failed {len(PAUSES_SECONDS) + 1} times: {problem}"


async def _run(command: str, body: bytes) -> str:
    finished = await Execution(Path.home(), timeout=TIMEOUT_SECONDS).run(command, stdin=body + b"\n")
    return "" if finished.exit == 0 else finished.problem or f"exit code {finished.exit}"


async def _post(url: str, body: bytes) -> str:
    import ssl  # These are slow to import, and most nights don't need them.
    import urllib.request
    from http.client import HTTPException

    import truststore

    class NoRedirects(urllib.request.HTTPRedirectHandler):
        """urllib would follow one with a GET, and so drop the message."""

        def redirect_request(self, *_: object) -> None:
            return None

    def post() -> None:
        parts, headers = urlsplit(url), {"Content-Type": "application/json"}
        credentials, _, host = parts.netloc.rpartition("@")
        if credentials:
            headers["Authorization"] = f"Basic {b64encode(unquote_to_bytes(credentials)).decode()}"
        request = urllib.request.Request(parts._replace(netloc=host).geturl(), body, headers)
        # Python's own list of certificates may be empty, as with python.org's build for macOS.
        secure = urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        urllib.request.build_opener(NoRedirects, secure).open(request, timeout=TIMEOUT_SECONDS).close()

    try:
        await asyncio.to_thread(post)
    except (ValueError, HTTPException) as error:
        return f"the address or the answer is malformed ({type(error).__name__})"
    except OSError as error:
        return str(error)
    return ""
