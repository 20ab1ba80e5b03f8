import asyncio
import json
import shutil
import socket
import ssl
import subprocess
import sys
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


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("openssl"), reason="needs OpenSSL's store")
async def test_https_is_delivered_only_to_a_host_that_the_system_trusts(goal, tmp_path, monkeypatch):
    heard, key, certificate = [], tmp_path / "key", tmp_path / "certificate"
    create = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    await asyncio.to_thread(subprocess.check_call, [*create.split(), "-keyout", key, "-out", certificate])

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(json.loads(self.rfile.read(int(self.headers["content-length"])))["status"])
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        options = Options(notify_url=f"https://127.0.0.1:{server.server_port}/topic")
        with pytest.raises(notifier.NotifyError, match="certificate"):
            await notifier.notify(goal, Notify("stalled", ""), options)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        await notifier.notify(goal, Notify("blocked", ""), options)
        server.shutdown()
    assert heard == ["blocked"]
