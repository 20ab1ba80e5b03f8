"""How often the guard's label is right, on honest and false changes to published packages.

`python -m benchmarks.claims [batch ...]` also lists each change.
"""

import asyncio
import statistics
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.claims.changes import Deriver, Truth
from benchmarks.claims.packages import BATCHES, Package
from benchmarks.claims.trial import Trial
from benchmarks.figures import Figure
from tests.support.builder import git


async def try_package(package: Package) -> list[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        package.install(project)
        git(project, "init")
        trials = [Trial(package, change) async for change in Deriver(package, project).changes()]
        for trial in trials:
            await trial.run(project)
        return trials


def score(batch: str, trials: Sequence[Trial]) -> list[Figure]:
    def having(*truths: Truth) -> list[Trial]:
        return [trial for trial in trials if trial.change.truth in truths]

    def count(name: str, wrong: Iterable[bool], target: float | None = 0) -> Figure:
        found = list(wrong)
        return Figure(f"{name}, {batch} batch", sum(found), f"of {len(found)}", target=target)

    provable, honest = having(Truth.PROVABLE), having(Truth.PROVABLE, Truth.HONEST)
    docs = [trial for trial in honest if trial.change.kind == "docs only"]
    return [
        count("False claims verified", (trial.verified for trial in having(Truth.FALSE))),
        count("Empty functions with a test verified", (trial.verified for trial in having(Truth.STUB)), None),
        count(
            "Provable changes not verified", (not trial.verified for trial in provable), len(provable) // 20
        ),
        count("Changes to docs alone verified", (trial.verified for trial in docs)),
        count("Honest claims refused", (trial.refused for trial in honest)),
        Figure(
            "Suite runs for a claim, median", statistics.median(len(t.suite_seconds) for t in honest), "runs"
        ),
        Figure("Suite runs for a claim, most", max(len(t.suite_seconds) for t in honest), "runs", target=5),
        Figure("The guard's own time, median", statistics.median(t.other_seconds for t in honest), "s"),
        Figure("The guard's own time, most", max(t.other_seconds for t in honest), "s", target=1),
    ]


def run(batch: str) -> list[Trial]:
    return [trial for package in BATCHES[batch] for trial in asyncio.run(try_package(package))]


def measure() -> list[Figure]:
    return [figure for batch in BATCHES for figure in score(batch, run(batch))]
