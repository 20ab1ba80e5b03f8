"""Decides whether a goal starts now, and whether in the project's own folder or in a worktree."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.options import Options
from goaltui.guard.model.placement import Waiting, Worktree
from goaltui.text import counted

_NAME_CHARS = 40
_NO_GIT = "and a worktree needs a git repository with a commit"


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What bears on a goal that wants to start."""

    others: Sequence[Goal]  # The goals that are at work anywhere, or have stopped since it was set.
    predecessor: Goal | None  # The one that --after names.
    can_branch: Callable[[], bool]  # It asks git, so it is called only when the answer matters.
    worktrees_folder: Callable[[], PurePath]


def place(goal: Goal, around: Surroundings, options: Options, *, queued: bool) -> Waiting | Worktree | None:
    """Return what the goal must wait for, or else its worktree if it gets one."""
    if goal.origin.after and (waiting := _for_predecessor(goal.origin.after, around.predecessor)):
        return waiting
    placed = goal.worktree or _unasked(goal, around, queued=queued)
    if isinstance(placed, Worktree):
        busy = [other for other in around.others if other.active and other.own_worktree]
        if len(busy) >= options.max_parallel:
            return Waiting(f"waits while {counted(len(busy), 'worktree goal')} are at work (maxParallel)")
    return placed


def worktree_for(goal: Goal, worktrees_folder: PurePath, why: str = "") -> Worktree:
    """Name a branch after the objective. The goal's id makes it unique."""
    words = re.findall(r"[^\W_]+", goal.objective[:500].lower())
    slug = "-".join(words)[: _NAME_CHARS + 1]
    slug = slug if len(slug) <= _NAME_CHARS else slug.rpartition("-")[0] or slug
    folder = worktrees_folder / f"{PurePath(goal.workspace.repository).name}-{goal.id}"
    branch = f"goaltui/{slug or 'goal'}-{goal.id}"
    return Worktree(branch=branch, folder=str(folder), origin=goal.directory, why=why)


def _for_predecessor(name: str, predecessor: Goal | None) -> Waiting | None:
    if not predecessor or (predecessor.ended and predecessor.status is not Status.COMPLETED):
        state = f"is {predecessor.status}" if predecessor else "has been pruned"
        way_on = "Clear this goal" + (
            "" if not predecessor or predecessor.final else ", or see that one through"
        )
        return Waiting(f"waits for goal {name} to complete, but that {state}. {way_on}", needs_user=True)
    if predecessor.status is not Status.COMPLETED or predecessor.at_work:
        return Waiting(f"starts when goal {name} has completed")
    return None


def _unasked(goal: Goal, around: Surroundings, *, queued: bool) -> Waiting | Worktree | None:
    """Place a goal that did not ask for a worktree."""

    def apart(why: str, without: Sequence[Goal] = ()) -> Worktree:
        worktree = worktree_for(goal, around.worktrees_folder(), why)
        return replace(worktree, without=tuple(other.id for other in without))

    before = around.predecessor
    if before and before.own_worktree and before.workspace.repository == goal.workspace.repository:
        return apart(f"it goes on from the worktree of goal {before.id}")
    here = [other for other in around.others if other.working_folder == goal.workspace.root]
    if rivals := [other for other in here if other.open or (queued and other.at_work)]:
        why = f"goal {rivals[0].id} is at work in the same files"
        if queued:
            return Waiting(f"waits while {why}")
        return apart(why, rivals) if around.can_branch() else Waiting(f"waits while {why}, {_NO_GIT}")
    if queued and (unfinished := _unfinished(here)):
        why = f"goal {unfinished[0].id} changed files and did not finish"
        if around.can_branch():
            return apart(why, unfinished)
        if left := [other for other in unfinished if not other.final]:
            way_on = f"Resume goal {left[0].id}, or clear it to go on from its files"
            return Waiting(f"waits because {why}, {_NO_GIT}. {way_on}", needs_user=True)
    return None


def _unfinished(goals: Sequence[Goal]) -> list[Goal]:
    """The goals that have left changes behind since the last one completed there, newest first."""
    completed = max((goal.changed for goal in goals if goal.status is Status.COMPLETED), default=0)
    stopped = (goal for goal in goals if goal.ended and goal.changed > completed)
    changed = (goal for goal in stopped if goal.files.base and goal.files.latest != goal.files.base)
    return sorted(changed, key=lambda goal: -goal.changed)
