"""Reads the state of the user's repository, and puts what was staged back in its index."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from goaltui.guard.model.marks import GitState
from goaltui.guard.workspace.disk import KINDS, Entry
from goaltui.guard.workspace.git import Git, GitError, join_paths
from goaltui.guard.workspace.objects import EMPTY_TREE, Edit, Objects
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.snapshots import Snapshots

_MAX_MOVES = 1000
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def read_state(snapshots: Snapshots, before: GitState | None, *, needed: bool = False) -> GitState | None:
    """Describe the repository, and store what is staged. If git can't tell, return None unless `needed`."""
    if not is_repository(snapshots.root):
        return None
    git = Git.users(snapshots.root)
    try:
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
        lines = git.paths("status", *options, "--untracked-files=all", "--ignore-submodules=all")
    except GitError as error:
        if needed and not error.is_about_no_repository:
            raise
        return None
    headers, uncommitted, staged, committed = {}, set(), {}, {}
    for line in lines:
        match line[0]:
            case "#":
                _, name, value = line.split(" ", 2)
                headers[name] = value
            case "?":
                uncommitted.add(line[2:])
            case "u":
                uncommitted.add(line.split(" ", 10)[-1])
            case "1":
                _, status, _, head_mode, index_mode, _, head_blob, index_blob, path = line.split(" ", 8)
                uncommitted.add(path)
                if status[0] != ".":
                    staged[path] = f"{index_mode} {index_blob}" if int(index_mode) else ""
                    committed[path] = f"{head_mode} {head_blob}" if int(head_mode) else ""
    head = headers["branch.oid"].removeprefix("(initial)")
    reflog = _reflog(git) if head else []
    since = takewhile(lambda entry: entry != before.last_move, reflog) if before else ()
    return GitState(
        head=head,
        branch=headers["branch.head"],
        stash=git.text("for-each-ref", "--format=%(objectname)", "refs/stash"),
        unfinished=unfinished(Path(git.text("rev-parse", "--absolute-git-dir"))),
        uncommitted=tuple(sorted(uncommitted)),
        staged=staged,
        committed=committed,
        staged_tree=_store_staged(snapshots, git, staged),
        last_move=reflog[0] if reflog else "",
        moves=tuple(entry.partition(" ")[2] for entry in since)[::-1],
    )


def unfinished(git_folder: Path) -> str:
    """Name the operation that git has under way, such as a merge, if there is one."""
    return next((name for file, name in _UNFINISHED.items() if (git_folder / file).exists()), "")


def changed_by_commits(root: Path, old: str, new: str) -> set[str]:
    """Return the files in which two commits differ. Either may be empty, for the time before the first."""
    if old != new:
        with suppress(GitError):  # A commit that was abandoned may have been collected since.
            arguments = ("diff-tree", "-r", "-z", "--name-only", old or EMPTY_TREE, new or EMPTY_TREE)
            return set(Git.users(root).paths(*arguments))
    return set()


def stashed(root: Path, stash: str) -> set[str]:
    """Return the files that an entry of the stash holds changes to."""
    with suppress(GitError):  # It has been dropped and collected.
        options = ("--include-untracked", "--name-only", "--no-renames", "-z")
        return set(Git.users(root).paths("stash", "show", *options, stash))
    return set()


def commit_named(root: Path, name: str) -> str:
    """Return the id of a commit, or nothing if there is no such commit."""
    return Git.users(root).ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")


def is_ancestor(root: Path, commit: str, descendant: str) -> bool:
    try:
        return bool(
            Git.users(root).run("merge-base", "--is-ancestor", "--end-of-options", commit, descendant)
        )
    except GitError:
        return False


def index_entries(root: Path) -> dict[str, str]:
    """Return the mode and blob of each path in the index."""
    lines = (line.split("\t", 1) for line in Git.users(root).paths("ls-files", "--stage", "-z"))
    return {path: fields.rpartition(" ")[0] for fields, path in lines}


def stage(snapshots: Snapshots, entries: Mapping[str, str], state: GitState) -> None:
    """Set entries of the index. An empty one is removed. Content that was staged in `state` is put back."""
    git = Git.users(snapshots.root)
    stored = snapshots.objects.entries(state.staged_tree) if state.staged_tree else {}
    contents = snapshots.objects.contents(stored[path] for path in entries if path in stored)
    if blobs := [b"blob\ndata %d\n%s\n" % (len(content), content) for content in contents]:
        git.run("fast-import", "--quiet", feed=blobs)
    removal = f"0 {'0' * (len(state.head) or 40)}"
    lines = [
        f"{entry or removal}\t{path}" for path, entry in sorted(entries.items(), key=lambda item: item[1])
    ]
    git.run(
        "-c", f"core.hooksPath={os.devnull}", "update-index", "-z", "--index-info", feed=[join_paths(lines)]
    )


def _store_staged(snapshots: Snapshots, git: Git, staged: Mapping[str, str]) -> str:
    """Copy the staged content, which the user's git may collect once it has left the index."""
    entries = {path: Entry(*entry.split()) for path, entry in staged.items() if entry[:6] in KINDS}
    if not entries:
        return ""
    contents = Objects(snapshots.root, git).contents(entries.values())
    edits = [
        Edit(path, entry.mode, content)
        for (path, entry), content in zip(entries.items(), contents, strict=True)
    ]
    return snapshots.edit(EMPTY_TREE, edits)


def _reflog(git: Git) -> list[str]:
    """Return HEAD's moves, newest first. Each has its time, its commit and git's account of it."""
    options = ("--walk-reflogs", f"-{_MAX_MOVES}", "--date=unix", "--no-show-signature", "--abbrev=10")
    return git.paths("log", "-z", *options, "--format=%gd %h %gs", "HEAD", "--")
