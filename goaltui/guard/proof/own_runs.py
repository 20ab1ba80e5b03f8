"""The guard's own runs of a goal's checks."""

import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from goaltui.guard.execution.processes import Finished
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import CheckRun
from goaltui.guard.proof.freshness import Freshness
from goaltui.guard.proof.ledger import bounded
from goaltui.guard.proof.wording import first_of
from goaltui.guard.workspace.snapshots import Snapshots

Shell = Callable[[str], Awaitable[Finished]]


def commands_of(goal: Goal) -> list[str]:
    return list(dict.fromkeys([*goal.rules.checks, *goal.rules.model_checks]))


async def run_all(
    goal: Goal, snapshots: Snapshots, shell: Shell, freshness: Freshness, earlier: Sequence[CheckRun]
) -> tuple[tuple[CheckRun, ...], str]:
    """Runs each check that has no fresh pass among `earlier`. Also returns the final fingerprint."""
    tree = await to_thread(snapshots.take)
    runs = {run.command: run for run in earlier if run.passed and run.tree == tree}
    for command in commands_of(goal):
        if command not in runs:
            before = tree
            run, tree = await _run(command, snapshots, shell, freshness, before)
            if run.tree:  # It wrote only by-products, so what held before it still holds.
                runs |= {key: replace(each, tree=tree) for key, each in runs.items() if each.tree == before}
            runs[command] = run
    return tuple(runs[command] for command in commands_of(goal)), tree


async def _run(
    command: str, snapshots: Snapshots, shell: Shell, freshness: Freshness, tree: str
) -> tuple[CheckRun, str]:
    # A second run shows whether an old untracked file is one that the check rewrites each time.
    for _ in range(2):
        started, before = time.time(), tree
        finished = await shell(command)
        tree = await to_thread(snapshots.take)
        changed = await to_thread(freshness.watch, before, tree)
        if not (changed and finished.exit == 0 and await to_thread(freshness.may_be_by_products, changed)):
            break
    note = f"\n[Changed during the run: {first_of(changed)}]" if changed else ""
    run = CheckRun(
        command=command,
        time=started,
        seconds=finished.seconds,
        exit=finished.exit,
        problem=finished.problem,
        output=bounded(finished.output) + note,
        tree=None if changed else tree,
    )
    return run, tree
