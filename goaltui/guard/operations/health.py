"""Tells whether a goal's folders and checkpoints can be used. The guard and `goaltui doctor` both ask."""

import os
from pathlib import Path

from goaltui.disk_space import shortage
from goaltui.guard.model.goal import Goal
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.store.store import Store


def folder_fault(goal: Goal, state_folder: Path) -> str:
    """Say why the goal can't work in its folder or be recorded, or return an empty string."""
    if not os.path.isdir(goal.directory):  # noqa: PTH112  `Path.is_dir` can raise.
        return f"its folder {goal.directory} has been moved or deleted"
    if not os.access(goal.workspace.root, os.R_OK | os.X_OK):
        return f"its folder {goal.workspace.root} can't be read"
    return shortage(Path(goal.workspace.root)) or shortage(state_folder)


def checkpoint_fault(store: Store, goal: Goal) -> str:
    """Say that the goal's first or latest checkpoint can't be read, or return an empty string."""
    objects = snapshots_of(store, goal).objects
    if all(objects.is_whole(tree) for tree in {goal.files.base, goal.files.latest} if tree):
        return ""
    return f"its checkpoints in {objects.folder} are missing or damaged"
