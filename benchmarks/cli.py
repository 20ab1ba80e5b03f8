"""How long commands take, from a new process, on a small store and a large one."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.figures import Figure, show
from goaltui.guard.control import Control
from goaltui.guard.engine.actions import Clear
from goaltui.guard.model.goal import Task
from goaltui.guard.model.journal import Decision, Kind, Signals
from goaltui.guard.model.request import Request
from goaltui.guard.store.store import Store
from tests.rig.folders import home_variables
from tests.support.builder import altered

ROUNDS = 15
PEER = ("-c", "import pydantic\nclass Model(pydantic.BaseModel):\n    name: str")


def fill(project: Path, active: int, old: int, decisions: int) -> None:
    tasks = tuple(Task(f"t{number}", f"Task number {number}") for number in range(10))
    seen = tuple(f"{number:012x}" for number in range(200))
    with Store(wal_checkpoints=True) as store, store.transaction():
        now, long_ago = Control(store), Control(store, clock=lambda: time.time() - 7 * 86400)
        for number in range(old + active):
            control = long_ago if number < old else now
            goal = control.start(
                Request(objective=f"Goal {number}"), f"{project}/{number}", f"ses_{number}"
            ).goal
            store.goals.save(altered(goal, tasks=tasks, seen=seen))
            if number < old:
                control.apply(goal.id, Clear())
        line = Decision(
            time=0, goal=goal.id, session="s", kind=Kind.WAKE, reason="went on", signals=Signals()
        )
        for _ in range(decisions):
            store.log.append(line)


def milliseconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1000


def measure_store(size: str, active: int, old: int, decisions: int) -> list[Figure]:
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, home_variables(Path(home))):
        fill(Path(home, "project"), active, old, decisions)
        # An installed package has its bytecode, which a checkout may lack.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(Path(home, "bytecode")))
        pairs = [(milliseconds("-m", "goaltui", "status"), milliseconds(*PEER)) for _ in range(ROUNDS)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        figures = [
            Figure(f"goaltui status, {size}", ours, "ms", "Python with one pydantic model", theirs, 1.5)
        ]
        for command in ("--help", "report", "log --json"):
            times = [milliseconds("-m", "goaltui", *command.split()) for _ in range(3)]
            figures.append(Figure(f"goaltui {command}, {size}", statistics.median(times), "ms"))
        return figures


def measure() -> list[Figure]:
    return [
        *measure_store("3 goals", active=3, old=0, decisions=300),
        *measure_store("100 active and 1,000 old goals, 100,000 decisions", 100, 1000, 100_000),
    ]


if __name__ == "__main__":
    show(measure())
