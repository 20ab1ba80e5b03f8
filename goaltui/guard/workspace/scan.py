"""One pass over the project, from the last tree to the present one.

While the user's git lists the files, the stat cache vouches for the untouched ones. Only the rest are
looked at here, and only new content is stored.
"""

import os
import stat
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.disk import Disk, is_storable
from goaltui.guard.workspace.git import GitError
from goaltui.guard.workspace.listing import Lister, too_big
from goaltui.guard.workspace.memory import Memory, Seen
from goaltui.guard.workspace.objects import Edit, Objects
from goaltui.guard.workspace.rules import Reason
from goaltui.guard.workspace.statcache import StatCache

# File times can be as coarse as two seconds, so a younger file can change without showing it.
REST_NANOSECONDS = 2_100_000_000
# Looking at this many files costs less than rewriting the stat cache.
MAX_WATCHED = 300


class Scan:
    def __init__(self, lister: Lister, objects: Objects, stored: Mapping[str, bytes]) -> None:
        self.memory = Memory(stored)
        self.left_out: dict[str, Reason] = {}
        self.repositories: list[str] = []
        self._root = lister.root
        self._lister = lister
        self._objects = objects
        self._disk = Disk(lister.root)
        self._started = time.time_ns()
        self._tracked: list[str] = []
        self._untracked: set[str] = set()
        self._examined: dict[str, os.stat_result] = {}

    def run(self) -> str:
        with ThreadPoolExecutor(1) as pool:
            touched_paths = pool.submit(self._stat_cache().touched)
            listed = self._list("")
            trusted = set(self.memory.cached) - self.memory.outdated
            touched = touched_paths.result()
        if touched is None and self.memory.stat_cache:
            self.memory, trusted = Memory({}), set()
        memory = self.memory
        suspect = trusted.intersection(touched or ())
        unlisted = trusted - listed
        known_ignored, memory.ignored = memory.ignored, set()

        while listed:
            nested = self._examine((listed - trusted) | (listed & suspect), known_ignored)
            listed = set().union(*map(self._list_nested, nested))
            unlisted -= listed
        if sum(status.st_size for status in self._examined.values()) > rules.MAX_PROJECT_BYTES:
            raise too_big(self._root, f"{rules.MAX_PROJECT_BYTES // 2**30} GB")

        doubted = suspect | unlisted
        memory.outdated |= doubted
        before = dict.fromkeys(doubted, Seen("", "")) | memory.watched
        memory.watched = {}
        memory.tree = self._objects.write(memory.tree, self._edits(before))
        with suppress(GitError):  # A file went away meanwhile. The next scan tries again.
            self._cache_files_at_rest()
        return memory.tree

    def _list(self, prefix: str) -> set[str]:
        listing = self._lister.files(prefix)
        self.repositories.append(prefix)
        self.left_out |= listing.skipped_folders
        self._tracked += listing.tracked
        self._untracked.update(listing.untracked)
        if len(self._tracked) + len(self._untracked) > rules.MAX_PROJECT_FILES:
            raise too_big(self._root, f"{rules.MAX_PROJECT_FILES:,} files")
        return {*listing.tracked, *listing.untracked}

    def _list_nested(self, folder: str) -> set[str]:
        try:
            return self._list(folder + "/")
        except GitError:
            self.left_out[folder + "/"] = Reason.UNREADABLE
            return set()

    def _examine(self, paths: set[str], known_ignored: set[str]) -> list[str]:
        """Sort paths into files to store and files to leave out. Returns the repositories among them."""
        ignored = paths & known_ignored
        if self._lister.ignore:
            new = paths.difference(ignored, self.memory.watched)
            ignored |= rules.matching(self._objects.folder, new, self._lister.ignore, {})
        self.memory.ignored |= ignored
        repositories = []
        for path in sorted(paths - ignored):
            try:
                status = self._disk.status(path)
                if status is None:
                    continue
                if stat.S_ISDIR(status.st_mode):
                    if self._is_listed_apart(path):
                        repositories.append(path)
                elif reason := _reason_to_omit(path, status, untracked=path in self._untracked):
                    self.left_out[path] = reason
                else:
                    self._examined[path] = status
            except OSError:
                self.left_out[path] = Reason.UNREADABLE
        return repositories

    def _is_listed_apart(self, folder: str) -> bool:
        if self._disk.status(f"{folder}/.git"):
            return True
        # Either a tracked file has become a folder, or a submodule has files but no repository.
        prefix = max(filter(folder.startswith, self.repositories), key=len)
        return any((self._root / folder).iterdir()) and self._lister.is_submodule(prefix, folder)

    def _edits(self, before: Mapping[str, Seen]) -> Iterator[Edit]:
        # Removals come first, as a file may take the place of a folder.
        yield from map(Edit, before.keys() - self._examined.keys())
        for path, status in self._examined.items():
            signature, last = self._signature(status), before.get(path)
            if last and signature and last.signature == signature:
                self.memory.watched[path] = last
                continue
            try:
                entry, content = self._disk.read(path, status)
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    self.left_out[path] = Reason.UNREADABLE
                if last:
                    yield Edit(path)
                continue
            seen = self.memory.watched[path] = Seen(signature, entry.mode + entry.blob)
            if not last or last.content != seen.content:
                yield Edit(path, entry.mode, content)

    def _cache_files_at_rest(self) -> None:
        memory = self.memory
        if len(memory.watched) + len(memory.outdated) <= MAX_WATCHED:
            return
        ready = [
            path
            for path, seen in memory.watched.items()
            if seen.signature and _counts_either_way(path, self._examined[path])
        ]
        if len(ready) + len(memory.outdated) <= MAX_WATCHED:
            return
        memory.stat_cache = self._stat_cache().updated(ready, memory.outdated).name
        memory.cached = [*(set(memory.cached) - memory.outdated), *ready]
        memory.outdated = set()
        for path in ready:
            # If it changed after we read it, git has recorded a status for content that we don't have.
            status = self._disk.status(path)
            if status and self._signature(status) == memory.watched[path].signature:
                del memory.watched[path]
            else:
                memory.outdated.add(path)

    def _stat_cache(self) -> StatCache:
        return StatCache(self._objects.folder, self._root, self.memory.stat_cache)

    def _signature(self, status: os.stat_result) -> str:
        # An archive can date its files in the future; they are at rest all the same.
        if (
            min(self._started - status.st_ctime_ns, abs(self._started - status.st_mtime_ns))
            < REST_NANOSECONDS
        ):
            return ""
        return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino} {status.st_mode}"


def _reason_to_omit(path: str, status: os.stat_result, *, untracked: bool) -> Reason | None:
    if not is_storable(status):
        return Reason.SPECIAL
    if not untracked:
        return Reason.HUGE if status.st_size > rules.MAX_TRACKED_BYTES else None
    return rules.reason_by_name(path) or (
        Reason.LARGE if status.st_size > rules.MAX_UNTRACKED_BYTES else None
    )


def _counts_either_way(path: str, status: os.stat_result) -> bool:
    """Whether the file counts even untracked, and is one that an index always accepts."""
    return not _reason_to_omit(path, status, untracked=True) and ".gitmodules" not in path.lower()
