"""One scripted night of queued goals, and the morning after."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from goaltui.guard.model.goal import Status
from tests.rig import call, say, script, until
from tests.support.machine import BROKEN, FIX, TESTS, Machine

pytestmark = pytest.mark.long


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def files(project):
    paths = (path for path in project.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if not {".git", "__pycache__"} & set(path.parts)}


def test_three_queued_goals_their_report_and_a_restore(version, receiver):
    after_first = {}
    third = "Write the notes $(touch injected); `touch injected`"
    plays = {
        "Fix add()": script(
            FIX, TESTS, call("goal_complete", evidence="calc.py is fixed; python -m unittest: OK")
        ),
        "Think it over": lambda _: after_first.update(files(machine.project)) or say("Hm."),
        third: script(
            call("shell", command="rm README.md && printf 'a\\r\\nb' > notes.md"),
            call("goal_complete", evidence="I wrote notes.md, and removed README.md."),
        ),
    }
    with Machine(version) as machine:
        inbox = machine.root / "notified"
        machine.configure(
            notifyCommand=f"cat >> {inbox}", notifyUrl=f"http://127.0.0.1:{receiver.server_port}/"
        )
        machine.others = lambda turn: next(
            play for name, play in plays.items() if f"Objective: {name}" in turn.text
        )(turn)
        for name, text in BROKEN.items():
            (machine.project / name).write_text(text)
        machine.start()
        evening = machine.open(project=machine.project)
        for objective in plays:
            evening.type(f"/goal queue {objective}")
        until(lambda: len(receiver.posts) == 3 and not machine.store.goals.at_work())

        goals = machine.store.goals.all()
        assert [goal.status for goal in goals] == [Status.COMPLETED, Status.STALLED, Status.COMPLETED]
        assert len({goal.session for goal in goals} - {evening.session}) == 3
        assert [(post["goal"], post["status"]) for post in receiver.posts] == [
            (g.id, g.status) for g in goals
        ]
        until(lambda: list(map(json.loads, inbox.read_text().splitlines())) == receiver.posts)
        assert (receiver.posts[2]["objective"], list(machine.root.rglob("injected"))) == (third, [])

        report = machine.run_cli("report")
        for fact in (
            "completed, verified",
            "calc.py: modified",
            "3 wakes in a row",
            "completed, reviewed",
            "README.md: deleted",
        ):
            assert fact in report

        morning = files(machine.project)
        restored = machine.run_cli(f"restore {goals[0].id} {goals[0].files.checkpoints - 1} --all --yes")
        assert files(machine.project) == after_first != morning
        undo = restored.partition("goaltui restore ")[2].split()[1].strip("`.")
        machine.run_cli(f"restore {goals[0].id} {undo} --yes")
        assert files(machine.project) == morning
