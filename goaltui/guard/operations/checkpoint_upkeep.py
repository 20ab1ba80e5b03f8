"""Keeping the checkpoint store in order: repairing it, bounding its size, and pruning old goals."""

from collections.abc import Sequence
from dataclasses import dataclass

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Checkpoint, CheckpointKind
from goaltui.guard.model.proof import Accepted
from goaltui.guard.operations.checkpoint_history import history_of, snapshots_of
from goaltui.guard.operations.worktree_removal import Removal
from goaltui.guard.store.store import Store

_THIN_TO = 0.7  # Of the limit, so that the next checkpoint doesn't call for another rewrite of the store.
_GRACE_SECONDS = 600  # While space is short, this is how long a fingerprint that nobody pinned stays.


@dataclass(frozen=True)
class Losses:
    checkpoints: list[int]
    has_lost_base: bool
    has_lost_marks: bool  # With them go the safety copy, and the knowledge of whose changes are whose.


def repair(store: Store, goal: Goal, safety_limit: int) -> Losses:
    """Get back what the store has lost of a goal's trees, and drop the records of those that are gone."""
    history = history_of(store, goal)
    if not (missing := _needed(store, goal) - history.snapshots.kept(goal.id)):
        return Losses([], False, False)
    history.observe(safety_limit=safety_limit)  # This stores again whatever has not changed since.
    lost = {tree for tree in missing if not history.snapshots.recover(goal.id, tree)}
    numbers = [each.number for each in history.checkpoints if each.tree in lost]
    has_lost_marks = any(mark.trees & lost for mark in history.recorded)
    with store.transaction():
        store.checkpoints.remove(goal.id, numbers)
        if has_lost_marks:
            store.marks.remove(goal.id)
    return Losses(numbers, goal.files.base in lost, has_lost_marks)


def thin_out(store: Store, goal: Goal, limit: int) -> int:
    """Drop every other middle checkpoint of the project's goals until they fit. Return how many went."""
    snapshots = snapshots_of(store, goal)
    goals = _sharing(store.goals.all(), goal)
    _pin_what_is_needed(store, goals)
    dropped = 0
    while True:
        # This may be enough, as after `git gc` has left us alone with a pack that we shared.
        snapshots.collect(_GRACE_SECONDS)
        if snapshots.size <= limit * _THIN_TO:
            return dropped
        before = dropped
        for each in goals:
            with store.transaction():
                checkpoints = _middle(store, each)[::2]
                store.checkpoints.remove(each.id, [checkpoint.number for checkpoint in checkpoints])
                unneeded = {checkpoint.tree for checkpoint in checkpoints} - _needed(store, each)
            snapshots.release(each.id, unneeded)
            dropped += len(checkpoints)
        if dropped == before:
            return dropped


def prunable(store: Store, ended_before: float) -> list[Goal]:
    """List the goals that ended, and were last restored, before that time."""

    def last_used(goal: Goal) -> float:
        undos = (each.time for each in store.checkpoints.of(goal.id) if each.kind is CheckpointKind.UNDO)
        return max(goal.changed, *undos, 0)

    # A goal with a deadline still has a turn running.
    ended = (goal for goal in store.goals.all() if goal.ended and goal.deadline is None)
    return [goal for goal in ended if last_used(goal) < ended_before]


def spared(store: Store, ended_before: float) -> dict[str, list[str]]:
    """Say what only its worktree holds, for each goal that is too old and must stay for that."""
    goals = prunable(store, ended_before)
    found = {goal.id: Removal.of(store, goal, goal.worktree).obstacles() for goal in goals if goal.worktree}
    return {goal_id: obstacles for goal_id, obstacles in found.items() if obstacles}


def prune(store: Store, ended_before: float) -> list[Goal]:
    """Remove ended goals with their records and worktrees, and free the snapshots that no other holds."""
    old = prunable(store, ended_before)
    freed = {
        goal.id for goal in old if not (goal.worktree and Removal.of(store, goal, goal.worktree).carry_out())
    }
    with store.transaction():
        gone = [goal for goal in prunable(store, ended_before) if goal.id in freed]
        for goal in gone:
            store.remove(goal.id)
    remaining = store.goals.all()
    for example in {goal.workspace.repository: goal for goal in gone}.values():
        snapshots = snapshots_of(store, example)
        if not snapshots.objects.folder.exists():
            continue
        neighbours = _sharing(remaining, example)
        _pin_what_is_needed(store, neighbours)
        for goal in _sharing(gone, example):
            snapshots.forget(goal.id)
        if neighbours:
            snapshots.collect()  # They may hold recent fingerprints that are no checkpoints.
        else:
            snapshots.collect(grace_seconds=0)
    return gone


def _sharing(goals: Sequence[Goal], goal: Goal) -> list[Goal]:
    return [each for each in goals if each.workspace.repository == goal.workspace.repository]


def _pin_what_is_needed(store: Store, goals: Sequence[Goal]) -> None:
    """Pin the trees that a goal has inherited, or whose pins were lost, before a collection takes them."""
    for goal in goals:
        snapshots = snapshots_of(store, goal)
        for tree in _needed(store, goal) - snapshots.kept(goal.id):
            snapshots.recover(goal.id, tree)


def _needed(store: Store, goal: Goal) -> set[str]:
    return _essential(store, goal).union(each.tree for each in store.checkpoints.of(goal.id))


def _essential(store: Store, goal: Goal) -> set[str]:
    accepted = goal.claim.tree if isinstance(goal.claim, Accepted) else None
    files, baseline = goal.files, goal.baseline_tree
    best = goal.results.score.tree if goal.results.score else None
    trees = {tree for tree in (files.base, files.latest, files.final, baseline, accepted, best) if tree}
    return trees.union(*(mark.trees for mark in store.marks.of(goal.id)))


def _middle(store: Store, goal: Goal) -> list[Checkpoint]:
    """List the checkpoints that may go. The first, the last of the goal's own and the undo points may not."""
    essential = _essential(store, goal)
    own = [each for each in store.checkpoints.of(goal.id) if each.kind is not CheckpointKind.UNDO]
    return [each for each in own[1:-1] if each.tree not in essential]
