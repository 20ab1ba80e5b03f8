"""What a goal has changed so far, and what has changed since it finished. Both block on git."""

from goaltui.guard.model.goal import Goal
from goaltui.guard.workspace.git import SnapshotError
from goaltui.guard.workspace.history import History
from goaltui.guard.workspace.snapshots import Change


def so_far(history: History) -> list[Change]:
    """Lists the goal's own changes, the largest first. While it works, they reach up to the present."""
    now = history.snapshots.take(quick=True) if history.is_working else None
    changes = history.snapshots.changes(*history.own_changes(now))
    return sorted(changes, key=lambda change: -change.added - change.removed)


def since_it_finished(history: History, goal: Goal) -> list[str]:
    """Lists the files that no longer are as a completed goal left them, so that its proof is out of date."""
    if not goal.label or goal.at_work or not goal.files.final:
        return []
    try:
        return [
            change.path for change in history.snapshots.changes(goal.files.final, history.snapshots.take())
        ]
    except SnapshotError:  # Its folder or its checkpoints are gone, so there is nothing to compare.
        return []
