"""Empty states, and what is shown when OpenCode, the guard or the store is not well."""

import asyncio
import json
import sqlite3
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from goaltui import paths
from goaltui.cli import main
from goaltui.dashboard.state.link import Connection, Reach
from goaltui.dashboard.state.service_link import ServiceLink
from goaltui.guard.model.goal import Status
from goaltui.guard.store.store import Store
from goaltui.opencode.service import discovery
from goaltui.setup import install
from tests.dashboard import night
from tests.rig import free_port
from tests.support.builder import write
from tests.support.pilot import dashboard, driving

PASSWORD = "s3cret-of-the-service"


@pytest.mark.parametrize(
    ("connection", "words"),
    [
        (Connection(Reach.MISSING), ["OpenCode is not installed", "npm install -g @opencode/cli"]),
        (Connection(Reach.DOWN), ["service is not running", "S starts it"]),
        (Connection(Reach.UNUSABLE, "a wrong password"), ["a wrong password", "goaltui doctor"]),
        (Connection(Reach.CONNECTED), ["No goals yet", "n starts one"]),
    ],
)
async def test_each_empty_state_names_what_comes_next(empty_store, connection, words):
    async with driving(dashboard(empty_store, night.FakeLink(connection)), (40, 12)) as ui:
        await ui.sees(*words)


async def test_only_old_goals_point_to_the_history(opened, empty_store, home):
    empty_store.goals.save(night.invented_goal("old", "Long ago", home, Status.CLEARED, night.at(-60)))
    async with opened() as ui:
        await ui.sees("All quiet", "h shows the history")


async def test_the_first_run_offers_the_bridge_and_then_the_service(empty_store):
    link = night.FakeLink(Connection(Reach.DOWN, bridged=False))
    async with driving(dashboard(empty_store, link)) as ui:
        await ui.sees("Welcome to goaltui")
        await ui.press("escape")
        await ui.sees("The bridge is not installed", "I installs it")
        assert not link.calls
        await ui.press("I", "S")
        await ui.until(lambda: link.calls == [("install_bridge",), ("start_service",)])


async def test_the_offer_installs_the_real_bridge(empty_store, home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setattr(discovery, "find_opencode", lambda: home / "opencode")
    async with driving(dashboard(empty_store, ServiceLink())) as ui:
        await ui.sees("Welcome to goaltui")
        await ui.press("y")
        await ui.sees("service is not running")
    assert install.installed().state is not install.State.MISSING


async def test_with_opencode_down_changes_are_stored_and_taken_up_later(store, guard):
    night.beat(store, night.NOW - 900)
    link = night.FakeLink(Connection(Reach.DOWN))
    async with driving(dashboard(store, link)) as ui:
        assert "OPENCODE IS DOWN  data 15m old · S starts it" in ui.rows[0]
        await ui.select("react")
        await ui.press("r")
        assert guard.goals.get("react").status is Status.ACTIVE
        assert "This is stored" in ui.toasts
        assert not link.calls
        link.changes.put_nowait(Connection(Reach.CONNECTED))
        await ui.until(lambda: len(link.called("load")) == 2)
        assert "GUARD SILENT" in ui.rows[0]
        night.beat(guard)
        await ui.sees("guard live")


async def test_a_guard_that_has_exited_is_not_called_live(opened, store):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as gone:  # noqa: ASYNC220
        pass
    night.beat(store, pid=gone.pid)
    async with opened() as ui:
        assert "GUARD SILENT" in ui.rows[0]
        assert "unguarded" in ui.text


async def test_a_standalone_opencode_is_no_alarm(store):
    night.beat(store, service=False)
    async with driving(dashboard(store, night.FakeLink(Connection(Reach.DOWN)))) as ui:
        assert "OpenCode standalone" in ui.rows[1]


async def test_ignored_options_and_an_unchecked_shell_are_shown(store, link):
    night.beat(store, shell="/usr/bin/nu")
    write(paths.config_file().parent, {"config.toml": "stallLimit = true"})
    async with driving(dashboard(store, link), (240, 30)) as ui:
        assert "stallLimit" in ui.rows[2]
        await ui.press("?")
        await ui.sees("/usr/bin/nu can't be read")


async def test_damage_while_it_runs_raises_an_alarm_and_passes(opened, store, guard):
    good = guard.goals.get("audit")
    async with opened() as ui:
        with guard.transaction():
            guard.goals.save(good)
            guard.database.run("UPDATE goals SET state = '{' WHERE id = 'audit'")
        await ui.sees("STORE UNREADABLE", "Add audit log export")
        guard.goals.save(good)
        await ui.loses("STORE UNREADABLE")


async def test_a_pruned_goal_leaves_its_screens_standing(opened, store, guard):
    async with opened() as ui:
        await ui.press("t")
        guard.remove("billing")
        await ui.loses("NEEDS YOU")
        await ui.press("space")
        await ui.sees("There is no goal billing")
        await ui.press("escape")
        assert ui.selected == "csv"


@pytest.mark.parametrize("cause", ["is damaged", "newer goaltui"])
def test_a_store_that_cant_be_opened_is_named_and_left_alone(cause):
    with Store() as store:
        file = store.database.path
    if cause == "is damaged":
        file.write_bytes(b"not a database, but somebody's notes" * 100)
    else:
        connection = sqlite3.connect(file)
        connection.execute("PRAGMA user_version = 99")
        connection.close()
    before = file.read_bytes()
    result = CliRunner().invoke(main, [])
    assert result.exit_code == 1
    assert cause in result.stderr
    assert file.read_bytes() == before


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(401)

    def log_message(self, *_):
        pass


@pytest.fixture
def refusing_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_port
        server.shutdown()


async def test_a_bad_service_file_is_named_without_its_password(store, home, refusing_port, monkeypatch):
    def record(port):
        return json.dumps({"url": f"http://127.0.0.1:{port}", "pid": 1, "version": "2", "password": PASSWORD})

    monkeypatch.chdir(home)
    monkeypatch.setattr(discovery, "find_opencode", lambda: home / "opencode")
    discovery.service_file().parent.mkdir(parents=True)
    async with driving(dashboard(store, ServiceLink()), (200, 40)) as ui:
        await ui.press("?")
        for content, words in (
            (record(refusing_port), ["OPENCODE UNREACHABLE", "refused the password"]),
            (record(free_port()), ["OPENCODE IS DOWN", "service.json is stale"]),
            (record(1)[:-1], ["OPENCODE UNREACHABLE", "not a JSON object"]),
        ):
            await asyncio.to_thread(discovery.service_file().write_text, content)
            await ui.sees(*words)
            assert PASSWORD not in ui.text


async def test_it_outlives_the_folder_that_it_was_started_in(empty_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    async with driving(dashboard(empty_store, ServiceLink())) as ui:
        await ui.press("escape", "n")
        await ui.sees("No such file or directory")
