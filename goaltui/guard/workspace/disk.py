"""The project's files as they are on disk, seen the way git sees them."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

FILE, EXECUTABLE, SYMLINK = "100644", "100755", "120000"
# The bits of `st_mode` that each of git's modes stands for.
KINDS = {FILE: stat.S_IFREG, EXECUTABLE: stat.S_IFREG | stat.S_IXUSR, SYMLINK: stat.S_IFLNK | stat.S_IXUSR}
# File times can be as coarse as two seconds, so a younger file can change without showing it.
REST_NANOSECONDS = 2_100_000_000


class Entry(NamedTuple):
    """What a tree holds for one path."""

    mode: str
    blob: str

    @classmethod
    def of(cls, mode: str, content: bytes) -> "Entry":
        digest = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
        digest.update(content)
        return cls(mode, digest.hexdigest())

    @classmethod
    def unless_absent(cls, mode: str, blob: str) -> "Entry | None":
        """Git prints a mode of zeros for a path that is not there."""
        return cls(mode, blob) if int(mode) else None


class Disk:
    """One look at the project. It never follows a symlink, and remembers which parents are real folders."""

    def __init__(self, root: Path) -> None:
        self._prefix = f"{root}/"  # Plain strings: pathlib would take most of the time here.
        self._folders = {"": True}
        self.modes: dict[str, int] = {}
        """The `st_mode` of each path that was looked at."""

    def status(self, path: str) -> os.stat_result | None:
        if not self.is_folder(path.rpartition("/")[0]):
            return None
        try:
            status = os.lstat(self._prefix + path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        self.modes[path] = status.st_mode
        return status

    def is_folder(self, path: str) -> bool:
        if path not in self._folders:
            status = self.status(path)
            self._folders[path] = status is not None and stat.S_ISDIR(status.st_mode)
        return self._folders[path]

    def unchanged(self, signatures: Mapping[str, int], untouched: Mapping[str, int]) -> set[str]:
        """Return the paths that still have these signatures. `untouched` has the modes of some that do."""
        modes = dict(untouched)
        for path, known in signatures.items():
            if path in untouched:
                continue
            try:
                status = os.lstat(self._prefix + path)
            except OSError:
                continue
            if signature_of(status) == known:
                modes[path] = status.st_mode
        self.modes |= modes
        # A folder that was moved away and linked back holds the same files, but no longer in the project.
        folders = {path.rpartition("/")[0] for path in modes}
        linked = tuple(f"{folder}/" for folder in folders if not self.is_folder(folder))
        return {path for path in modes if not path.startswith(linked)} if linked else set(modes)

    def read(self, path: str, status: os.stat_result) -> tuple[str, bytes]:
        """Return git's mode for the file, and its content."""
        if stat.S_ISLNK(status.st_mode):
            # Path.readlink would tidy the target.
            return SYMLINK, os.readlink(os.fsencode(self._prefix + path))  # noqa: PTH115
        with open(self._prefix + path, "rb", buffering=0) as file:  # noqa: PTH123
            return git_mode(status), file.readall()


def signature_of(status: os.stat_result) -> int:
    """Return a number that changes whenever the file does."""
    return signature(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, status.st_mode)


def signature(modified: int, changed: int, size: int, inode: int, mode: int) -> int:
    """Hash a file's status. Only as much of the inode and the mode counts as git's index records."""
    return hash((modified, changed, size, inode & 0xFFFFFFFF, mode & 0o170100))


def is_settled(status: os.stat_result) -> bool:
    """Tell whether any later change to the file will show in its status. It may be dated in the future."""
    now = time.time_ns()
    return min(now - status.st_ctime_ns, abs(now - status.st_mtime_ns)) >= REST_NANOSECONDS


def git_mode(status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return SYMLINK
    return EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE


def is_storable(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def parents(path: str) -> list[str]:
    """The folders above a path, outermost first."""
    return [path[:position] for position, character in enumerate(path) if character == "/"]


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder above these paths, except the project's own."""
    nearest = {path[: path.rfind("/") + 1] for path in paths}
    return {folder for path in nearest for folder in parents(path)}
