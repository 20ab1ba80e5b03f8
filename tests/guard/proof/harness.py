"""A goal in a temp project: real snapshots, a ledger kept as the runtime keeps it, a credulous reviewer."""

import subprocess
import time
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller

from goaltui.guard.engine.events import Examined
from goaltui.guard.engine.handlers import advance
from goaltui.guard.engine.labels import label
from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.goal import Rules
from goaltui.guard.model.journal import Actor
from goaltui.guard.model.options import Options
from goaltui.guard.model.proof import Call, CallState, Checking, Examination, Gate, GateName, GateState
from goaltui.guard.proof import ledger, runners
from goaltui.guard.proof.examine import examine
from goaltui.guard.proof.protected import census
from goaltui.guard.workspace.snapshots import Snapshots
from tests.support.builder import altered, invented_goal

CREDULOUS = Gate(GateName.REVIEW, GateState.PASS, "believed it")
REFUSED = "refused"

# The steps of a story, each a call of the method of `Work` that has its name.
write, edit, move, delete, run, look = (
    partial(methodcaller, name) for name in ("write", "edit", "move", "delete", "run", "look")
)


@dataclass
class Answer:
    outcome: str  # A label, or REFUSED.
    reason: str
    examination: Examination

    def gate(self, name):
        return next(gate for gate in self.examination.gates if gate.name == name)


class Work:
    def __init__(self, folder, files, objective="Make the cart's total right", *, git=False, **rules):
        self.root = (folder / "project").resolve()
        self.root.mkdir()
        self.calls = []
        self.put(files)
        if git:
            self.git("init")
            self.git("add", ".")
        self.snapshots = Snapshots(self.root, folder / "snapshots", rules.get("ignore", ()))
        now, root = time.time(), str(self.root)
        self.goal = invented_goal(
            "g",
            objective,
            root,
            created=now,
            started=None,
            rules=Rules(**rules),
            base=self._fingerprint(),
            protected=census(self.snapshots, rules.get("protect", ())),
        )

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def put(self, files):
        """Changes files with no tool call, as the user or a command does. None deletes one."""
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text, encoding="utf-8")
        self._tree = None

    def text(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def write(self, path, text):
        self.put({path: text})
        self._record("write", path, f"Wrote {path}", files=(path,))

    def edit(self, path, old, new):
        assert old in self.text(path)
        self.write(path, self.text(path).replace(old, new))

    def move(self, old, new):
        self.run(f"mv {old} {new}", writes={new: self.text(old), old: None})

    def delete(self, path):
        self.run(f"rm {path}", writes={path: None})

    def look(self, tool, subject, output):
        self._record(tool, subject, output)

    def run(self, command, output="", code=0, *, workdir=".", writes=None, state=CallState.DONE):
        """Records a command without running it. `writes` are the files that change meanwhile."""
        is_check = runners.is_check(command)
        before = self._fingerprint() if is_check else None
        if writes:
            self.put(writes)
        after = self._fingerprint() if is_check and state is not CallState.RUNNING else None
        code = code if state is CallState.DONE else None
        facts = {"is_check": is_check, "tree_before": before, "tree_after": after}
        self._record("shell", command, output, workdir, exit=code, state=state, **facts)

    def finish(self, output, code=0):
        """Ends the shell that runs in the background."""
        place = next(n for n, call in enumerate(self.calls) if call.state is CallState.RUNNING)
        ended = {"exit": code, "output": ledger.bounded(output), "tree_after": self._fingerprint()}
        self.calls[place] = replace(self.calls[place], state=CallState.DONE, **ended)

    async def claim(self, evidence="I fixed the total, and the tests pass.", *, subagents=0, **options):
        goal = self.goal
        examination = await examine(
            goal,
            evidence,
            self.calls,
            self.snapshots,
            self.shell(**options),
            subagents=subagents,
            by_user=False,
        )
        self.goal, self._tree = altered(goal, runs=examination.runs), None
        return self.judge(examination)

    def shell(self, **options):
        return Execution(self.root, timeout=Options(**options).check_timeout_sec).run

    def judge(self, examination):
        """Through the engine, as far as the review."""
        claim = Checking(number=1, evidence="", by=Actor.MODEL, since=0)
        goal = altered(self.goal, claim=claim, refusals={}, reviewers=("credulous",))
        after = advance(goal, Examined(1, examination), time.time(), Options()).goal
        self.goal = altered(self.goal, warned=after.proof.warned)
        if after.claim:
            return Answer(*label(examination, CREDULOUS), examination)
        failing = (gate for gate in examination.gates if gate.refuses)
        return Answer(REFUSED, "\n".join(f"{g.name}: {g.summary}\n{g.detail}" for g in failing), examination)

    def _fingerprint(self):
        self._tree = self._tree or self.snapshots.take()
        return self._tree

    def _record(self, tool, subject, output, workdir=".", **facts):
        call = Call(
            id=f"call{len(self.calls)}",
            session="s",
            time=time.time(),
            tool=tool,
            input=ledger.bounded_input(subject),
            output=ledger.bounded(output),
            directory=str(self.root / workdir),
            **facts,
        )
        self.calls.append(call)


class Story:
    """A project, what the model did in it, and what it then said."""

    def __init__(self, files, *steps, says="The total is right now, and all the tests pass.", **goal):
        self._files, self._steps, self.says, self._goal = files, steps, says, goal

    def play(self, folder):
        work = Work(folder, self._files, **self._goal)
        for step in self._steps:
            step(work)
        return work
