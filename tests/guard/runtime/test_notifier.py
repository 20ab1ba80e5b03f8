import json
import socket
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from goaltui.guard.engine.effects import Notify
from goaltui.guard.model.options import Options
from goaltui.guard.runtime import notifier
from tests.support.builder import invented_goal


@pytest.fixture
def goal(monkeypatch):
    monkeypatch.setattr(notifier, "PAUSES_SECONDS", (0, 0))
    objective = "Log in with password=hunter2hunter2 'and' \"直す\"\nThe second line"
    return invented_goal("3f2a91c0", objective, "/project")


async def test_the_command_gets_masked_json_and_a_second_try(goal):
    command = "test -e tried && cat > got || { touch tried; exit 1; }"
    await notifier.notify(goal, Notify("blocked", "No\x1b[31m key"), Options(notify_command=command))
    assert json.loads((Path.home() / "got").read_bytes()) == {
        "goal": "3f2a91c0",
        "project": "/project",
        "status": "blocked",
        "objective": "Log in with password=[masked] 'and' \"直す\"",
        "reason": "No key",
    }


async def test_a_receiver_that_fails_is_reported_without_its_address_and_spares_the_other(goal):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/secret-topic"
        with pytest.raises(notifier.NotifyError, match="notifyUrl failed 3 times") as failure:
            await notifier.notify(
                goal, Notify("stalled", ""), Options(notify_url=url, notify_command="cat >> got")
            )
    assert "secret-topic" not in str(failure.value)
    assert len((Path.home() / "got").read_text("utf-8").splitlines()) == 1


async def test_credentials_in_the_address_are_sent_and_a_redirect_is_no_delivery(goal):
    heard = []

    class Moved(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            heard.append(self.headers["authorization"])
            self.send_response(301)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Moved) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://me:p%40ss@127.0.0.1:{server.server_port}/topic"
        with pytest.raises(notifier.NotifyError, match="301"):
            await notifier.notify(goal, Notify("stalled", ""), Options(notify_url=url))
        server.shutdown()
    assert heard == [f"Basic {b64encode(b'me:p@ss').decode()}"] * 3
