"""Tells the files that a run wrote from files that someone changed under it."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from goaltui.guard.model.proof import Call
from goaltui.guard.proof.idioms import essence
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.trees import Tree
from goaltui.guard.workspace.snapshots import Change, SnapshotError, Snapshots

SOURCE_SUFFIXES = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|mts|cts|vue|svelte|go|rs|java|kt|kts|scala|groovy|cs|fs|vb|rb|c|h|cc|cpp|hpp"
    "|swift|php|ex|exs|sh|sql|toml|ini|cfg|gradle|csproj|mk"
)
_SOURCE = re.compile(
    rf"\.(?:{SOURCE_SUFFIXES})$|(?:^|/)(?:Makefile|Rakefile|Gemfile|package\.json|pom\.xml)$"
)
_OUTPUT_FOLDER = re.compile(
    r"(?:^|/)(?:dist|build|target|out|obj|coverage|htmlcov|test-results|TestResults|playwright-report|bin/Debug"
    r"|bin/Release)/"
)
_OUTPUT_FILE = re.compile(
    r"(?:^|/)(?:junit[^/]*\.xml|cover(?:age)?\.(?:xml|json|out)|lcov\.info)$|\.(?:o|class|trx)$"
)
_REMEMBERED_RUNS = 20


def looks_generated(path: str) -> bool:
    return bool(_OUTPUT_FOLDER.search(path) or _OUTPUT_FILE.search(path))


class Freshness:
    """No fingerprint says who wrote a file. So a change during a run counts as the run's own only if the file
    is untracked, no editing tool wrote it, and it is new, looks generated, or changes in run after run.
    """

    def __init__(self, snapshots: Snapshots, calls: Sequence[Call] = ()) -> None:
        self._snapshots = snapshots
        self._calls = calls
        self._changes: dict[tuple[str, str], list[Change]] = {}
        self._watched: list[list[Change]] = []
        self._untracked: dict[str, bool] = {}

    def watch(self, before: str, after: str) -> list[str]:
        """Learns from a run of the guard's own, and returns what changed under it."""
        changes = self._between(before, after)
        self._watched.append(changes)
        own = self.by_products()
        return [change.path for change in changes if change.path not in own]

    def may_be_by_products(self, paths: Collection[str]) -> bool:
        return not any(map(_SOURCE.search, paths)) and self._candidates(paths) == set(paths)

    def by_products(self) -> set[str]:
        changes = [change for run in (*self._observed, *self._watched) for change in run]
        times = Counter(change.path for change in changes)
        born = {change.path for change in changes if change.kind == "added"}

        def is_written_by_runs(path: str) -> bool:
            signs = (path in born, times[path] > 1)
            return looks_generated(path) or (all(signs) if _SOURCE.search(path) else any(signs))

        return self._candidates(list(filter(is_written_by_runs, times)))

    def changed_since(self, call: Call, run: Run, now: str) -> list[str]:
        """What makes the result of this run stale. Its call may have edited files before it began."""
        assert call.tree_before
        assert call.tree_after
        during = self._changed_during(call.tree_before, call.tree_after, Path(call.directory), run)
        later = self._between(call.tree_after, now)
        if not during and not later:
            return []
        # A by-product may be cleaned up, or written by another run. Changed by hand, it is an input.
        rewritten = {
            change.path
            for other in self._runs
            if other.time > call.time
            for change in self._between(other.tree_before, other.tree_after)
        }.union(change.path for run in self._watched for change in run)
        by_hand = {each.path for each in later if each.kind != "deleted" and each.path not in rewritten}
        return sorted((during | {change.path for change in later}) - self.by_products() | by_hand)

    def _changed_during(self, before: str, after: str, workdir: Path, run: Run) -> set[str]:
        changed = {change.path for change in self._between(before, after)}
        names = set(map(posixpath.basename, changed))
        prepared = [word for word in run.prepared if posixpath.basename(word) in names]
        folders = (workdir, self._snapshots.root / run.directory)
        changed -= {self._relative(folder / word) for folder in folders for word in prepared}
        if run.formatted:
            old, new = (Tree(self._snapshots, tree).texts(changed) for tree in (before, after))
            changed -= {
                path for path in old.keys() & new.keys() if essence([old[path]]) == essence([new[path]])
            }
        return changed

    @cached_property
    def _runs(self) -> list[Call]:
        wrote = [call for call in self._calls if call.is_check and call.tree_before != call.tree_after]
        return wrote[-_REMEMBERED_RUNS:]

    @cached_property
    def _observed(self) -> list[list[Change]]:
        observed = []
        for call in self._runs:
            try:
                observed.append(self._between(call.tree_before, call.tree_after))
            except SnapshotError:  # Old fingerprints are pruned, and then teach nothing.
                continue
        return observed

    @cached_property
    def _edited(self) -> set[str]:
        return {self._relative(Path(path)) for path in {path for call in self._calls for path in call.files}}

    def _candidates(self, paths: Collection[str]) -> set[str]:
        if unknown := [path for path in paths if path not in self._untracked]:
            tracked = self._snapshots.tracked(unknown)
            self._untracked |= {path: path not in tracked for path in unknown}
        return {path for path in paths if self._untracked[path] and path not in self._edited}

    def _between(self, old: str | None, new: str | None) -> list[Change]:
        if old is None or new is None or old == new:
            return []
        if (old, new) not in self._changes:
            self._changes[old, new] = self._snapshots.changes(old, new)
        return self._changes[old, new]

    def _relative(self, path: Path) -> str:
        root = self._snapshots.root
        real = (root / path).resolve()
        return (real.relative_to(root) if real.is_relative_to(root) else real).as_posix()
