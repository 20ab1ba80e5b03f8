"""Tells whether a goal's folders can be used. The guard and `goaltui doctor` both ask."""

import os
from pathlib import Path

from goaltui.disk_space import shortage
from goaltui.guard.model.goal import Goal


def folder_fault(goal: Goal, state_folder: Path) -> str:
    """Say why the goal can't work in its folder or be recorded, or return an empty string."""
    if not os.path.isdir(goal.directory):  # noqa: PTH112  `Path.is_dir` can raise.
        return f"its folder {goal.directory} has been moved or deleted"
    if not os.access(goal.workspace.root, os.R_OK | os.X_OK):
        return f"its folder {goal.workspace.root} can't be read"
    return shortage(Path(goal.workspace.root)) or shortage(state_folder)
