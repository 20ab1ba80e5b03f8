"""Who may read and write the files of a tree. Git itself records only whether a file is executable."""

import stat
from collections import Counter
from collections.abc import Mapping

from goaltui.guard.model.marks import Permissions
from goaltui.guard.workspace.disk import EXECUTABLE, SYMLINK, Entry, folders_of


def summarize(modes: Mapping[str, int]) -> Permissions:
    """Sum up the `st_mode` of each path."""
    commonest = (mode for mode, _ in Counter(modes.values()).most_common() if stat.S_ISREG(mode))
    allowed = next(commonest, 0o644) & 0o666
    return update(Permissions(0o777 & ~(allowed | (allowed & 0o444) >> 2)), modes)


def update(permissions: Permissions, modes: Mapping[str, int]) -> Permissions:
    unusual = {
        mode
        for mode in set(modes.values())
        if not stat.S_ISLNK(mode)
        and stat.S_IMODE(mode)
        != _usual(permissions, executable=stat.S_ISDIR(mode) or mode & stat.S_IXUSR > 0)
    }
    exceptions = {path: bits for path, bits in permissions.exceptions.items() if path not in modes}
    if unusual:
        exceptions |= {path: stat.S_IMODE(mode) for path, mode in modes.items() if mode in unusual}
    return Permissions(permissions.umask, exceptions)


def expand(permissions: Permissions | None, entries: Mapping[str, Entry]) -> dict[str, int]:
    """Return the permissions of these files, and of their folders, whose paths end in a slash."""
    if not permissions:
        return {}
    exceptions = permissions.exceptions
    plain, executable = _usual(permissions, executable=False), _usual(permissions, executable=True)
    files = {
        path: exceptions.get(path, executable if entry.mode == EXECUTABLE else plain)
        for path, entry in entries.items()
        if entry.mode != SYMLINK
    }
    return files | {f"{folder}/": exceptions.get(folder, executable) for folder in folders_of(entries)}


def _usual(permissions: Permissions, *, executable: bool) -> int:
    return (0o777 if executable else 0o666) & ~permissions.umask
