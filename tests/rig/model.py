"""A scripted model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import contextlib
import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = Any
TITLE_REQUEST = re.compile("You name conversations|title generator")


@dataclass
class Reply:
    text: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0.0
    stall: float = 0.0  # Silence after the first chunk.
    tokens: tuple[int, int] = (100, 10)
    call_id: str = ""  # In place of a unique one.


def say(text: str) -> Reply:
    return Reply(text=text)


def call(tool: str, **arguments: Json) -> Reply:
    return Reply(calls=[(tool, arguments)])


def fail(status: int, message: str = "provider failure", **headers: str) -> Reply:
    return Reply(text=message, status=status, headers={k.replace("_", "-"): v for k, v in headers.items()})


def _text(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


@dataclass
class Turn:
    """One request that the host made to the model."""

    body: Json
    headers: dict[str, str]
    at: float
    answered: float = 0.0

    @property
    def role(self) -> str:
        return str(self.body["messages"][-1]["role"])

    @property
    def last(self) -> str:
        return _text(self.body["messages"][-1])

    @property
    def text(self) -> str:
        return "\n".join(_text(message) for message in self.body["messages"])

    @property
    def tools(self) -> dict[str, Json]:
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools") or []}

    @property
    def session(self) -> str:
        return self.headers.get("x-opencode-session-id") or self.headers.get("x-session-id", "")


Script = Callable[[Turn], Reply]


def script(*replies: Reply) -> Script:
    """Gives `replies` in order, and a plain "OK." from then on."""
    remaining = iter(replies)
    return lambda _: next(remaining, say("OK."))


class _Handler(BaseHTTPRequestHandler):
    """OpenAI-compatible streaming chat endpoint that answers from the model's script."""

    server: Model

    def log_message(self, *_: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The host hung up before it had asked.
            super().handle()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turn = Turn(body, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        if not turn.tools and TITLE_REQUEST.search(_text(body["messages"][0])):
            reply = say("Scripted session")
        else:
            self.server.turns.append(turn)
            reply = self.server.script(turn)
        time.sleep(reply.delay)
        with contextlib.suppress(OSError):  # The host hung up: it was interrupted or killed.
            self._send(reply)
        turn.answered = time.monotonic()

    def _send(self, reply: Reply) -> None:
        ok = reply.status == 200
        self.send_response(reply.status)
        self.send_header("content-type", "text/event-stream" if ok else "application/json")
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if not ok:
            self.wfile.write(json.dumps({"error": {"message": reply.text}}).encode())
            return
        delta: Json = {"role": "assistant", "content": reply.text}
        if reply.calls:
            delta["tool_calls"] = [
                {
                    "index": i,
                    "id": reply.call_id or f"call_{time.time_ns()}_{i}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for i, (name, arguments) in enumerate(reply.calls)
            ]
        read, written = reply.tokens
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        finish = "tool_calls" if reply.calls else "stop"
        chunks = [
            {"choices": [{"index": 0, "delta": delta}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        ]
        first, rest = (f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        if reply.stall:
            self.wfile.write(first.encode())
            time.sleep(reply.stall)
            first = ""
        self.wfile.write(f"{first}{rest}data: [DONE]\n\n".encode())


class Model(ThreadingHTTPServer):
    """Serves from the moment that it is made, and records each turn."""

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.turns: list[Turn] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def provider(self) -> Json:
        """Its entry under `providers` in OpenCode's config."""
        model = {
            "limit": {"context": 200_000, "output": 4096},
            "capabilities": {"tools": True, "input": ["text"], "output": ["text"]},
        }
        return {
            "package": "@opencode/ai/providers/openai-compatible",
            "settings": {"baseURL": f"http://127.0.0.1:{self.server_port}/v1", "apiKey": "none"},
            "models": {
                "scripted": model,
                "gpt-5": model,  # It gets `patch` in place of `edit`.
                "priced": {**model, "cost": {"input": 1000, "output": 1000}},  # In dollars a million tokens.
            },
        }

    def close(self) -> None:
        self.shutdown()
        self.server_close()
