"""Has git tell which files of a large project are untouched, which it does on all cores.

Git compares each file's status with its entry in an index. To make such an index it would read every file, so
this writes one itself; see gitformat-index(5). Git may compare times only to the second, so the index is
given only files that have been at rest for longer.
"""

import hashlib
import os
import struct
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from operator import countOf
from pathlib import Path

from goaltui.guard.workspace.disk import Disk, Entry, git_mode, is_settled, signature_of
from goaltui.guard.workspace.git import Git, GitError
from goaltui.guard.workspace.memory import READ_AGAIN

MIN_FILES = 1000  # Fewer are looked at in a few milliseconds.
_EMPTY_BLOB = bytes.fromhex(Entry.of("", b"").blob)  # With any other, git takes an empty file for changed.


class StatCache:
    """Use it under the lock of `repository`."""

    def __init__(self, root: Path, repository: Path) -> None:
        self._root = root
        self._file = repository / "stat-cache"
        git = Git.own(repository, root)
        self._git = replace(git, environment={**git.environment, "GIT_INDEX_FILE": str(self._file)})
        self._index = b""
        self._signatures: dict[str, int] = {}
        self._modes: dict[str, int] = {}

    def untouched(self, signatures: Mapping[str, int]) -> dict[str, int]:
        """Return the `st_mode` of paths that surely still have these signatures. Others may have them too."""
        modes = self._recorded(signatures)
        if len(signatures) - countOf(signatures.values(), READ_AGAIN) - len(modes) >= MIN_FILES:
            self._record(signatures)
            return self._recorded(signatures)
        if not modes:
            return {}
        try:
            self._file.write_bytes(self._index)
            for path in self._git.paths("diff-files", "--name-only", "-z"):
                modes.pop(path, None)
        except GitError:
            return {}
        finally:
            self._file.unlink(missing_ok=True)
        return modes

    def _recorded(self, signatures: Mapping[str, int]) -> dict[str, int]:
        known, modes = self._signatures.get, self._modes
        return {path: modes[path] for path, signature in signatures.items() if known(path) == signature}

    def _record(self, paths: Iterable[str]) -> None:
        disk, entries = Disk(self._root), []
        self._signatures, self._modes = {}, disk.modes
        for name, path in sorted((os.fsencode(path), path) for path in paths):
            with suppress(OSError):
                if (status := disk.status(path)) and is_settled(status):
                    self._signatures[path] = signature_of(status)
                    entries.append(_entry(name, status))
        body = struct.pack(">4sII", b"DIRC", 2, len(entries)) + b"".join(entries)
        self._index = body + hashlib.sha1(body, usedforsecurity=False).digest()


def _entry(name: bytes, status: os.stat_result) -> bytes:
    times = (*divmod(status.st_ctime_ns, 10**9), *divmod(status.st_mtime_ns, 10**9))
    place, mode = (status.st_dev, status.st_ino), int(git_mode(status), 8)
    numbers = (*times, *place, mode, status.st_uid, status.st_gid, status.st_size)
    words = [each & 0xFFFFFFFF for each in numbers]
    head = struct.pack(">10I20sH", *words, _EMPTY_BLOB, min(len(name), 0xFFF))
    return head + name + bytes(8 - (len(head) + len(name)) % 8)
