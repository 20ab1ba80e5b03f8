"""JSON-RPC in lines over standard input and output, in both directions."""

import asyncio
import contextlib
import itertools
import json
import os
import sys
import threading
from collections.abc import AsyncIterator

from goaltui.guard.runtime.host import HostError, SessionGoneError
from goaltui.opencode.service.records import Json

CALL_SECONDS = 30
ACKNOWLEDGE_SECONDS = 0.05
SERVER_ERROR = -32000


class Channel:
    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not corrupt the stream.
        self._unsent: list[dict[str, Json]] = []
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        # A thread, because asyncio can't wait on standard input under Windows.
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(OSError, RuntimeError), os.fdopen(os.dup(sys.stdin.fileno()), "rb") as lines:
            for line in lines:
                loop.call_soon_threadsafe(self._lines.put_nowait, line)
        with contextlib.suppress(RuntimeError):  # The loop has already closed.
            loop.call_soon_threadsafe(self._lines.put_nowait, b"")

    async def requests(self) -> AsyncIterator[Json]:
        """What the bridge asks, until it hangs up. Answers to our own calls are delivered on the way."""
        while (line := await self._lines.get()).endswith(b"\n"):
            message = json.loads(line)
            if "method" in message:
                yield message
            elif (waiting := self._waiting.get(message["id"])) and not waiting.done():
                waiting.set_result(message)

    async def call(self, method: str, params: Json, patience: float | None = CALL_SECONDS) -> Json:
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        name = params.get("path", method)
        try:
            self._send({"id": number, "method": method, "params": params})
            async with asyncio.timeout(patience):
                message = await answer
        except TimeoutError:
            raise HostError(f"OpenCode didn't answer {name} in time") from None
        finally:
            del self._waiting[number]
        if error := message.get("error"):
            kind = SessionGoneError if error.get("data") == "Session.NotFoundError" else HostError
            raise kind(error["message"])
        return message.get("result")

    def notify(self, method: str, params: Json = None) -> None:
        self._send({"method": method, "params": params or {}})

    def answer(self, request: Json, result: Json) -> None:
        self._send({"id": request["id"], "result": result})

    def acknowledge(self, request: Json) -> None:
        """Answer what nobody waits for. It goes out with the next message, to wake the host less often."""
        if not self._unsent:
            asyncio.get_running_loop().call_later(ACKNOWLEDGE_SECONDS, self._flush)
        self._unsent.append({"id": request["id"], "result": None})

    def refuse(self, request: Json, reason: str) -> None:
        self._send({"id": request["id"], "error": {"code": SERVER_ERROR, "message": reason}})

    def _send(self, message: dict[str, Json]) -> None:
        self._unsent.append(message)
        self._flush()

    def _flush(self) -> None:
        messages, self._unsent = self._unsent, []
        with contextlib.suppress(OSError):  # The host is gone, which the reader is about to report.
            self._output.writelines(
                json.dumps({"jsonrpc": "2.0", **each}).encode() + b"\n" for each in messages
            )
            self._output.flush()
