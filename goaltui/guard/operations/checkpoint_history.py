"""A goal's checkpoints: looking at them, going back to one, and letting them go."""

from collections.abc import Sequence
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.engine.events import FilesSeen, Noted
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Checkpoint, CheckpointKind, Kind
from goaltui.guard.store.store import Store
from goaltui.guard.workspace import restore
from goaltui.guard.workspace.restore import RestorePlan
from goaltui.guard.workspace.snapshots import Snapshots
from goaltui.text import counted


class HistoryError(GoaltuiError):
    """Nothing has changed."""


def snapshots_of(store: Store, goal: Goal) -> Snapshots:
    workspace = goal.workspace
    return Snapshots(Path(workspace.root), store.snapshot_folder, goal.rules.ignore, workspace.checkpoint_key)


def checkpoint(store: Store, goal: Goal, number: int) -> Checkpoint:
    known = store.checkpoints.of(goal.id)
    if found := next((each for each in known if each.number == number), None):
        return found
    have = f"Its last is {known[-1].number}." if known else "It has none."
    raise HistoryError(f"Goal {goal.id} has no checkpoint {number}. {have}")


def own_checkpoints(store: Store, goal: Goal) -> list[Checkpoint]:
    """List the checkpoints without the undo points, which may hold the work of others."""
    return [each for each in store.checkpoints.of(goal.id) if each.kind is not CheckpointKind.UNDO]


def preview_restore(control: Control, goal: Goal, number: int) -> RestorePlan:
    tree = checkpoint(control.store, goal, number).tree
    _refuse_while_at_work(control.store, goal)
    return restore.preview(snapshots_of(control.store, goal), tree)


def restore_checkpoint(control: Control, goal: Goal, number: int) -> RestorePlan:
    """Restore a checkpoint, after recording the present files as one that `undo_number` names."""
    store = control.store
    target = checkpoint(store, goal, number).tree
    snapshots = snapshots_of(store, goal)

    def remember(present: str) -> None:
        snapshots.keep(goal.id, present)
        with store.transaction():
            _refuse_while_at_work(store, goal)
            control.apply(
                goal.id, FilesSeen(present, f"before restoring checkpoint {number}", CheckpointKind.UNDO)
            )

    _refuse_while_at_work(store, goal)
    done = restore.restore(snapshots, target, remember)
    summary = f"{counted(len(done.write), 'file')} written, {len(done.delete)} deleted"
    control.apply(goal.id, Noted(Kind.NOTE, f"restored checkpoint {number}: {summary}"))
    return done


def undo_number(store: Store, goal: Goal) -> int:
    """Straight after a restore, the checkpoint that holds the files as they were before it."""
    return store.checkpoints.of(goal.id)[-1].number


def prunable(store: Store, ended_before: float) -> list[Goal]:
    """List the goals that ended before that time. One with a deadline still has a turn running."""
    ended = (goal for goal in store.goals.all() if goal.ended and goal.deadline is None)
    return [goal for goal in ended if goal.changed < ended_before]


def prune(store: Store, ended_before: float) -> list[Goal]:
    """Remove ended goals with their records, and free the snapshots that no other goal holds."""
    with store.transaction():
        gone = prunable(store, ended_before)
        for goal in gone:
            store.remove(goal.id)
    remaining = store.goals.all()
    for key in {goal.workspace.checkpoint_key for goal in gone}:
        _free(store, [goal for goal in gone if goal.workspace.checkpoint_key == key], remaining)
    return gone


def _free(store: Store, gone: Sequence[Goal], remaining: Sequence[Goal]) -> None:
    snapshots = snapshots_of(store, gone[0])
    if not snapshots.objects.folder.exists():
        return
    neighbours = [
        goal for goal in remaining if goal.workspace.checkpoint_key == gone[0].workspace.checkpoint_key
    ]
    starts = {goal.files.base for goal in gone}
    for goal in neighbours:
        if (
            goal.files.base and goal.files.base in starts
        ):  # What the model opens inherits its first checkpoint.
            snapshots.keep(goal.id, goal.files.base)
    for goal in gone:
        snapshots.forget(goal.id)
    if neighbours:
        snapshots.collect()  # They may hold recent fingerprints that are no checkpoints.
    else:
        snapshots.collect(grace_seconds=0)


def _refuse_while_at_work(store: Store, goal: Goal) -> None:
    here = Path(goal.workspace.root)
    for other in store.goals.at_work():
        there = Path(other.workspace.root)
        if not (here.is_relative_to(there) or there.is_relative_to(here)):
            continue
        if other.active:
            raise HistoryError(
                f"Goal {other.id} is active in {other.workspace.root}, so nothing was restored. "
                f"Run `goaltui pause {other.id}` first."
            )
        if other.turn:
            raise HistoryError(
                f"The last turn of goal {other.id} is still running in {there}, so nothing was "
                "restored. Wait for it to end, or press Esc in OpenCode."
            )
