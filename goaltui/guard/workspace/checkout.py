"""Writes a stored tree into a folder of our own, so that no tool mistakes old build output for new."""

import glob
import os
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from goaltui.guard.workspace.disk import SYMLINK, Disk, Entry, parents
from goaltui.guard.workspace.objects import Objects
from goaltui.guard.workspace.writing import tidy, write_file


def check_out(
    objects: Objects, root: Path, present: Mapping[str, Entry], wanted: Mapping[str, Entry]
) -> None:
    """Turn the present files into the wanted ones. Whatever is in their way is removed."""
    gone = present.keys() - wanted.keys()
    for path in gone:
        _clear(root, path)
    tidy(root, gone, wanted)
    changed = {path: entry for path, entry in wanted.items() if present.get(path) != entry}
    # Build tools must find these files newer than anything built, and none of them newer than another.
    now = time.time_ns()
    for (path, entry), content in zip(changed.items(), objects.contents(changed.values()), strict=True):
        _clear(root, path)
        write_file(root / path, entry.mode, content)
        if entry.mode != SYMLINK:
            os.utime(root / path, ns=(now, now))


def _clear(root: Path, path: str) -> None:
    """Remove a file and its bytecode, or what stands in its way. A link is never followed."""
    disk = Disk(root)
    blocker = next((folder for folder in parents(path) if not disk.is_folder(folder)), path)
    if disk.is_folder(blocker):
        shutil.rmtree(root / blocker)
    elif disk.status(blocker):
        (root / blocker).unlink()
        # Python trusts bytecode whose source has the same size and was saved in the same second.
        cache = Path(path).with_name("__pycache__")
        if path.endswith(".py") and disk.is_folder(cache.as_posix()):
            for bytecode in (root / cache).glob(f"{glob.escape(Path(path).stem)}.*.pyc"):
                bytecode.unlink()
