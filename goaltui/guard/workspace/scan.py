"""A pass over the project, which turns the last tree into the present one.

The user's git lists the files. Only those whose status has changed since the last pass are read.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from goaltui.guard.model.marks import Permissions
from goaltui.guard.workspace import permissions, rules
from goaltui.guard.workspace.disk import Disk, is_storable
from goaltui.guard.workspace.git import GitError
from goaltui.guard.workspace.listing import Lister, too_big
from goaltui.guard.workspace.memory import Memory
from goaltui.guard.workspace.objects import Objects
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.rules import Reason
from goaltui.guard.workspace.stat_cache import StatCache


class Scan:
    def __init__(self, lister: Lister, objects: Objects, memory: Memory) -> None:
        self.memory = memory
        self.left_out: dict[str, Reason] = {}
        self.repositories: list[str] = []
        self.permissions = Permissions()
        self._lister = lister
        self._objects = objects
        self._disk = Disk(lister.root)
        self._listed: set[str] = set()
        self._untracked: set[str] = set()
        self._to_read: dict[str, os.stat_result] = {}

    def look_at_all(self, stat_cache: StatCache | None) -> None:
        memory = self.memory
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(self._list_repository, "")
            untouched = stat_cache.untouched(memory.signatures) if stat_cache else {}
            unchanged = self._disk.unchanged(memory.signatures, untouched)
            paths = listing.result()
        while paths:
            # A file that has left git's index may no longer count, although it has not changed.
            unchanged -= self._untracked - memory.untracked
            nested = [path for path in sorted(paths - unchanged) if self._examine(path)]
            paths = set().union(*map(self._list_nested, nested))
        memory.untracked = self._untracked
        memory.bulk &= self._untracked
        self._store((memory.signatures.keys() - unchanged) | (unchanged - self._listed))
        self.permissions = permissions.summarize(self._disk.modes)

    def look_at(self, paths: set[str]) -> None:
        """Follow `look_at_all` with a look at the only files that have changed since."""
        self._disk, self._to_read = Disk(self._lister.root), {}
        known = paths & self.memory.signatures.keys()
        skipped = tuple(path for path in self.left_out if path.endswith("/"))
        new_by_repository = defaultdict(list)
        for path in paths - known:
            self.left_out.pop(path, None)
            if self._disk.status(path) and not path.startswith(skipped):
                new_by_repository[self._repository_of(path)].append(path)
        for path in known.union(*(self._list(prefix, new) for prefix, new in new_by_repository.items())):
            self._examine(path)
        self._store(known)
        self.permissions = permissions.update(self.permissions, self._disk.modes)

    def _list(self, prefix: str, only: Sequence[str] = ()) -> set[str]:
        listing = self._lister.files(prefix, only)
        self.left_out |= listing.skipped_folders
        self._untracked.update(listing.untracked)
        paths = {*listing.tracked, *listing.untracked}
        self._listed |= paths
        if len(self._listed) > rules.MAX_PROJECT_FILES:
            raise too_big(self._lister.root, f"{rules.MAX_PROJECT_FILES:,} files")
        return paths

    def _list_repository(self, prefix: str) -> set[str]:
        paths = self._list(prefix)
        self.repositories.append(prefix)
        return paths

    def _list_nested(self, folder: str) -> set[str]:
        try:
            return self._list_repository(folder + "/")
        except GitError:
            self.left_out[folder + "/"] = Reason.UNREADABLE
            return set()

    def _repository_of(self, path: str) -> str:
        return max(filter(path.startswith, self.repositories), key=len)

    def _examine(self, path: str) -> bool:
        """Mark a path to be read or left out. Return whether it is a repository, to be listed in its turn."""
        try:
            if matches(path, self._lister.ignore):
                self.left_out[path] = Reason.IGNORED
            elif status := self._disk.status(path):
                if stat.S_ISDIR(status.st_mode):
                    return self._is_repository(path)
                if reason := self._reason_to_omit(path, status):
                    self.left_out[path] = reason
                else:
                    self._to_read[path] = status
        except OSError:
            self.left_out[path] = Reason.UNREADABLE
        return False

    def _is_repository(self, folder: str) -> bool:
        if self._disk.status(f"{folder}/.git"):
            return True
        # Either a tracked file has become a folder, or a submodule has files but no repository.
        has_files = any((self._lister.root / folder).iterdir())
        return has_files and self._lister.is_submodule(self._repository_of(folder), folder)

    def _reason_to_omit(self, path: str, status: os.stat_result) -> Reason | None:
        if not is_storable(status):
            return Reason.SPECIAL
        if path not in self._untracked:
            return Reason.HUGE if status.st_size > rules.MAX_TRACKED_BYTES else None
        if reason := rules.reason_by_name(path):
            return reason
        if status.st_size > rules.MAX_UNTRACKED_BYTES:
            return Reason.LARGE
        return Reason.BULK if path in self.memory.bulk else None

    def _leave_out_bulk(self) -> None:
        """Leave out the largest new untracked files, if there are too many to store within seconds."""
        new = (self._to_read.keys() & self._untracked) - self.memory.signatures.keys()
        sizes = sorted((self._to_read[path].st_size, path) for path in new)
        if sum(size for size, _ in sizes) <= rules.MAX_NEW_UNTRACKED_BYTES:
            return
        total = 0
        for size, path in sizes:
            total += size
            if size >= (
                rules.MIN_BULK_BYTES if total > rules.MAX_NEW_UNTRACKED_BYTES else rules.SURE_BULK_BYTES
            ):
                del self._to_read[path]
                self.left_out[path] = Reason.BULK
                self.memory.bulk.add(path)

    def _store(self, doubted: set[str]) -> None:
        """Make the new tree. Of the doubted paths, it keeps those that are to be read."""
        self._leave_out_bulk()
        if sum(status.st_size for status in self._to_read.values()) > rules.MAX_PROJECT_BYTES:
            raise too_big(self._lister.root, f"{rules.MAX_PROJECT_BYTES // 2**30} GB")
        gone = doubted - self._to_read.keys()
        unreadable = self.memory.update(self._objects, self._disk, self._to_read, gone)
        self.left_out |= dict.fromkeys(unreadable, Reason.UNREADABLE)
