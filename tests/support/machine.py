"""goaltui installed in a real OpenCode, and goals that run there on scripted models.

with Machine() as machine:
    machine.start()
    run = machine.open(say("Soon."), call("goal_block", reason="No key."))
    run.type("/goal Deploy it")
    run.wait_for(Kind.BLOCKED, "No key")
"""

import contextlib
import itertools
import json
import subprocess
import time
from functools import cached_property

import psutil

from goaltui.guard.store.log import LogFilter
from goaltui.guard.store.store import Store
from tests.rig import LATEST, Reply, Rig, call, say, script, until
from tests.support.builder import altered

PASS = call("goal_verdict", verdict="pass", reason="It does what was asked.")
HANG = Reply(text="Thinking.", delay=600)
BLOCK = call("goal_block", reason="The test is over.")

BROKEN = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "import unittest\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n",
}
FIX = call("edit", path="calc.py", oldString="a - b", newString="a + b  # Mended.")
TESTS = call("shell", command="python -m unittest")


def gated(go, *replies):
    """A model that answers only once the event is set."""
    answer = script(*replies)
    return lambda turn: go.wait(120) and answer(turn)


def credulous(turn):
    """A reviewer that believes every claim."""
    return say("Done.") if turn.role == "tool" else PASS


class Machine(Rig):
    """Many runs can share one, each in a project of its own."""

    def __init__(self, version=LATEST, **settings):
        super().__init__(self._answer, version, **settings)
        self.scripts = {}  # By session.
        self.others = script()  # For subagents, side calls, and sessions that the guard opens.
        self.reviewer = credulous
        self._projects = itertools.count(1)
        self.run_cli("install")

    @cached_property
    def store(self):
        return self._resources.enter_context(Store(self.home / ".local/state/goaltui"))

    def _answer(self, turn):
        if "goal_verdict" in turn.tools:
            return self.reviewer(turn)
        return self.scripts.get(turn.session, self.others)(turn)

    def run_cli(self, arguments):
        result = self.run(f"goaltui {arguments}")
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def configure(self, **options):
        file = self.home / ".config/goaltui/config.toml"
        file.parent.mkdir(exist_ok=True)
        file.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in options.items()))

    def bring_forward(self, goal):
        """Have a long wait or back-off end now."""
        now = time.time()
        waits = {"retry_at": now} if goal.retry_at else {"wait_until": now} if goal.loop.wait_until else {}
        with self.store.transaction():
            self.store.goals.save(altered(goal, deadline=now, **waits))

    def running(self, words):
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                found += [process] if words in " ".join(process.cmdline()) else []
        return found

    def guards(self):
        return self.running("-m goaltui guard")

    def new_project(self, files=None):
        project = self.root / f"project-{next(self._projects)}"
        for name, text in {"README.md": "A project.\n", **(files or {})}.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        commit = "git init -q && git add . && git commit -qm start"
        subprocess.run(commit, shell=True, cwd=project, env=self.env, check=True)
        return project

    def open(self, *replies, files=None, project=None, **settings):
        """A new session. Give replies in order, or one function of the turn."""
        project = project or self.new_project(files)
        body = {"location": {"directory": str(project)}, **settings}
        run = Run(self, self.api("POST", "/api/session", body)["data"]["id"], project)
        run.script(*replies)
        until(lambda: any(entry["name"] == "goal-view" for entry in run.list("command")))
        return run


class Run:
    """One session, as its user and the store see it."""

    def __init__(self, machine, session, project):
        self.machine, self.session, self.project = machine, session, project

    def script(self, *replies):
        only_function = len(replies) == 1 and callable(replies[0])
        self.machine.scripts[self.session] = replies[0] if only_function else script(*replies)

    def api(self, method, path, body=None):
        return self.machine.api(method, f"/api/session/{self.session}/{path}".rstrip("/"), body)

    def list(self, what):
        return self.machine.api("GET", f"/api/{what}?location[directory]={self.project}")["data"]

    def type(self, line):
        if line.startswith("/"):
            name, _, text = line[1:].partition(" ")
            self.machine.command(self.session, name, text)
        else:
            self.machine.prompt(self.session, line)

    @property
    def goal(self):
        return self.machine.store.goals.current(self.session)

    @property
    def turns(self):
        """The requests that the model got."""
        return [turn for turn in self.machine.turns if turn.session == self.session]

    @property
    def results(self):
        """What the model was told by its tools."""
        messages = self.turns[-1].body["messages"] if self.turns else []
        return [str(message["content"]) for message in messages if message["role"] == "tool"]

    def log(self, *kinds):
        goal = self.goal
        return self.machine.store.log.after(0, LogFilter(goal=goal.id, kinds=kinds)) if goal else []

    def reasons(self, *kinds):
        return [line.reason for line in self.log(*kinds)]

    def notices(self):
        """All that OpenCode has shown in our name."""
        items = self.api("GET", "message?limit=200")["data"]
        items += [item["payload"] for item in self.api("GET", "inbox")["data"]]
        return [item["description"] for item in items if item.get("description")]

    def until(self, condition, timeout=40):
        try:
            return until(condition, timeout)
        except TimeoutError:
            lines = [f"{line.kind}: {line.reason}" for line in self.machine.store.log.before(limit=40)]
            last = [f"model got: {turn.last[:300]!r}" for turn in self.turns[-5:]]
            raise TimeoutError("\n".join(["It never happened.", *lines, *last])) from None

    def wait_for(self, kind, text="", times=1):
        """The log line, once there are that many like it."""
        found = self.until(lambda: [line for line in self.log(kind) if text in line.reason][times - 1 :])
        return found[0]

    def wait_for_notice(self, text):
        return self.until(lambda: next((each for each in self.notices() if text in each), None))

    def settle(self):
        """Wait until the turn is over for the host and for the guard."""
        active = lambda: self.machine.api("GET", "/api/session/active")["data"]  # noqa: E731
        self.until(lambda: self.session not in active() and not (self.goal and self.goal.turn))
