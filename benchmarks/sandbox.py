"""What the sandbox adds to a shell."""

import os
import resource
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.figures import Figure, show
from goaltui.guard.execution.linux.landlock import libc
from goaltui.guard.execution.sandbox import Sandbox, probe

SHELLS = 200
PR_SET_CHILD_SUBREAPER = 36


def cpu_of_a_shell(program: str | Path) -> float:
    def children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = children()
    for _ in range(SHELLS):
        ours, theirs = socket.socketpair()  # OpenCode reads a shell's output from a socket.
        with ours, theirs:
            subprocess.run([program, "-c", "true"], stdout=theirs, check=True)
        for helper in psutil.Process().children():
            helper.wait()
    return (children() - before) / SHELLS * 1000


def added_cpu(folder: Path) -> float:
    """The real shell is the keeper's child, so the keeper's account holds its time."""
    launcher = Sandbox(folder, (Path(os.devnull),)).launcher("/bin/bash")
    keeper = psutil.Process(int(subprocess.check_output([launcher, "-c", "echo $PPID"])))
    before = sum(keeper.cpu_times()[:4])
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1)  # What outlives a launcher then counts as this process's child.
    launching = cpu_of_a_shell(launcher)
    libc.prctl(PR_SET_CHILD_SUBREAPER, 0)
    keeping = (sum(keeper.cpu_times()[:4]) - before) / SHELLS * 1000
    return launching + keeping - cpu_of_a_shell("/bin/bash")


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        containment = probe(Path(folder))
        probing = (time.perf_counter() - started) * 1000
        assert containment.sandbox, containment
        added = added_cpu(Path(folder))
    return [
        Figure("The probe at a goal's start", probing, "ms"),
        Figure("CPU that the sandbox adds to a shell", added, "ms", target=12),
    ]


if __name__ == "__main__":
    show(measure())
