"""Learns from the kernel which files of a large project change, so that a turn's scan looks only at those.

A watcher can miss a change, such as one made through a memory map or from another machine. So whatever must
be exact, as a claim must, looks at every file.
"""

import os
import sys
import time
from contextlib import suppress

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.disk import folders_of
from goaltui.guard.workspace.git import GitError
from goaltui.guard.workspace.listing import Lister
from goaltui.guard.workspace.memory import Memory
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.scan import Scan

MIN_FILES = 1000  # Fewer are looked at in a few milliseconds.
_MAX_CHANGES = 200
_TRUST_SECONDS = 600
_MARKER_NAMES = {marker[1:] for marker in rules.CACHE_MARKERS}
_RULE_FILES = ("/.gitignore", "/.git", *rules.CACHE_MARKERS)


def watch(lister: Lister, memory: Memory) -> "Watcher | None":
    """Start watching a project, if that is worth it and the kernel agrees."""
    if sys.platform == "linux" and len(memory.signatures) >= MIN_FILES:
        with suppress(OSError, GitError):
            return Watcher(lister, memory)
    return None


class Watcher:
    """Watches the folders that can hold files of a snapshot."""

    def __init__(self, lister: Lister, memory: Memory) -> None:
        from goaltui.guard.workspace.inotify import Inotify  # Small projects are spared ctypes.

        self.scan: Scan | None = None
        """The latest scan that began while this watcher ran."""
        self._prefix = f"{lister.root}/"
        self._expires = time.monotonic() + _TRUST_SECONDS
        self._folders = _folders_to_watch(lister, memory)
        self._inotify = Inotify(lister.root, self._folders)

    def changed_files(self) -> set[str] | None:
        """Return the files that changed since the last call, or None if this watcher no longer knows."""
        try:
            paths = self._inotify.changed()
        except OSError:
            return None
        if not self.scan or len(paths) > _MAX_CHANGES or time.monotonic() > self._expires:
            return None
        files = set()
        for path in paths:
            if path in self._folders or f"/{path}".endswith(_RULE_FILES):
                return None
            if not os.path.isdir(self._prefix + path) or os.path.islink(self._prefix + path):  # noqa: PTH112, PTH114
                files.add(path)
            elif not matches(f"{path}/", rules.CACHES):
                return None  # Nothing watches a new folder.
        return files


def _folders_to_watch(lister: Lister, memory: Memory) -> set[str]:
    """Return the folders that hold files of the last snapshot, and those that no rule ignores."""
    occupied, ignored, folders = folders_of(memory.signatures), set(lister.ignored("")), set()
    for folder, names, files in os.walk(lister.root):
        prefix = f"{folder}/".removeprefix(f"{lister.root}/")
        is_cache = prefix and not _MARKER_NAMES.isdisjoint(files)
        names[:] = [
            name
            for name in names
            if prefix + name in occupied
            or not (
                is_cache
                or f"{prefix}{name}/" in ignored
                or name == ".git"
                or matches(f"{name}/", rules.CACHES)
            )
        ]
        folders.add(prefix.rstrip("/"))
    return folders
