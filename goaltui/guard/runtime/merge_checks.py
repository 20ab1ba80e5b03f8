"""Runs a goal's checks on the files that its merge would make. It needs no guard and no host."""

import asyncio
import os
from pathlib import Path

from goaltui.guard.control import Control
from goaltui.guard.execution import shells
from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.goal import Goal
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.operations.landing import Landing, LandingError, SendBackError
from goaltui.guard.proof import selection
from goaltui.guard.proof.checker import Checker
from goaltui.guard.runtime.sandboxes import in_worktree, sandbox_of
from goaltui.guard.wording import views
from goaltui.paths import search_path
from goaltui.text import one_line, some_of

_OUTPUT_CHARS = 1200


async def check_merge(control: Control, landing: Landing) -> str:
    """Say what passed, or raise. The view is one of the worktree, which has what the goal installed."""
    goal, store = landing.goal, control.store
    execution = await asyncio.to_thread(in_worktree, goal, _execution(control, goal))
    checker = Checker(goal, store, snapshots_of(store, goal), execution, control.clock)
    if not (commands := checker.commands()):
        return "The goal has no checks to run."
    if not (objection := await checker.objection_to_merge(landing.merged, landing.present)):
        return f"Checked on the merged files: {'; '.join(map(one_line, commands))}"
    run, tests = objection
    output = (run.finished.problem or run.finished.output[-_OUTPUT_CHARS:]).strip()
    if selection.could_not_start(run):
        raise LandingError(
            f"`{one_line(run.command)}` can't start, so nothing was merged: {one_line(output)}"
        )
    named = f" ({some_of(tests)})" if run.per_test and tests else ""
    title = f"`{one_line(run.command)}` fails on the merged files{named}"
    raise SendBackError(views.section(title, output.splitlines()) or f"{title}.")


def _execution(control: Control, goal: Goal) -> Execution:
    """Run as the goal's own checks did, but with this terminal's variables."""
    options, store = control.options(goal.origin_directory), control.store
    environment = {**os.environ, "PATH": search_path(goal.origin.search_path)}
    shell = next(
        (guard.shell for guard in store.hosts.guards() if Path(guard.shell).is_file()), shells.DEFAULT
    )
    folder = store.shell_folder(goal.id) / "merge"
    sandbox = sandbox_of(goal, options, environment, folder) if goal.containment.sandbox else None
    return Execution(Path(goal.directory), environment, options.check_timeout_sec, shell, sandbox)
