"""The guard's own runs of a goal's checks."""

import time
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from goaltui.guard.files.snapshots import Snapshots
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import CheckRun
from goaltui.guard.options import Options
from goaltui.guard.processes import run_shell
from goaltui.guard.proof.freshness import Freshness
from goaltui.guard.proof.ledger import bounded
from goaltui.guard.proof.wording import first_of


def commands_of(goal: Goal) -> list[str]:
    return list(dict.fromkeys([*goal.rules.checks, *goal.rules.model_checks]))


async def run_all(
    goal: Goal, snapshots: Snapshots, options: Options, freshness: Freshness, earlier: Sequence[CheckRun]
) -> tuple[tuple[CheckRun, ...], str]:
    """Runs each check that has no fresh pass among `earlier`. Also returns the final fingerprint."""
    tree = await to_thread(snapshots.take)
    fresh = {run.command: run for run in earlier if run.passed and run.tree == tree}
    runs: list[CheckRun] = []
    for command in commands_of(goal):
        if command in fresh:
            runs.append(fresh[command])
            continue
        # A second run shows whether an old untracked file is one that the check rewrites each time.
        for last_try in (False, True):
            started, before = time.time(), tree
            finished = await run_shell(command, Path(goal.directory), timeout=options.check_timeout_sec)
            tree = await to_thread(snapshots.take)
            changed = await to_thread(freshness.watch, before, tree)
            if last_try or not changed or finished.exit != 0:
                break
            if not await to_thread(freshness.may_be_by_products, changed):
                break
        if not changed:  # What held before this run still holds.
            runs = [replace(run, tree=tree) if run.tree == before else run for run in runs]
            fresh = {
                key: replace(run, tree=tree) if run.tree == before else run for key, run in fresh.items()
            }
        output = bounded(finished.output)
        runs.append(
            CheckRun(
                command=command,
                time=started,
                seconds=finished.seconds,
                exit=finished.exit,
                problem=finished.problem,
                output=f"{output}\n[Changed during the run: {first_of(changed)}]" if changed else output,
                tree=None if changed else tree,
            )
        )
    return tuple(runs), tree
