"""The results of the guard's own runs, test by test. They are too large to be rewritten with the goal."""

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum

from goaltui.guard.model.checks import Counts, Finding, Standing
from goaltui.guard.store.codec import decode, encode
from goaltui.guard.store.database import Table

KEPT_RESULTS = 24  # For each goal, besides its baselines. Older runs keep only their counts.
KEPT_OUTPUTS = 200  # Of a goal's findings. A build that fails gives every test the same output.


class Place(StrEnum):
    """Where a run was made, or that it serves as the baseline."""

    PROJECT = "project"
    VIEW = "view"
    BASELINE = "baseline"


class TestRuns(Table):
    def add(self, goal_id: str, command: str, tree: str, place: Place, counts: Counts, results: str) -> None:
        """Record a run, in place of an earlier one of the same command on the same files."""
        run, packed = self._database.run, zlib.compress(results.encode(), 1)
        with self._database.transaction():
            run(
                """INSERT OR REPLACE INTO test_runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)""",
                [goal_id, command, tree, place, counts.passed, counts.failed, counts.skipped, packed],
            )
            run(
                """UPDATE test_runs SET results = NULL WHERE id IN (
                    SELECT id FROM test_runs WHERE goal = ? AND place != ? AND results IS NOT NULL
                    ORDER BY id DESC LIMIT -1 OFFSET ?)""",
                [goal_id, Place.BASELINE, KEPT_RESULTS],
            )

    def results(self, goal_id: str, command: str, tree: str, place: Place) -> str | None:
        rows = self._database.run(
            "SELECT results FROM test_runs WHERE goal = ? AND command = ? AND tree = ? AND place = ?",
            [goal_id, command, tree, place],
        )
        return zlib.decompress(rows[0][0]).decode() if rows and rows[0][0] else None

    def carry_over(self, goal_id: str, old: str, new: str) -> None:
        """Let the runs on one tree count for another, which differs only in what they wrote."""
        self._database.run(
            """INSERT OR REPLACE INTO test_runs (goal, command, tree, place, passed, failed, skipped, results)
            SELECT goal, command, ?, place, passed, failed, skipped, results FROM test_runs
            WHERE goal = ? AND tree = ? AND place != ?""",
            [new, goal_id, old, Place.BASELINE],
        )

    def discard(self, goal_id: str, tree: str) -> None:
        """Drop the runs that began on a tree, because they no longer hold for it."""
        self._database.run(
            "DELETE FROM test_runs WHERE goal = ? AND tree = ? AND place != ?",
            [goal_id, tree, Place.BASELINE],
        )

    def counts(self, goal_id: str, commands: Sequence[str] = ()) -> dict[str, Counts]:
        """The tests on each tree, summed over the latest run of each of these checks, or else of all."""
        wanted = f"AND command IN ({', '.join('?' * len(commands))})" if commands else ""
        rows = self._database.run(
            f"""SELECT tree, sum(passed), sum(failed), sum(skipped) FROM test_runs
            WHERE id IN (SELECT max(id) FROM test_runs WHERE goal = ? {wanted} GROUP BY command, tree)
            GROUP BY tree""",
            [goal_id, *commands],
        )
        return {tree: Counts(*numbers) for tree, *numbers in rows}

    def set_findings(self, goal_id: str, findings: Iterable[Finding]) -> None:
        with self._database.transaction():
            self._database.run("DELETE FROM findings WHERE goal = ?", [goal_id])
            for place, finding in enumerate(findings):
                kept = finding if place < KEPT_OUTPUTS else replace(finding, output="")
                self._database.run("INSERT INTO findings VALUES (?, ?)", [goal_id, encode(kept)])

    def findings(self, goal_id: str) -> list[Finding]:
        """How the tests stood against the goal's start, when they were last run."""
        rows = self._database.run("SELECT finding FROM findings WHERE goal = ? ORDER BY rowid", [goal_id])
        return [decode(Finding, finding) for (finding,) in rows]

    def standings(self, goal_id: str) -> dict[Standing, int]:
        """Count the findings of each standing, without decoding them."""
        rows = self._database.run(
            "SELECT json_extract(finding, '$.standing'), count(*) FROM findings WHERE goal = ? GROUP BY 1",
            [goal_id],
        )
        return {Standing(standing): number for standing, number in rows}

    def add_by_products(self, goal_id: str, paths: Iterable[str]) -> None:
        with self._database.transaction():
            for path in paths:
                self._database.run(
                    "INSERT OR IGNORE INTO by_products VALUES (?, ?)", [goal_id, os.fsencode(path)]
                )

    def by_products(self, goal_id: str) -> set[str]:
        """The untracked files that the goal's checks were seen to write."""
        rows = self._database.run("SELECT path FROM by_products WHERE goal = ?", [goal_id])
        return {os.fsdecode(path) for (path,) in rows}
