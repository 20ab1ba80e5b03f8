"""The project's files as they are on disk, seen the way git sees them."""

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

FILE, EXECUTABLE, SYMLINK = "100644", "100755", "120000"


class Entry(NamedTuple):
    """What a tree holds for one path."""

    mode: str
    blob: str


class Disk:
    """One look at the project. It never follows a symlink, and remembers which parents are real folders."""

    def __init__(self, root: Path) -> None:
        self._prefix = f"{root}/"  # Plain strings: pathlib would take most of the time here.
        self._folders = {"": True}

    def status(self, path: str) -> os.stat_result | None:
        if not self.is_folder(path.rpartition("/")[0]):
            return None
        try:
            return os.lstat(self._prefix + path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_folder(self, path: str) -> bool:
        if path not in self._folders:
            status = self.status(path)
            self._folders[path] = status is not None and stat.S_ISDIR(status.st_mode)
        return self._folders[path]

    def read(self, path: str, status: os.stat_result) -> tuple[Entry, bytes]:
        if stat.S_ISLNK(status.st_mode):
            # Path.readlink would tidy the target.
            mode, content = SYMLINK, os.readlink(os.fsencode(self._prefix + path))  # noqa: PTH115
        else:
            mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
            with open(self._prefix + path, "rb", buffering=0) as file:  # noqa: PTH123
                content = file.readall()
        digest = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
        digest.update(content)
        return Entry(mode, digest.hexdigest()), content


def is_storable(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def parents(path: str) -> list[str]:
    """The folders above a path, outermost first."""
    return [path[:position] for position, character in enumerate(path) if character == "/"]
