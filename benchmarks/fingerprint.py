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
from goaltui.guard.model.options import Options
from goaltui.guard.workspace.disk import REST_NANOSECONDS
from goaltui.guard.workspace.history import History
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
    name: str, project: Path, prepare: Callable[[], Callable[[], object]], target: float | None, rounds: int
) -> Figure:
    """Time what `prepare` returns, in turn with `git status`."""
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(milliseconds(prepare()))
        theirs.append(milliseconds(lambda: git(project, "status")))
    return Figure(name, statistics.median(ours), "ms", "git status", statistics.median(theirs), target)


def measure_project(folder: Path, files: int, *, has_targets: bool) -> list[Figure]:
    project = folder / "project"
    make_project(project, files)
    snapshots = Snapshots(project, folder / "storage")
    numbers = itertools.count()

    def first() -> Callable[[], object]:
        return Snapshots(project, folder / f"storage{next(numbers)}").take

    def turn(*, adds: bool = False, quick: bool = True) -> Callable[[], object]:
        number = next(numbers)
        file = source_file(project, number * 1009 % files)
        (file.with_suffix(".new") if adds else file).write_text(f"edited = {number}\n")
        return lambda: snapshots.take(quick=quick)

    def figure(name: str, prepare: Callable[[], Callable[[], object]], target: float, rounds: int) -> Figure:
        return beside_status(
            f"{name}, {files:,} files", project, prepare, target if has_targets else None, rounds
        )

    figures = [figure("First checkpoint", first, 5, 5)]
    snapshots.take()
    before = snapshots.objects.size()
    snapshots.take(quick=True)
    figures.append(figure("A turn's checkpoint, one file changed", turn, 0.5, ROUNDS))
    each = (snapshots.objects.size() - before) / ROUNDS
    return [
        *figures,
        figure("A turn's checkpoint, one file added", lambda: turn(adds=True), 0.5, ROUNDS),
        figure("A claim's look at every file", lambda: turn(quick=False), 2, ROUNDS),
        Figure(f"Disk for the first checkpoint, {files:,} files", before / 1000, "kB"),
        Figure(f"Disk for a turn's checkpoint, {files:,} files", each / 1000, "kB"),
    ]


def start_beside_data(folder: Path) -> Figure:
    """Time all that a goal's start records: the first checkpoint and the safety copy."""
    project, content = folder / "project", os.urandom(8 * 10**6)
    project.mkdir()
    for number in range(250):
        (project / f"sample{number}.bin").write_bytes(b"%d" % number + content)
    history = History(Snapshots(project, folder / "storage"), [], [], is_working=True)
    elapsed = milliseconds(lambda: history.observe(safety_limit=Options().safety_copy_bytes))
    return Figure("A start beside 2 GB of untracked data", elapsed / 1000, "s", target=10)


def measure() -> list[Figure]:
    figures = []
    for files in (50_000, 200):
        with tempfile.TemporaryDirectory() as folder:
            figures += measure_project(Path(folder), files, has_targets=files > 200)
    with tempfile.TemporaryDirectory() as folder:
        return [*figures, start_beside_data(Path(folder))]


if __name__ == "__main__":
    show(measure())
