"""One pass over the project, which turns the last tree into the present one.

The user's git lists the files. Only those whose status has changed since the last pass are read.
"""

import os
import stat
import time
from array import array
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Self

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.disk import Disk, is_storable, signature_of
from goaltui.guard.workspace.git import GitError, join_paths, split_paths
from goaltui.guard.workspace.listing import Lister, too_big
from goaltui.guard.workspace.objects import EMPTY_TREE, Edit, Objects
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.rules import Reason

# File times can be as coarse as two seconds, so a younger file can change without showing it.
REST_NANOSECONDS = 2_100_000_000
READ_AGAIN = 0  # A signature that fits no file.


@dataclass
class Memory:
    """A tree, and the signature that each of its files had when it was read."""

    tree: str = EMPTY_TREE
    signatures: dict[str, int] = field(default_factory=dict)
    untracked: set[str] = field(default_factory=set)

    @classmethod
    def load(cls, stored: Mapping[str, bytes]) -> Self:
        signatures = zip(split_paths(stored["paths"]), array("q", stored["signatures"]), strict=True)
        return cls(stored["tree"].decode(), dict(signatures), set(split_paths(stored["untracked"])))

    def dump(self) -> dict[str, bytes]:
        return {
            "tree": self.tree.encode(),
            "paths": join_paths(self.signatures),
            "signatures": array("q", self.signatures.values()).tobytes(),
            "untracked": join_paths(sorted(self.untracked)),
        }


class Scan:
    def __init__(self, lister: Lister, objects: Objects, memory: Memory) -> None:
        self.memory = memory
        self.left_out: dict[str, Reason] = {}
        self.repositories: list[str] = []
        self._lister = lister
        self._objects = objects
        self._disk = Disk(lister.root)
        self._started = time.time_ns()
        self._listed: set[str] = set()
        self._untracked: set[str] = set()
        self._to_read: dict[str, os.stat_result] = {}

    def run(self) -> None:
        known = self.memory.signatures
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(self._list, "")
            unchanged = self._disk.unchanged(known)
            paths = listing.result()
        while paths:
            # A file that has left git's index may no longer count, although it has not changed.
            unchanged -= self._untracked - self.memory.untracked
            nested = [path for path in sorted(paths - unchanged) if self._examine(path)]
            paths = set().union(*map(self._list_nested, nested))
        if sum(status.st_size for status in self._to_read.values()) > rules.MAX_PROJECT_BYTES:
            raise too_big(self._lister.root, f"{rules.MAX_PROJECT_BYTES // 2**30} GB")
        gone = known.keys() - (unchanged & self._listed) - self._to_read.keys()
        self.memory.tree = self._objects.write(self.memory.tree, self._edits(gone))
        self.memory.untracked = self._untracked

    def _list(self, prefix: str) -> set[str]:
        listing = self._lister.files(prefix)
        self.repositories.append(prefix)
        self.left_out |= listing.skipped_folders
        self._untracked.update(listing.untracked)
        paths = {*listing.tracked, *listing.untracked}
        self._listed |= paths
        if len(self._listed) > rules.MAX_PROJECT_FILES:
            raise too_big(self._lister.root, f"{rules.MAX_PROJECT_FILES:,} files")
        return paths

    def _list_nested(self, folder: str) -> set[str]:
        try:
            return self._list(folder + "/")
        except GitError:
            self.left_out[folder + "/"] = Reason.UNREADABLE
            return set()

    def _examine(self, path: str) -> bool:
        """Mark a path to be read or left out. Return whether it is a repository, to be listed in its turn."""
        try:
            if matches(path, self._lister.ignore):
                self.left_out[path] = Reason.IGNORED
            elif status := self._disk.status(path):
                if stat.S_ISDIR(status.st_mode):
                    return self._is_repository(path)
                if reason := _reason_to_omit(path, status, untracked=path in self._untracked):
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
        prefix = max(filter(folder.startswith, self.repositories), key=len)
        return any((self._lister.root / folder).iterdir()) and self._lister.is_submodule(prefix, folder)

    def _edits(self, gone: set[str]) -> Iterator[Edit]:
        signatures = self.memory.signatures
        for path in gone:  # Removals come first, as a file may take the place of a folder.
            del signatures[path]
            yield Edit(path)
        for path, status in self._to_read.items():
            try:
                edit = Edit(path, *self._disk.read(path, status))
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    self.left_out[path] = Reason.UNREADABLE
                signatures.pop(path, None)
                yield Edit(path)
            else:
                signatures[path] = signature_of(status) if self._is_settled(status) else READ_AGAIN
                yield edit

    def _is_settled(self, status: os.stat_result) -> bool:
        """Tell whether any later change to the file will show in its status."""
        age = min(self._started - status.st_ctime_ns, abs(self._started - status.st_mtime_ns))
        return age >= REST_NANOSECONDS


def _reason_to_omit(path: str, status: os.stat_result, *, untracked: bool) -> Reason | None:
    if not is_storable(status):
        return Reason.SPECIAL
    if not untracked:
        return Reason.HUGE if status.st_size > rules.MAX_TRACKED_BYTES else None
    return rules.reason_by_name(path) or (
        Reason.LARGE if status.st_size > rules.MAX_UNTRACKED_BYTES else None
    )
