"""Builds a goal's sandbox, from its workspace, its rules and the options as they are now."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from goaltui.guard.execution.processes import Execution
from goaltui.guard.execution.sandbox import Sandbox
from goaltui.guard.execution.writable import tool_places
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.options import Options
from goaltui.guard.workspace.git import Git
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.relocation import Relocation


def sandbox_of(goal: Goal, options: Options, environment: Mapping[str, str], folder: Path) -> Sandbox:
    allowed = [Path(each) for each in goal.rules.allow_write + options.allow_write]
    for each in allowed:
        with contextlib.suppress(OSError):  # A rule needs a folder that exists.
            each.mkdir(parents=True)
    own = [Path(goal.workspace.root), *filter(None, [git_folder(goal)]), *allowed]
    # Subagents don't get the session's variables, but the host's, which are the guard's too.
    return Sandbox(folder, tuple(dict.fromkeys([*own, *tool_places(environment), *tool_places(os.environ)])))


def in_worktree(goal: Goal, execution: Execution) -> Execution:
    """Have commands and variables that name the project's folder name the goal's worktree instead."""
    move = Relocation(Path(goal.workspace.repository), Path(goal.workspace.root))
    return replace(execution, environment=move.environment(execution.environment), translations=(move.text,))


def git_folder(goal: Goal) -> Path | None:
    """Returns the folder with the repository's objects and hooks, which a linked worktree has elsewhere."""
    root = Path(goal.workspace.root)
    return _common_folder(root, goal.id) if is_repository(root) else None


@lru_cache(maxsize=64)
def _common_folder(root: Path, goal_id: str) -> Path | None:
    """Asks git once for each goal, so that a shell that rewrites `.git` opens no other folder."""
    named = Git.users(root).ask("rev-parse", "--git-common-dir")
    return (root / named).resolve() if named else None
