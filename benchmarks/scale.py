"""The guard's processor time for one turn, at the usual size and at ten times that."""

import contextlib
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.figures import Figure, show
from benchmarks.fingerprint import make_project
from benchmarks.soak import CLOSER, reach, works
from goaltui.guard.control import Control
from goaltui.guard.engine.actions import AddTask
from tests.rig import say
from tests.support import simulator
from tests.support.machine import Machine, Run

FLAT = 1.5


def processor_seconds(machine: Machine) -> float:
    """With the git processes that the guard has run."""
    return sum(machine.guards()[0].cpu_times()[:4])


def per_turn(
    machine: Machine, runs: list[Run], turns: int, prepare: Callable[[Run], None] | None = None
) -> float:
    for run in runs:
        run.type("/goal Keep going")
        if prepare:
            prepare(run)
    reach(runs, 2 * len(runs))
    before, done = processor_seconds(machine), sum(run.goal.turns for run in runs)
    reach(runs, done + turns)
    spent, turns = processor_seconds(machine) - before, sum(run.goal.turns for run in runs) - done
    for run in runs:
        run.type("/goal clear")
    for run in runs:
        run.settle()
    return spent / turns * 1000


def on_the_real_host() -> list[Figure]:
    def with_tasks(count: int) -> tuple[float, int]:
        def add(run: Run) -> None:
            with machine.store.transaction():
                for number in range(count):
                    Control(machine.store).apply(
                        run.goal.id, AddTask(f"Port module number {number} to the new API")
                    )

        run = machine.open(works)
        return per_turn(machine, [run], 60, add), max(len(turn.last) for turn in run.turns[4:])

    def with_files(count: int) -> float:
        project = machine.root / f"files-{count}"
        make_project(project, count)
        return per_turn(machine, [machine.open(works, project=project)], 40)

    def with_goals(count: int) -> float:
        return per_turn(machine, [machine.open(works) for _ in range(count)], 300)

    with Machine() as machine:
        machine.others = lambda turn: say(CLOSER)
        machine.start()
        (few, short), (many, long) = with_tasks(100), with_tasks(1000)
        return [
            Figure("A turn, with 1,000 tasks", many, "ms", "100 tasks", few, FLAT),
            Figure("A wake, with 1,000 tasks", long, "characters", "100 tasks", short, FLAT),
            Figure(
                "A turn, with 50,000 files", with_files(50_000), "ms", "5,000 files", with_files(5000), FLAT
            ),
            Figure("A turn, with 100 goals at once", with_goals(100), "ms", "10 goals", with_goals(10), FLAT),
        ]


def on_the_simulated_host() -> list[Figure]:
    """The real one would spend hours on a transcript of this length."""

    def up_to(turns: int) -> float:
        simulated.until(lambda: simulated.goal.turns >= turns - 500, 1e6)
        before, done = time.process_time(), simulated.goal.turns
        simulated.until(lambda: simulated.goal.turns >= turns, 1e6)
        return (time.process_time() - before) / (simulated.goal.turns - done) * 1000

    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(simulator.Night(Path(folder))) as simulated,
    ):
        simulated.host.side_answer = CLOSER
        simulated.start(simulator.works)
        early, late = up_to(1000), up_to(10_000)
        wakes = len(simulated.prompts[-1]), len(simulated.prompts[1000])
    return [
        Figure("A simulated turn, near number 10,000", late, "ms", "near 1,000", early, FLAT),
        Figure("Wake number 10,000", wakes[0], "characters", "number 1,000", wakes[1], FLAT),
    ]


def measure() -> list[Figure]:
    return on_the_real_host() + on_the_simulated_host()


if __name__ == "__main__":
    show(measure())
