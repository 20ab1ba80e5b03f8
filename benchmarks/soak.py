"""Ten goals at once on the real host: a night of random kills, and a calm one to watch memory."""

import random
import signal
import time
from itertools import count, pairwise

from benchmarks.figures import Figure, show
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from tests.rig import Reply, Turn, call, say, until
from tests.support.machine import Machine, Run

GOALS, TURNS = 10, 100
GUARD_KILLS, HOST_KILLS = 50, 5
PATIENCE_SECONDS = 600
CLOSER = '{"closer": true, "why": "Each turn does another part."}'  # The answer at each plateau.
WAKE = "[goal] The goal is still open"
_numbers = count()


def works(turn: Turn) -> Reply:
    turn.body["messages"], role = (
        turn.body["messages"][-1:],
        turn.role,
    )  # Or the benchmark would hold gigabytes.
    return say("More to do.") if role == "tool" else call("shell", command=f"echo part-{next(_numbers)}")


def begin(machine: Machine) -> list[Run]:
    machine.others = lambda turn: say(CLOSER)
    machine.start()
    runs = [machine.open(works) for _ in range(GOALS)]
    for run in runs:
        run.type(f"/goal Keep going --turns {TURNS}")
    return runs


def reach(runs: list[Run], turns: int) -> None:
    def reached() -> bool:
        goals = [run.goal for run in runs]
        return sum(goal.turns for goal in goals) >= turns or not any(goal.active for goal in goals)

    until(reached, PATIENCE_SECONDS)


def double_wakes(run: Run) -> int:
    """In the host's own record of the session, wakes that follow anything but a finished turn."""
    messages = run.api("GET", "context")["data"]
    heard = [
        each for each in messages if each["type"] == "assistant" or each.get("text", "").startswith(WAKE)
    ]
    assert len(heard) > TURNS
    return sum(
        later["type"] != "assistant" and earlier.get("finish") not in ("stop", "error")
        for earlier, later in pairwise(heard)
    )


def stormy_night(seed: int) -> list[Figure]:
    chance = random.Random(seed)
    kills = ["guard"] * GUARD_KILLS + ["host"] * HOST_KILLS
    moments = chance.sample(range(GOALS * TURNS - 2 * GOALS), len(kills))
    with Machine() as machine:
        runs, started = begin(machine), time.monotonic()
        for moment, victim in sorted(zip(moments, kills, strict=True)):
            reach(runs, moment)
            time.sleep(chance.random() / 5)
            if victim == "host":
                machine.stop(signal.SIGKILL)
                machine.start()
            else:
                guard = until(
                    lambda: [each for each in machine.guards() if each.ppid() == machine.process.pid]
                )
                guard[0].kill()
        reach(runs, GOALS * TURNS + 1)
        ended = [(run.goal.status, run.goal.turns) == (Status.BUDGET_LIMITED, TURNS) for run in runs]
        faults = sum("a fault" in reason for run in runs for reason in run.reasons(Kind.PROBLEM))
        return [
            Figure(f"Turns, with {len(kills)} kills", sum(run.goal.turns for run in runs), "turns"),
            Figure("Time that took", time.monotonic() - started, "s"),
            Figure("Goals that didn't reach their cap", ended.count(False), "goals", target=0),
            Figure("Double wakes", sum(map(double_wakes, runs)), "wakes", target=0),
            Figure("Faults in the guard", faults, "faults", target=0),
        ]


def calm_night() -> list[Figure]:
    with Machine() as machine:
        runs, sizes = begin(machine), []
        for turns in (GOALS * TURNS // 5, GOALS * TURNS):
            reach(runs, turns)
            sizes.append(machine.guards()[0].memory_info().rss / 2**20)
    early, late = sizes
    return [
        Figure(f"Guard memory with {GOALS} goals", late, "MB", target=60),
        Figure("Guard memory at the end", late, "MB", "a fifth of the way", early, 1.1),
    ]


def measure() -> list[Figure]:
    return stormy_night(seed=1) + calm_night()


if __name__ == "__main__":
    show(measure())
