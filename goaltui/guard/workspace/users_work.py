"""Keeps track of the user's uncommitted work, and of what a goal does to it and to the repository."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from goaltui.guard.model.marks import GitState, Mark, Period
from goaltui.guard.workspace import merging, repository, rules, safety_copy
from goaltui.guard.workspace.disk import Disk, Entry
from goaltui.guard.workspace.git import Git, GitError
from goaltui.guard.workspace.history import NOW, History, periods
from goaltui.guard.workspace.rules import Reason
from goaltui.text import some_of

_MAX_FILES_COMPARED = 100


def glance(history: History, *, quick: bool = False) -> Mark:
    """Look at the files and the repository as they are now."""
    snapshots, last = history.snapshots, history.recorded[-1].git if history.recorded else None
    tree = snapshots.take(quick=quick)
    return Mark(begins=Period.IDLE, checkpoints=NOW, tree=tree, git=repository.read_state(snapshots, last))


def has_any(history: History) -> bool:
    return any(
        mark.begins is Period.WORKING and mark.git and mark.git.uncommitted for mark in history.recorded
    )


def disturbed(history: History, present: Mark | None = None, *, quick: bool = False) -> dict[str, str]:
    """Say what the goal has done to the user's uncommitted files, where that remains so."""
    if not has_any(history):
        return {}
    present = present or glance(history, quick=quick)
    found: dict[str, str] = {}
    for start, end, paths in _working_periods(history, present):
        fates = _fates(history, start, end, paths)
        still = fates if end is present else _fates(history, start, present, set(fates))
        found.update(fates.items() & still.items())
    return dict(sorted(found.items()))


def moves(history: History, present: Mark | None) -> list[str]:
    """Return the goal's commits, branch switches and resets, as git's reflog words them."""
    marks = [*history.recorded, *([present] if present else [])]
    return [move for _, end in periods(marks, Period.WORKING, lambda mark: mark.git) for move in end.moves]


def loss_by_discard(history: History, *, tracked: bool, untracked: bool, ignored: bool, commit: str) -> str:
    """Say what a wholesale discard would drop that is the user's, or that no checkpoint holds."""
    snapshots, present = history.snapshots, glance(history)
    working = list(_working_periods(history, present))
    if not present.git or not working or working[-1][1] is not present or not working[-1][0].git:
        return "it is not known which changes are the user's"
    start, _, users = working[-1]
    indexed = repository.index_entries(snapshots.root).keys() | present.git.staged.keys()
    dropped = {path for path in present.git.uncommitted if (tracked if path in indexed else untracked)}
    if commit:
        target = repository.commit_named(snapshots.root, commit)
        if not target:
            return f"{commit} names no commit"
        began_at = start.git.head if start.git else ""
        if began_at and not repository.is_ancestor(snapshots.root, began_at, target):
            return "it would drop commits that the goal did not make"
        dropped |= repository.changed_by_commits(snapshots.root, present.git.head, target)
    if lost := dropped & users:
        return f"it would drop the user's uncommitted work in {some_of(sorted(lost))}"
    disk, held = Disk(snapshots.root), snapshots.objects.entries(present.tree)
    lost = {
        path
        for path in dropped - held.keys()
        if disk.status(path.removesuffix("/"))
        and rules.reason_for_ignored(path) not in (Reason.CACHE, Reason.LOG)
    }
    if ignored:
        left_out = snapshots.left_out(just_taken=True)
        lost.update(safety_copy.irreplaceable(snapshots, left_out))
        lost.update(each.path for each in left_out if snapshots.is_ignored_by_goal(each.path))
    return f"no checkpoint holds {some_of(sorted(lost))}" if lost else ""


def _working_periods(history: History, present: Mark) -> Iterator[tuple[Mark, Mark, set[str]]]:
    """Yield each period of work, with the files that held uncommitted work of the user's at its start."""
    marks = [mark for mark in (*history.recorded, present) if mark.git]
    users = set(marks[0].git.uncommitted) if marks and marks[0].git else set()
    for start, end in pairwise(marks):
        if start.begins is Period.WORKING:
            yield start, end, users.intersection(start.git.uncommitted if start.git else ())
        elif start.begins is Period.IDLE and end is not present:
            users.update(history.snapshots.objects.differences(start.tree, end.tree))


def _fates(history: History, start: Mark, end: Mark, paths: set[str]) -> dict[str, str]:
    then, now = start.git, end.git
    if not paths or not then or not now:
        return {}
    fates = dict.fromkeys(paths & (then.staged.keys() - now.staged.keys()), "unstaged")
    changed = history.snapshots.objects.differences(start.tree, end.tree)
    uncommitted = set(now.uncommitted)
    for count, path in enumerate(sorted(paths & changed.keys())):
        old, new = changed[path]
        if not new:
            fates[path] = "deleted"
        elif path not in uncommitted or (
            old and count < _MAX_FILES_COMPARED and _lacks_users_edit(history, then, path, old, new)
        ):
            fates[path] = "reverted"
    root = history.snapshots.root
    fates |= dict.fromkeys(paths & repository.changed_by_commits(root, then.head, now.head), "committed")
    if now.stash not in ("", then.stash):
        stashed = paths & repository.stashed(root, now.stash) & changed.keys()
        fates |= dict.fromkeys(stashed, "stashed")
    return fates


def _lacks_users_edit(history: History, then: GitState, path: str, users: Entry, present: Entry) -> bool:
    """Tell whether the user's edit could be made again, which means that it has been taken out."""
    with suppress(GitError):  # The file is in no commit.
        committed = Git.users(history.snapshots.root).run("cat-file", "blob", f"{then.head}:{path}").data
        edited, now = history.snapshots.objects.contents([users, present])
        merged, clean = merging.merge_file(committed, now, edited)
        return clean and merged != now
    return False
