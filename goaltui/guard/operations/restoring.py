"""Puts a goal's files back as a checkpoint has them, and marks where that began and ended."""

from dataclasses import dataclass, replace
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.engine.events import FilesSeen, Noted
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import CheckpointKind, Kind
from goaltui.guard.model.marks import Mark, Period
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.store.store import Store
from goaltui.guard.workspace.history import History
from goaltui.guard.workspace.restore import RestorePlan
from goaltui.guard.workspace.rollback import Rollback
from goaltui.text import counted


class RestoreRefusedError(GoaltuiError):
    """A goal is at work in the same files. Nothing has changed."""


@dataclass(frozen=True)
class Restored:
    done: RestorePlan
    undo: int  # The checkpoint that holds the files as they were before.


def record_mark(control: Control, goal: Goal, mark: Mark, seen: FilesSeen | None = None) -> int:
    """Store a mark, after any checkpoint that `seen` makes. Return the last checkpoint's number."""
    with control.store.transaction():
        goal = control.apply(goal.id, seen).goal if seen else control.goal(goal.id)
        control.store.marks.add(goal.id, replace(mark, checkpoints=goal.files.checkpoints))
    return goal.files.checkpoints - 1


def preview_restore(control: Control, goal: Goal, number: int, *, whole: bool = False) -> RestorePlan:
    history, present = _look_before_restore(control.store, goal, number)
    return Rollback(history, number, present, whole=whole).plan()


def restore_checkpoint(control: Control, goal: Goal, number: int, *, whole: bool = False) -> Restored:
    """Undo a goal's changes since a checkpoint, or everybody's. If this raises, no file has changed."""
    store = control.store
    history, present = _look_before_restore(store, goal, number)
    rollback = Rollback(history, number, present, whole=whole)
    history.snapshots.keep(goal.id, rollback.undo_tree, *present.trees)
    with store.transaction():
        _refuse_while_at_work(store, goal)
        seen = FilesSeen(rollback.undo_tree, f"before restoring checkpoint {number}", CheckpointKind.UNDO)
        undo = record_mark(control, goal, present, seen)
    done = rollback.carry_out()
    try:
        after = history_of(store, goal).observe(Period.IDLE)
        history.snapshots.keep(goal.id, *after.trees)
        record_mark(control, goal, after)
        summary = f"{counted(len(done.write), 'file')} written, {len(done.delete)} deleted"
        control.apply(goal.id, Noted(Kind.NOTE, f"restored checkpoint {number}: {summary}"))
    except GoaltuiError:
        warning = "The end of the restore could not be recorded, so an undo would also take back later edits."
        done = replace(done, warnings=[warning])
    return Restored(done, undo)


def _look_before_restore(store: Store, goal: Goal, number: int) -> tuple[History, Mark]:
    history = history_of(store, store.goals.get(goal.id) or goal)
    history.checkpoint(number)
    _refuse_while_at_work(store, goal)
    return history, history.observe_for_restore(number)


def _refuse_while_at_work(store: Store, goal: Goal) -> None:
    here = Path(goal.workspace.root)
    for other in store.goals.at_work():
        there = Path(other.workspace.root)
        if not (here.is_relative_to(there) or there.is_relative_to(here)):
            continue
        if other.active:
            raise RestoreRefusedError(
                f"Goal {other.id} is active in {there}, so nothing was restored. "
                f"Run `goaltui pause {other.id}` first."
            )
        if other.turn:
            raise RestoreRefusedError(
                f"The last turn of goal {other.id} is still running in {there}, so nothing was restored. "
                "Wait for it to end, or press Esc in OpenCode."
            )
