"""Plays the transcript's part of OpenCode's service over HTTP, for sessions longer than a test can script."""

import contextlib
import json
import os
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from goaltui.opencode.service.discovery import service_file

PATCH = "@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"


class FakeService(ThreadingHTTPServer):
    """Has one session, whose every step says something, and runs a command or makes an edit."""

    def __init__(self, session, steps=0, now=time.time):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.session, self.now = session, now
        self.messages, self.children, self.listeners = [], {}, []
        for _ in range(steps):
            list(self.step())
        service_file().parent.mkdir(parents=True, exist_ok=True)
        url = f"http://127.0.0.1:{self.server_port}"
        record = {"url": url, "pid": os.getpid(), "version": "2.2.5", "password": "of-the-fake-service"}
        service_file().write_text(json.dumps(record))
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.hang_up()

    def hang_up(self):
        for listener in self.listeners:
            listener.put(None)

    def step(self, words=None):
        """Adds a message, and pauses after each of its events."""
        number = len(self.messages)
        words = words or f"Step {number}. The totals look wrong, so I will read the code and then test it."
        if number % 5 == 4:
            name, given, metadata = (
                "edit",
                {"path": "calc.py"},
                {"files": [{"file": "calc.py", "patch": PATCH}]},
            )
        else:
            name, given, metadata = "shell", {"command": f"pytest -k case_{number}"}, {"exit": number % 2}
        result = {"content": [{"type": "text", "text": f"output-{number}.\n" * 20}], "metadata": metadata}
        text = {"type": "text", "text": ""}
        message = {"id": f"msg_{number}", "type": "assistant", "content": [text]}
        self.messages.append(message | {"time": {"created": self.now() * 1000}})
        for word in words.split(" "):
            yield self._emit(message, "text.delta", ordinal=0, delta=f"{word} ")
        text["text"] = words
        yield self._emit(message, "text.ended", ordinal=0, text=words)
        state = {"status": "running", "input": given}
        message["content"].append({"type": "tool", "id": "call", "name": name, "state": state})
        yield self._emit(message, "tool.input.started", id="call", name=name)
        yield self._emit(message, "tool.called", id="call", input=given)
        state |= {"status": "completed", **result}
        yield self._emit(message, "tool.success", id="call", **result)

    def _emit(self, message, kind, **data):
        data |= {"sessionID": self.session, "assistantMessageID": message["id"]}
        for listener in self.listeners:
            listener.put({"type": f"session.{kind}", "created": self.now() * 1000, "data": data})

    def page(self, limit, order="desc", cursor=None):
        """Pages as OpenCode does: a cursor names a message, and keeps the order of its first page."""
        limit, total = int(limit), len(self.messages)
        order, anchor, later = (
            json.loads(cursor) if cursor else (order, *((-1, True) if order == "asc" else (total, False)))
        )
        found = (
            range(anchor + 1, min(total, anchor + 1 + limit))
            if later
            else range(max(0, anchor - limit), anchor)
        )
        step = 1 if order == "asc" else -1
        ends = [json.dumps([order, found[0], False]), json.dumps([order, found[-1], True])] if found else []
        cursors = dict(zip(("previous", "next"), ends[::step], strict=False))
        return {"data": [self.messages[index] for index in found[::step]], "cursor": cursors}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service, url = self.server, urlsplit(self.path)
        self.send_response(200)
        self.send_header(
            "content-type", "text/event-stream" if url.path == "/api/event" else "application/json"
        )
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            if url.path == "/api/event":
                self._stream(quiet=bool(url.query))
            elif url.path == f"/api/session/{service.session}/message":
                self.wfile.write(json.dumps(service.page(**dict(parse_qsl(url.query)))).encode())
            else:
                children = service.children.items() if url.path == "/api/session" else ()
                data = [{"id": key, "title": title, "time": {"created": 0}} for key, title in children]
                self.wfile.write(json.dumps({"pid": os.getpid(), "data": data}).encode())

    def _stream(self, quiet):
        self.server.listeners.append(events := queue.SimpleQueue())
        try:
            self.wfile.write(b'data: {"type": "server.connected"}\n\n')
            for event in iter(events.get, None):
                if not quiet:
                    self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        finally:
            self.server.listeners.remove(events)

    def log_message(self, *_):
        pass
