"""Finds changes to the paths that `--protect` names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from goaltui.guard import globs
from goaltui.guard.files.rules import Reason, ignore_patterns, reason_for_ignored
from goaltui.guard.proof.freshness import looks_generated
from goaltui.guard.proof.trees import Trees

_MAX_FILES_IN_A_FOLDER = 100_000


def changed_protected(
    trees: Trees, typed: Sequence[str], since: float, by_products: set[str]
) -> Iterator[str]:
    if not typed:
        return
    patterns = ignore_patterns(trees.snapshots.root, typed, ())
    for change in trees.changes:
        if globs.matches(change.path, patterns) and not (
            change.kind == "added" and change.path in by_products
        ):
            yield f"{change.path} was {change.kind}"
    for path in _left_out(trees, patterns):
        # No fingerprint holds these, so their time of change is all there is to go by.
        with suppress(FileNotFoundError):
            if (trees.snapshots.root / path).lstat().st_mtime > since:
                yield f"{path} was written after the goal began"


def _left_out(trees: Trees, patterns: Sequence[str]) -> Iterator[str]:
    root = trees.snapshots.root
    named = {name for pattern in patterns for name in pattern.split("/")}
    for each in trees.snapshots.left_out():
        # Running tests writes caches and logs into any folder. They are protected only by name.
        incidental = each.reason in (Reason.CACHE, Reason.LOG) or looks_generated(each.path)
        if incidental and not any(
            globs.matches(Path(each.path).name, [name]) for name in named - {"*", "**"}
        ):
            continue
        files = (root / each.path).rglob("*") if each.path.endswith("/") else iter([root / each.path])
        for file in islice(files, _MAX_FILES_IN_A_FOLDER):
            path = file.relative_to(root).as_posix()
            is_cache = not incidental and reason_for_ignored(path) is Reason.CACHE
            if not is_cache and globs.matches(path, patterns) and not file.is_dir():
                yield path
