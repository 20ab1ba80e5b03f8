"""Copies a project's files elsewhere, repaired so that the copy runs its own code and not the original's.

Nothing is shared by a link, because tools write through links into the original.
"""

import errno
import os
import re
import shlex
import shutil
import stat
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from goaltui.guard.workspace.git import Git, GitError
from goaltui.guard.workspace.relocation import Relocation

# A folder that holds one of these was made by a tool that writes absolute paths into its files.
_PATH_HOLDERS = frozenset({"pyvenv.cfg", "CMakeCache.txt", ".modules.yaml"})
# Their other files are those of installed packages, which are many and don't name the project.
_NAMES_A_PATH = re.compile(
    r"""(?sx) .*/(bin|\.bin|Scripts|CMakeFiles)/.* | .*\.(pth|egg-link|cmake|ninja)
    | .*/(pyvenv\.cfg|direct_url\.json|CMakeCache\.txt|Makefile|\.modules\.yaml|\.pnpm-workspace-state.*)
    | .*/site-packages/_[^/]*editable[^/]*\.py"""
)
_MAX_REPAIRED_BYTES = 20 * 2**20
_LARGE_BYTES = 20 * 2**20
_RESERVE_BYTES = 500 * 2**20


def is_environment(folder: Path) -> bool:
    """Whether a folder holds dependencies: a virtual environment, node_modules or cargo's target."""
    markers = (folder / "pyvenv.cfg", folder / ".rustc_info.json")
    return (folder.name == "node_modules" and folder.is_dir()) or any(map(os.path.isfile, markers))


def copy_repaired(move: Relocation, path: str = "", leaving: Container[str] = ()) -> None:
    """Copy a project-relative file or folder, except the paths in `leaving`. Files keep their times."""
    _copy(move, path, leaving, repairing=False)


def _copy(move: Relocation, path: str, leaving: Container[str], *, repairing: bool) -> None:
    source, target = f"{move.old}/{path}", f"{move.new}/{path}"  # Pathlib would take most of the time here.
    # The project may change meanwhile, and a file that we cannot read is of no use to a test either.
    with suppress(FileNotFoundError, PermissionError):
        status = os.lstat(source)
        if stat.S_ISLNK(status.st_mode) and not _leads_to_shared_environment(move, Path(source)):
            Path(target).symlink_to(move.link(Path(path), os.readlink(source)))  # noqa: PTH115
        elif stat.S_ISREG(status.st_mode):
            if (
                status.st_size > _LARGE_BYTES
                and shutil.disk_usage(move.new).free < status.st_size + _RESERVE_BYTES
            ):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), target)
            shutil.copy2(source, target)
            if repairing and status.st_size <= _MAX_REPAIRED_BYTES and _NAMES_A_PATH.fullmatch(source):
                _repair(move, Path(source), Path(target))
        elif Path(source).is_dir() and Path(source) != move.new.parent:
            names = os.listdir(source)  # noqa: PTH208
            repairing = repairing or not _PATH_HOLDERS.isdisjoint(names)
            Path(target).mkdir(exist_ok=True)
            for name in names:
                child = f"{path}/{name}" if path else name
                if name == ".git":
                    copy_repository(Path(source), Path(target))
                # The bytecode of the project's own modules names the original's files.
                elif child not in leaving and (repairing or name != "__pycache__"):
                    _copy(move, child, leaving, repairing=repairing)


def _leads_to_shared_environment(move: Relocation, link: Path) -> bool:
    return is_environment(link) and not link.resolve().is_relative_to(move.old)


def _repair(move: Relocation, source: Path, file: Path) -> None:
    content = file.read_bytes()
    if b"\0" in content:
        return
    text = os.fsdecode(content)
    # A virtual environment that was reached through a link names its real folder.
    for folder in source.parents:
        if folder.is_relative_to(move.old) and folder.is_symlink():
            text = Relocation(folder.resolve(), folder).text(text)
    text = move.text(text)
    # The kernel reads no spaces in an interpreter's path, as in macOS's "Application Support".
    if shebang := re.match(rf"#!({re.escape(str(move.new))}.*/python[\d.]*)(.*)\n", text):
        python = shlex.quote(shebang[1])
        if python != shebang[1]:
            text = f"#!/bin/sh\n'''exec' {python}{shebang[2]} \"$0\" \"$@\"\n' '''\n{text[shebang.end() :]}"
    if os.fsencode(text) != content:
        file.unlink()  # It may be read-only.
        file.write_bytes(os.fsencode(text))
        shutil.copymode(source, file)


def copy_repository(folder: Path, target: Path) -> None:
    """Give `target` a git folder of its own, with the branches and the index of `folder`'s repository.

    It borrows the objects, so it is small, and nothing that git does there reaches the original.
    """
    try:
        located = Git.users(folder).text("rev-parse", "--absolute-git-dir", "--git-common-dir")
    except GitError:  # Its repository is gone, so git can do no harm there.
        return
    own, common = (folder / line for line in located.splitlines())
    copy = target / ".git"
    copy.unlink(missing_ok=True)
    (copy / "objects" / "info").mkdir(parents=True)
    (copy / "objects" / "info" / "alternates").write_bytes(os.fsencode(common / "objects"))
    shared = [common / name for name in ("config", "packed-refs", "shallow", "refs", "reftable", "info")]
    for source in [*shared, own / "HEAD", own / "index", *own.glob("sharedindex.*")]:
        if source.is_dir():
            shutil.copytree(source, copy / source.name, ignore=shutil.ignore_patterns("*.lock"))
        elif source.exists():
            shutil.copy2(source, copy)
    with (copy / "config").open("a", encoding="utf-8") as config:
        config.write("\n[core]\n\tbare = false\n\tworktree = ..\n")
