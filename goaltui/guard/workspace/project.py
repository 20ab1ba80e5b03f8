"""Which folder a directory's project is."""

import os
from contextlib import suppress
from pathlib import Path

from goaltui.guard.workspace.git import Git, SnapshotError


def project_root(directory: Path) -> Path:
    """The real path of the worktree root, or of the folder itself outside git."""
    real = Path(os.path.realpath(directory))
    return next((folder for folder in (real, *real.parents) if is_repository(folder)), real)


def is_repository(folder: Path) -> bool:
    """In a linked worktree or a submodule, `.git` is a file."""
    return any(map(os.path.isfile, (folder / ".git", folder / ".git" / "HEAD")))


def has_a_commit(root: Path) -> bool:
    """Tell whether the folder is a repository that a worktree can branch from."""
    with suppress(SnapshotError):
        return is_repository(root) and bool(Git.users(root).text("rev-parse", "--verify", "--quiet", "HEAD"))
    return False
