"""A git index used only to learn quickly which of many files are untouched.

Git compares times to the second, so the index is given only files that have been at rest for longer.
"""

import shutil
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from goaltui.guard.workspace.git import Git, GitError, join_paths, split_paths

PREFIX = "stat-"


@dataclass(frozen=True)
class StatCache:
    """Each version is a new file, so a killed update spoils nothing and locks nothing."""

    repository: Path
    root: Path
    name: str

    def touched(self) -> list[str] | None:
        """The paths whose status has changed, or None if the cache is lost."""
        if not self.name or not (self.repository / self.name).exists():
            return None
        try:
            return split_paths(self._git().run("diff-files", "--name-only", "-z").data)
        except GitError:
            return None

    def updated(self, add: Collection[str], remove: Collection[str]) -> "StatCache":
        successor = StatCache(self.repository, self.root, PREFIX + uuid.uuid4().hex)
        if self.name:
            shutil.copyfile(self.repository / self.name, self.repository / successor.name)
        for paths, options in ((remove, ["--force-remove"]), (add, ["--add", "--info-only"])):
            if paths:
                feed = [join_paths(sorted(paths))]
                successor._git().run("update-index", *options, "-z", "--stdin", feed=feed)
        return successor

    def _git(self) -> Git:
        return Git.own(self.repository, self.root, self.repository / self.name)


def remove_unused(repository: Path, used: Collection[bytes]) -> None:
    for file in repository.glob(PREFIX + "*"):
        if file.name.encode() not in used:
            file.unlink(missing_ok=True)
