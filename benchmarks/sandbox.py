"""What the sandbox adds to a shell, and to a whole tool step on the real host."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.figures import Figure, show
from benchmarks.supervision import nudge_on_idle, play
from goaltui.guard.execution.sandbox import Sandbox, probe
from tests.rig import Rig, script
from tests.support.machine import Machine

SHELLS, ROUNDS = 200, 4


def cpu_of_a_shell(program: str | Path) -> float:
    def children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = children()
    for _ in range(SHELLS):
        subprocess.run([program, "-c", "true"], check=True)
    return (children() - before) / SHELLS * 1000


def added_cpu(folder: Path) -> float:
    """The real shell is the keeper's child, so the keeper's account holds its time."""
    launcher = Sandbox(folder, (Path(os.devnull),)).launcher("/bin/bash")
    keeper = psutil.Process(int(subprocess.check_output([launcher, "-c", "echo $PPID"])))
    before = sum(keeper.cpu_times()[:4])
    launching = cpu_of_a_shell(launcher)
    keeping = (sum(keeper.cpu_times()[:4]) - before) / SHELLS * 1000
    return launching + keeping - cpu_of_a_shell("/bin/bash")


def tool_steps() -> dict[str, float]:
    waits: dict[str, list[float]] = {"floor": [], "sandbox": [], "text rules": []}
    nudged: set[str] = set()
    with Rig(script()) as bare, Machine() as ours:
        for rig in (bare, ours):
            rig.start()
            rig.load("goal-view" if rig is ours else "goal")
        nudge_on_idle(bare, nudged)
        for round_ in range(1 + ROUNDS):
            for name, found in waits.items():
                ours.configure(sandbox=name == "sandbox")
                worker = play(bare, nudged, goal=False) if name == "floor" else play(ours, nudged, goal=True)
                found += worker.waits(lambda reply: bool(reply.calls)) if round_ else []  # Once warm.
    return {name: statistics.median(found) for name, found in waits.items()}


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        containment = probe(Path(folder))
        probing = (time.perf_counter() - started) * 1000
        assert containment.sandbox, containment
        added = added_cpu(Path(folder))
    step = tool_steps()
    return [
        Figure("The probe at a goal's start", probing, "ms"),
        Figure("CPU that the sandbox adds to a shell", added, "ms", target=12),
        Figure("Tool step, in the sandbox", step["sandbox"], "ms", "floor", step["floor"], 1.35),
        Figure("Tool step, with text rules only", step["text rules"], "ms", "floor", step["floor"]),
    ]


if __name__ == "__main__":
    show(measure())
