"""Reads a goal's checkpoints from the store."""

from pathlib import Path

from goaltui.guard.model.goal import Goal
from goaltui.guard.store.store import Store
from goaltui.guard.workspace import safety_copy
from goaltui.guard.workspace.history import History
from goaltui.guard.workspace.snapshots import SnapshotError, Snapshots
from goaltui.text import some_of


def snapshots_of(store: Store, goal: Goal) -> Snapshots:
    workspace = goal.workspace
    return Snapshots(Path(workspace.root), store.snapshot_folder, goal.rules.ignore, workspace.repository)


def history_of(store: Store, goal: Goal) -> History:
    """Read what the store has on a goal's files. The result can be used in any thread."""
    checkpoints, marks = store.checkpoints.of(goal.id), store.marks.of(goal.id)
    return History(snapshots_of(store, goal), checkpoints, marks, goal.at_work)


def too_large_notice(snapshots: Snapshots, limit: int) -> str:
    """Name the files of which a goal that starts now can have no safety copy."""
    try:
        paths = safety_copy.too_large(snapshots, limit)
    except SnapshotError:  # The goal can't start, and will say why.
        return ""
    notice = f"Too large for the safety copy: {some_of(paths)}. Commands that would destroy these are denied."
    return notice if paths else ""
