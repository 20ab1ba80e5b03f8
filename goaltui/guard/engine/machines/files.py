"""The files: the goal's checkpoints, and how its own work left the working folder."""

from collections.abc import Mapping
from dataclasses import replace

from goaltui.guard.engine.events import FilesSeen
from goaltui.guard.engine.machines import progress
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Checkpoint, CheckpointKind
from goaltui.guard.model.proof import Accepted

_NOT_THIS_TURNS = (CheckpointKind.AFTER_TURN, CheckpointKind.IDLE, CheckpointKind.REVERT, CheckpointKind.UNDO)


def needed_at_turn_end(goal: Goal) -> bool:
    """Whether the end of this turn depends on the files. If not, the wake needn't wait for a fingerprint."""
    undecided = goal.active and (not goal.progress.made or bool(goal.jobs.checked_in))
    return bool(goal.turn) and bool(goal.label or undecided or goal.rules.measure or goal.checks)


def set_base(step: Step, tree: str, protected: Mapping[str, str]) -> None:
    """Record the starting point, unless the goal has inherited one."""
    if not (files := step.goal.files).base:
        step.set(
            files=replace(files, base=files.earlier_base or tree, earlier_base=None, protected=protected)
        )
    if not step.goal.files.checkpoints:
        _add_checkpoint(step, step.goal.files.base or tree, "start", CheckpointKind.START)


def set_protected(step: Step, protected: Mapping[str, str]) -> None:
    step.set(files=replace(step.goal.files, protected=protected))


def forget_base(step: Step) -> None:
    step.set(files=replace(step.goal.files, base=None, earlier_base=None))


def reopen(step: Step) -> None:
    """Have a completed goal start from the present files, unless they did not pass every gate.

    In that case it keeps its first base, so that a test that it broke or weakened can't become an original.
    """
    goal = step.before
    passed = isinstance(goal.claim, Accepted) and goal.claim.tree == goal.files.final
    is_excused = not passed or any(gate.refuses for gate in goal.proof.gates)
    is_merged = goal.worktree and not goal.own_worktree
    earlier = goal.files.base if is_excused and not is_merged else None
    step.set(files=replace(step.goal.files, base=None, earlier_base=earlier))


def seen(step: Step, event: FilesSeen) -> None:
    goal, kind = step.goal, event.kind
    if event.tree != goal.files.latest or kind is CheckpointKind.UNDO:
        in_this_turn = bool(goal.turn) and kind not in _NOT_THIS_TURNS
        progress.files_changed(step, goal.files.latest, event.tree, in_this_turn=in_this_turn)
        _add_checkpoint(step, event.tree, event.reason, kind)
    # What becomes of the files once a completed goal's last turn is over says nothing about the goal.
    closing = goal.turn and goal.turn.started <= goal.changed
    if kind is not CheckpointKind.UNDO and (closing or not goal.label or kind is CheckpointKind.REVERT):
        unseen = bool(goal.turn) and kind is not CheckpointKind.TURN_END
        step.set(files=replace(step.goal.files, final=event.tree, unseen=unseen))


def may_change(step: Step) -> None:
    """Note that the model is at work, so that the last fingerprint may be out of date."""
    step.set(files=replace(step.goal.files, unseen=True))


def turn_over(step: Step) -> None:
    """Give up the final files as unknown, if the turn ends without a look at them."""
    if step.goal.turn and step.goal.files.unseen:
        step.set(files=replace(step.goal.files, final=None, unseen=False))


def _add_checkpoint(step: Step, tree: str, reason: str, kind: CheckpointKind) -> None:
    files = step.goal.files
    checkpoint = Checkpoint(number=files.checkpoints, time=step.now, tree=tree, reason=reason, kind=kind)
    step.checkpoints.append(checkpoint)
    step.set(files=replace(files, latest=tree, checkpoints=files.checkpoints + 1))
