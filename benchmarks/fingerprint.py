"""What a fingerprint costs in time beside `git status`, and what a checkpoint costs in disk."""

import itertools
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.figures import Figure, show
from goaltui.guard.workspace.scan import REST_NANOSECONDS
from goaltui.guard.workspace.snapshots import Snapshots

ROUNDS = 15


def git(project: Path, *arguments: str) -> None:
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    settings = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    subprocess.run(
        ["git", *settings, *arguments], cwd=project, env=environment, check=True, capture_output=True
    )


def source_file(project: Path, number: int) -> Path:
    return project / f"package{number // 1000}" / f"module{number // 25 % 40}" / f"file{number}.py"


def make_project(project: Path, files: int) -> None:
    for number in range(files):
        file = source_file(project, number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"value_{line} = {number * line}\n" for line in range(40)))
    time.sleep(REST_NANOSECONDS / 1e9)  # Both sides read very fresh files again.
    git(project, "init")
    git(project, "-c", "core.bigFileThreshold=1", "add", ".")  # One pack is quicker than loose objects.
    git(project, "commit", "-m", "Start")


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def beside_status(
    name: str, snapshots: Snapshots, prepare: Callable[[], object], target: float | None
) -> Figure:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        prepare()
        ours.append(milliseconds(snapshots.take))
        theirs.append(milliseconds(lambda: git(snapshots.root, "status")))
    return Figure(name, statistics.median(ours), "ms", "git status", statistics.median(theirs), target)


def kilobytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1000


def measure_project(folder: Path, files: int, target: float | None) -> list[Figure]:
    project, storage = folder / "project", folder / "storage"
    make_project(project, files)
    snapshots = Snapshots(project, storage)
    numbers = itertools.count()

    def edit() -> None:
        number = next(numbers)
        source_file(project, number * 1009 % files).write_text(f"edited = {number}\n")

    size = f"{files:,} files"
    first = Figure(f"First fingerprint, {size}", milliseconds(snapshots.take), "ms")
    before = kilobytes(storage)
    return [
        first,
        beside_status(f"Repeat fingerprint, {size}, unchanged", snapshots, lambda: None, target),
        beside_status(f"Repeat fingerprint, {size}, one changed", snapshots, edit, target),
        Figure(f"Disk for the first checkpoint, {size}", before, "kB"),
        Figure(f"Disk per checkpoint, {size}, one changed", (kilobytes(storage) - before) / ROUNDS, "kB"),
    ]


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        return measure_project(Path(large), 50_000, target=2) + measure_project(Path(small), 200, target=None)


if __name__ == "__main__":
    show(measure())
