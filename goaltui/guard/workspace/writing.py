"""Changing the project's files so that a kill leaves each of them whole."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from goaltui.guard.workspace.disk import EXECUTABLE, SYMLINK, Disk, folders_of
from goaltui.guard.workspace.rules import SCRATCH_FILE


def files_in(folder: Path) -> Iterator[Path]:
    for child in folder.iterdir():
        if child.is_dir() and not child.is_symlink():
            yield from files_in(child)
        elif child.name != SCRATCH_FILE:
            yield child


def write_file(file: Path, mode: str, content: bytes, permissions: int | None = None) -> None:
    """Replace the file in one step. Without `permissions`, it keeps who may read it."""
    if file.is_dir() and not file.is_symlink():
        for folder, _, _ in os.walk(file, topdown=False):
            Path(folder, SCRATCH_FILE).unlink(missing_ok=True)
            Path(folder).rmdir()
    file.parent.mkdir(parents=True, exist_ok=True)
    scratch = file.with_name(SCRATCH_FILE)
    scratch.unlink(missing_ok=True)
    try:
        if mode == SYMLINK:
            scratch.symlink_to(os.fsdecode(content))
        else:
            scratch.touch(0o666 if permissions is None else 0o600, exist_ok=False)
            if permissions is None:
                model = file if file.is_file() and not file.is_symlink() else scratch
                permissions = stat.S_IMODE(model.stat().st_mode) & 0o666
                if mode == EXECUTABLE:
                    permissions |= (permissions & 0o444) >> 2
            with scratch.open("wb") as stream:
                scratch.chmod(permissions)
                stream.write(content)
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)


def tidy(root: Path, around: Iterable[str], wanted: Iterable[str]) -> None:
    """Remove what a killed restore was writing, and emptied folders that no wanted file needs."""
    disk = Disk(root)
    needed = {"", *folders_of(wanted)}
    for folder in sorted({"", *folders_of(around)}, reverse=True):
        with suppress(OSError):
            if disk.is_folder(folder):
                (root / folder / SCRATCH_FILE).unlink(missing_ok=True)
                if folder not in needed:
                    (root / folder).rmdir()
