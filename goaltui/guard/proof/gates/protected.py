"""Finds changes to the paths that `--protect` names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from goaltui.guard.model.goal import Goal
from goaltui.guard.workspace import path_patterns
from goaltui.guard.workspace.history import History, idle_periods
from goaltui.guard.workspace.rules import Reason, ignore_patterns, reason_for_ignored
from goaltui.guard.workspace.snapshots import Snapshots, digest_of
from goaltui.text import without_escapes

_MAX_FILES_IN_A_FOLDER = 100_000


def changed_protected(goal: Goal, history: History, tree: str, changed: set[str]) -> Iterator[str]:
    """Say what the goal has done to each protected path. `changed` leaves out what its checks wrote."""
    if not goal.rules.protect:
        return
    snapshots = history.snapshots
    patterns = ignore_patterns(snapshots.root, goal.rules.protect, ())
    for change in snapshots.changes(*history.own_changes(tree, since=history.number_of(goal.files.base))):
        if change.path in changed and path_patterns.matches(change.path, patterns):
            yield f"{change.path} was {change.kind}"
    # No fingerprint holds these, so they are watched by their names and their times of change.
    left_out = list(_left_out(snapshots, patterns))
    if touched := [
        path for path in left_out if _modified(snapshots.root / path) > (goal.started or goal.created)
    ]:
        yield from (f"{path} was written after the goal began" for path in _not_put_back(history, touched))
    present = _census(left_out)
    for top, names in _expected(goal, history).items():
        if top not in present:
            yield f"{top} was deleted"
        elif present[top] != names:
            yield f"files in {top} were deleted, added or renamed"


def _expected(goal: Goal, history: History) -> dict[str, str]:
    """The census at the start, brought up to date with what others did while the goal was stopped."""
    expected = dict(goal.files.protected)
    for old, new in idle_periods(history.recorded, lambda mark: None if mark.protected is None else mark):
        intact = {top for top, _ in expected.items() & (old.protected or {}).items()}
        expected = {top: names for top, names in expected.items() if top not in intact}
        expected |= {top: names for top, names in (new.protected or {}).items() if top in intact}
    return expected


def _modified(file: Path) -> float:
    try:
        return file.lstat().st_mtime
    except FileNotFoundError:
        return 0


def _not_put_back(history: History, paths: list[str]) -> list[str]:
    """Leave out the files that the safety copy shows to be as the goal found them."""
    present = history.observe()
    saved = set(present.safety_copy.paths if present.safety_copy else ())
    changed = history.own_changes_to_left_out(present)
    return [path for path in paths if path in changed or path not in saved]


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
