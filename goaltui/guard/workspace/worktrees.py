"""Makes git worktrees that are ready to run, and removes them. Each step can be repeated after a kill."""

import filecmp
import os
import re
import shutil
import threading
from pathlib import Path

from goaltui.guard.workspace import safety_copy
from goaltui.guard.workspace.checkout import check_out
from goaltui.guard.workspace.committing import Repository
from goaltui.guard.workspace.copying import copy_repaired, copy_repository, is_environment
from goaltui.guard.workspace.disk import parents
from goaltui.guard.workspace.git import Git, SnapshotError
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.relocation import Relocation
from goaltui.guard.workspace.snapshots import Snapshots

_INCLUDE_FILE = ".worktreeinclude"
_OPENCODE_CONFIG = (".opencode", "opencode.json", "opencode.jsonc", "AGENTS.md", _INCLUDE_FILE)
# An editable install leaves these among the sources.
_INSTALLED_IN_PLACE = re.compile(r"(?s).*(\.egg-info/|\.so|\.pyd|/_version\.py)")
# One git fails if it reads the list of worktrees while another is adding to it.
_LIST_OF_WORKTREES = threading.Lock()


def create(source: Snapshots, tree: str, folder: Path, branch: str) -> None:
    """Make a worktree with the files of `tree`, and with the source's last commit, config and environment."""
    repository = Repository(source.root)
    try:
        remove(source.root, folder)
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _LIST_OF_WORKTREES:
            repository.git.run(
                "worktree", "add", "--quiet", "--no-checkout", "-B", branch, str(folder), "HEAD"
            )
        files = source.objects.entries(tree)
        check_out(source.objects, folder, {}, files)
        for parent in sorted({parent for path in files for parent in parents(path)}):
            if is_repository(source.root / parent):
                copy_repository(source.root / parent, folder / parent)
        move = Relocation(source.root, folder)
        for path in _needed_besides(source):
            if not os.path.lexists(folder / path) or (folder / path).is_dir():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                copy_repaired(move, path, leaving=files)
        Repository(folder).git.run("reset", "--quiet")
    except OSError as error:
        raise SnapshotError(
            f"Cannot make a worktree in {folder}: {error}. Check its permissions and the free space."
        ) from error


def _needed_besides(source: Snapshots) -> list[str]:
    """List what no snapshot holds and a worktree needs, leaving out what lies in another of them."""
    root = source.root
    left_out = [each.path for each in source.left_out()]
    patterns = [f"--exclude={name}" for name in _OPENCODE_CONFIG]
    if (root / _INCLUDE_FILE).is_file():
        patterns.append(f"--exclude-from={_INCLUDE_FILE}")
    environments = [path for path in left_out if is_environment(root / path)]
    elsewhere = [f":(exclude,literal){path}" for path in environments]
    git, outside = Git.users(root), tuple(path for path in left_out if path.endswith("/"))
    named = git.paths("ls-files", "-z", "--others", "--ignored", *patterns, "--", ".", *elsewhere)
    listed = [*named, *git.paths("ls-files", "-z")]
    files = set(left_out)
    needed = {path for path in listed if path in files or path.startswith(outside)}
    needed |= {*environments, *filter(_INSTALLED_IN_PLACE.fullmatch, left_out)}
    paths = {path.removesuffix("/") for path in needed}
    return sorted(path for path in paths if paths.isdisjoint(parents(path)))


def return_to(folder: Path, branch: str, commit: str = "") -> None:
    """Put a worktree back on its branch, at this commit if one is given. Its files stay as they are."""
    repository = Repository(folder)
    if repository.branch() != branch:
        repository.git.run("update-ref", f"refs/heads/{branch}", "HEAD")
        repository.git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    if commit:
        repository.git.run("reset", "--quiet", commit)


def only_here(own: Snapshots, origin: Path, base: str, branch: str) -> list[str]:
    """List the files of a worktree that would be lost with it, if `branch` stays.

    Those are its changes since `base` that the branch lacks, and the files that no snapshot holds, no tool
    can rebuild and the origin lacks.
    """
    present, repository = own.take(), Repository(own.root)
    changed = set(own.objects.differences(base, present))
    if changed and branch == repository.branch():
        plan = repository.plan(own.objects, base, present, changed)
        changed = {*plan.committed, *plan.nested}
    for path in safety_copy.irreplaceable(own, own.left_out()):
        if not ((origin / path).is_file() and filecmp.cmp(origin / path, own.root / path)):
            changed.add(path)
    return sorted(changed)


def remove(origin: Path, folder: Path, branch: str = "") -> None:
    """Delete a worktree, whatever it holds, and a branch if one is named."""
    if folder.exists():
        # Half a worktree would look like a goal that deleted its files, so it first leaves its place.
        shutil.rmtree(trash := folder.with_name(f"{folder.name}.removed"), ignore_errors=True)
        folder.rename(trash)
    if is_repository(origin):
        with _LIST_OF_WORKTREES:
            Repository(origin).git.ask("worktree", "remove", "--force", "--force", str(folder))
            if branch:
                Repository(origin).git.ask("branch", "--delete", "--force", branch)
    shutil.rmtree(folder.with_name(f"{folder.name}.removed"), ignore_errors=True)
