"""A private copy of the files that snapshots leave out, and that no tool can rebuild.

It is a tree of its own in the object store, so it is in no diff between checkpoints.
"""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from goaltui.guard.model.marks import SafetyCopy
from goaltui.guard.workspace import permissions, rules
from goaltui.guard.workspace.disk import Disk, is_storable, signature_of
from goaltui.guard.workspace.memory import Memory
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.rules import Reason
from goaltui.guard.workspace.snapshots import LeftOut, Snapshots

MAX_FILES_IN_A_FOLDER = 20_000
# SQLite replays these into the database beside them, so they must come and go with it.
JOURNALS = ("-wal", "-shm", "-journal")


def irreplaceable(snapshots: Snapshots, left_out: Iterable[LeftOut], *, logs: bool = False) -> Iterator[str]:
    """Yield the files worth a copy. A folder with too many to list comes as one path, with a slash."""
    rebuilt = (*rules.CACHES, *rules.BUILD_OUTPUT)
    waste = {Reason.CACHE, Reason.SPECIAL} | (set() if logs else {Reason.LOG})
    for each in left_out:
        name = Path(each.path).name + ("/" if each.is_folder else "")
        is_rebuilt = each.reason == Reason.IGNORED and matches(name, rebuilt)
        if is_rebuilt or each.reason in waste or snapshots.is_ignored_by_goal(each.path):
            continue
        if not each.is_folder:
            yield each.path
            continue
        inside = (path for path in _files_under(snapshots, each.path) if logs or not is_log(path))
        files = list(islice(inside, MAX_FILES_IN_A_FOLDER + 1))
        yield from files if len(files) <= MAX_FILES_IN_A_FOLDER else [each.path]


def is_log(path: str) -> bool:
    """Tell whether the file is a log. One that is deleted comes back, but one that has grown is no change."""
    return rules.reason_by_name(path) is Reason.LOG


def _files_under(snapshots: Snapshots, top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(snapshots.root / top):
        if any(os.path.lexists(folder + marker) for marker in rules.CACHE_MARKERS):
            folders.clear()
            continue
        prefix = f"{Path(folder).relative_to(snapshots.root).as_posix()}/"
        folders[:] = [name for name in folders if not matches(f"{name}/", rules.CACHES)]
        for name in files:
            if not matches(name, rules.CACHES) and not snapshots.is_ignored_by_goal(prefix + name):
                yield prefix + name


def take(snapshots: Snapshots, paths: Collection[str], limit: int) -> SafetyCopy:
    """Copy as many of the files as fit in `limit` bytes: credentials first, then the smallest.

    Only files that have changed since the last copy are read.
    """
    disk = Disk(snapshots.root)
    paths = {*paths, *(path + suffix for path in paths if _is_database(path) for suffix in JOURNALS)}
    found = _statuses(disk, paths)
    chosen = _choose(found, limit)
    with snapshots.locked() as known:
        view = f"safety copy of {snapshots.view}"
        memory = Memory.load(known.recall(view))
        changed = {
            path: found[path] for path in chosen if memory.signatures.get(path) != signature_of(found[path])
        }
        memory.update(snapshots.objects, disk, changed, memory.signatures.keys() - chosen)
        known.memorize(view, memory.dump())
        known.note_taken(memory.tree)
    unsaved = {path: signature_of(status) for path, status in found.items() if path not in memory.signatures}
    return SafetyCopy(memory.tree, tuple(sorted(paths)), unsaved, permissions.summarize(disk.modes))


def repeat(snapshots: Snapshots, earlier: SafetyCopy) -> SafetyCopy:
    """Copy the same files again. Of those that were too large, only note whether they have changed."""
    copy = take(snapshots, set(earlier.paths) - earlier.unsaved.keys(), sys.maxsize)
    still_there = _statuses(Disk(snapshots.root), earlier.unsaved)
    unsaved = {path: signature_of(status) for path, status in still_there.items()}
    return replace(copy, paths=earlier.paths, unsaved={**copy.unsaved, **unsaved})


def too_large(snapshots: Snapshots, limit: int) -> list[str]:
    """List what a copy made now would have to leave out."""
    found = _statuses(Disk(snapshots.root), irreplaceable(snapshots, snapshots.left_out(), logs=True))
    return sorted(found.keys() - _choose(found, limit))


def _statuses(disk: Disk, paths: Iterable[str]) -> dict[str, os.stat_result]:
    found = {}
    for path in paths:
        with suppress(OSError):
            status = disk.status(path.removesuffix("/"))
            if status and (is_storable(status) or path.endswith("/")):
                found[path] = status
    return found


def _choose(found: Mapping[str, os.stat_result], limit: int) -> set[str]:
    chosen, total = set(), 0
    for path in sorted(found, key=lambda path: (not _is_credentials(path), found[path].st_size, path)):
        size = found[path].st_size
        if is_storable(found[path]) and size <= rules.MAX_TRACKED_BYTES and total + size <= limit:
            chosen.add(path)
            total += size
    return chosen


def _is_credentials(path: str) -> bool:
    return rules.reason_by_name(path) is Reason.CREDENTIALS


def _is_database(path: str) -> bool:
    return path.endswith((".db", ".db3", ".sqlite", ".sqlite3"))
