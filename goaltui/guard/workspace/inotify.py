"""Asks Linux which entries of some folders have changed. See inotify(7).

watchfiles also hears of each folder that is opened, and OpenCode opens them all at every step.
"""

import ctypes
import os
import struct
import weakref
from collections.abc import Iterable
from io import FileIO
from pathlib import Path

# An entry is written, gets new attributes, is closed after writing, is moved, made or deleted.
_CHANGES = 0xFCE
_EVENT = struct.Struct("iIII")  # The watch, the kind, a cookie, and the length of the name that follows.


class Inotify:
    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._events = FileIO(_checked(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)))
        weakref.finalize(self, self._events.close)
        self._folders = {
            _checked(libc.inotify_add_watch(self._events.fileno(), bytes(root / folder), _CHANGES)): folder
            for folder in folders
        }

    def changed(self) -> set[str]:
        """Return the paths that have changed since the last call, or raise if the kernel lost count."""
        paths = set()
        while data := self._events.read(2**16):
            start = 0
            while start < len(data):
                watch, _, _, length = _EVENT.unpack_from(data, start)
                start += _EVENT.size + length
                if watch not in self._folders:
                    raise OSError("Too much has changed.")
                name = os.fsdecode(data[start - length : start].rstrip(b"\0"))
                paths.add(f"{self._folders[watch]}/{name}".strip("/"))
        return paths


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
