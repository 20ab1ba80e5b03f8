"""Finds changes to the paths that `--protect` names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from goaltui.guard.model.goal import Goal
from goaltui.guard.workspace import path_patterns
from goaltui.guard.workspace.rules import Reason, ignore_patterns, reason_for_ignored
from goaltui.guard.workspace.snapshots import Change, Snapshots, digest_of
from goaltui.text import without_escapes

_MAX_FILES_IN_A_FOLDER = 100_000


def changed_protected(
    goal: Goal, snapshots: Snapshots, changes: Sequence[Change], by_products: set[str]
) -> Iterator[str]:
    """Say what has happened to each protected path that changed."""
    if not goal.rules.protect:
        return
    root = snapshots.root
    patterns = ignore_patterns(root, goal.rules.protect, ())
    for change in changes:
        if path_patterns.matches(change.path, patterns) and change.path not in by_products:
            yield f"{change.path} was {change.kind}"
    # No fingerprint holds these, so their names and their times of change are all there is to go by.
    left_out = list(_left_out(snapshots, patterns))
    since = goal.created if goal.started is None else goal.started
    for path in left_out:
        with suppress(FileNotFoundError):
            if (root / path).lstat().st_mtime > since:
                yield f"{path} was written after the goal began"
    present = _census(left_out)
    for top, names in goal.files.protected.items():
        if top not in present:
            yield f"{top} was deleted"
        elif present[top] != names:
            yield f"files in {top} were deleted, added or renamed"


def census(snapshots: Snapshots, protect: Sequence[str]) -> dict[str, str]:
    """The protected files that no fingerprint holds: a digest of their names, for each entry of the root."""
    return _census(_left_out(snapshots, ignore_patterns(snapshots.root, protect, ()))) if protect else {}


def _census(paths: Iterable[str]) -> dict[str, str]:
    by_top = defaultdict(list)
    for path in sorted(paths):
        by_top[without_escapes(path.partition("/")[0])].append(path)
    return {top: digest_of(names)[:12] for top, names in by_top.items()}


def _left_out(snapshots: Snapshots, patterns: Sequence[str]) -> Iterator[str]:
    root = snapshots.root
    named = {name for pattern in patterns for name in pattern.split("/")} - {"", "*", "**"}
    for each in snapshots.left_out():
        # Builds and tests write ignored files, caches and logs anywhere. These are protected only by name.
        incidental = each.reason in (Reason.IGNORED, Reason.CACHE, Reason.LOG)
        if incidental and not any(path_patterns.matches(Path(each.path).name, [name]) for name in named):
            continue
        files = (root / each.path).rglob("*") if each.path.endswith("/") else iter([root / each.path])
        for file in islice(files, _MAX_FILES_IN_A_FOLDER):
            path = file.relative_to(root).as_posix()
            is_cache = each.reason != Reason.CACHE and reason_for_ignored(path) is Reason.CACHE
            if not is_cache and path_patterns.matches(path, patterns) and not file.is_dir():
                yield path
