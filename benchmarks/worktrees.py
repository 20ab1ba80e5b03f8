"""Three goals in worktrees beside the same three in a queue, and what a scratch view costs."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from benchmarks.figures import Figure, show
from goaltui.guard.workspace.scratch import scratch_view
from goaltui.guard.workspace.snapshots import Snapshots
from tests.rig import Reply, Turn, call, say, until
from tests.support.builder import commit, write
from tests.support.machine import Machine, credulous

STEPS = 8  # With the claim, the closing words and the reviewer's two, a goal takes 12 model calls.
TEST = "import unittest, {0}\nclass T(unittest.TestCase):\n    def test(self): self.assertTrue({0}.DONE)\n"
NAMES = ("alpha", "beta", "gamma")
FILES = 10_000


def _slowly(reply: Reply) -> Reply:
    return Reply(reply.text, reply.calls, delay=1)


def _worker(turn: Turn) -> Reply:
    name = next(name for name in NAMES if f"Objective: Finish {name}" in turn.text)
    steps = [
        call("shell", command="ls"),
        call("write", path=f"test_{name}.py", content=TEST.format(name)),
        *(call("write", path=f"{name}.py", content=f"DONE = {number}\n") for number in range(STEPS - 3)),
        call("shell", command="python -m unittest"),
        call("goal_complete", evidence="python -m unittest passes."),
        say("Done."),
    ]
    return _slowly(steps[sum(message["role"] == "assistant" for message in turn.body["messages"])])


def _three_goals(machine: Machine, flags: str) -> float:
    """Seconds from the first command until all three are verified and at rest."""
    files = {f"{name}.py": "DONE = 0\n" for name in NAMES} | {"base.py": "DONE = 1\n"}
    evening = machine.open(files=files | {"test_base.py": TEST.format("base")})
    earlier, started = machine.store.goals.ids(), time.monotonic()
    for name in NAMES:
        evening.type(f'/goal queue Finish {name} --check "python -m unittest" {flags}')
    ids = machine.store.goals.ids() - earlier
    until(
        lambda: all((goal := machine.store.goals.get(each)) and goal.ended and not goal.turn for each in ids),
        120,
    )
    seconds = time.monotonic() - started
    assert all(goal.verified for goal in machine.store.goals.all())
    return seconds


def _views() -> Iterable[Figure]:
    with tempfile.TemporaryDirectory() as name:
        project = Path(name, "project")
        commit(
            project, {f"src/{number // 50}/{number}.js": f"{number}\n" * 200 for number in range(FILES // 10)}
        )
        write(project, {f"node_modules/{number // 20}/{number}.js": "x" * 4000 for number in range(FILES)})
        snapshots = Snapshots(project, Path(name, "store"))
        tree, started = snapshots.take(), time.monotonic()
        subprocess.run(["cp", "-R", project, Path(name, "copy")], check=True)
        peer = time.monotonic() - started
        for overlay in (True, False):
            started = time.monotonic()
            with scratch_view(snapshots, tree, overlay=overlay) as view:
                yield Figure(f"Scratch view, as {view.kind}", time.monotonic() - started, "s", "cp -R", peer)


def measure() -> Iterable[Figure]:
    with Machine() as machine:
        machine.others, machine.reviewer = _worker, lambda turn: _slowly(credulous(turn))
        machine.start()
        queued, parallel = _three_goals(machine, ""), _three_goals(machine, "--worktree")
    yield Figure("Three goals in worktrees", parallel, "s", "in a queue", queued, 0.45)
    if sys.platform != "win32":
        yield from _views()


if __name__ == "__main__":
    show(measure())
