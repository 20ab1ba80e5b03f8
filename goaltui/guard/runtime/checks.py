"""Runs a goal's checks outside a claim: for the baseline, and when the user asks."""

import asyncio
from pathlib import Path

from goaltui.guard.engine import events
from goaltui.guard.engine.step import RefusedError
from goaltui.guard.model.checks import Baseline
from goaltui.guard.model.goal import Goal, Rules
from goaltui.guard.model.journal import CheckpointKind, Kind
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.proof.checker import Checker
from goaltui.guard.runtime import checkpointer, own_code
from goaltui.guard.runtime.calls import policy_for
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, Place
from goaltui.guard.shell.walk import simple_commands
from goaltui.guard.store.database import StoreError
from goaltui.guard.workspace.project import project_root
from goaltui.text import one_line


async def checker_for(context: Context, goal: Goal) -> Checker:
    """Make a checker for one round of runs."""
    snapshots, execution = snapshots_of(context.store, goal), await context.execution(goal)
    return Checker(goal, context.store, snapshots, execution, context.now)


async def vet(context: Context, place: Place, command: str, protect: tuple[str, ...]) -> None:
    """Raise unless a shell call of the model's would get this command through."""
    directory = Path(place.directory)
    options = context.control.options(place.directory)
    policy = policy_for(project_root(directory), Rules(protect=protect), options)
    shell = (await context.host.model_shell(place.directory, place.session)).program
    if refusal := (await asyncio.to_thread(policy.check_command, command, directory, shell)).refusal:
        raise RefusedError(refusal)
    await context.host.require_permission(place, "shell", simple_commands(command, shell))


async def take_baseline(context: Context, goal: Goal, number: int) -> None:
    suites, refusals = [], []
    place = Place(session=goal.session, root=goal.session, directory=goal.directory)
    for command in goal.rules.project_checks:
        try:
            if command not in context.options(goal).checks:
                await vet(context, place, command, goal.rules.protect)
            suites.append(command)
        except (RefusedError, HostError) as error:
            refusals.append(f"The guard will not run `{one_line(command)}`: {one_line(str(error), 400)}")
    try:
        checker = await checker_for(context, goal)
        if goal.own_worktree and goal.phase == 1 and await _blocks_for_other_code(context, checker, suites):
            return
        baseline, runs = await checker.take_baseline(tuple(suites))
    except StoreError:
        raise
    except Exception as error:  # The work need not wait, since a claim can make up for the baseline.
        context.report(error, goal)
        baseline, runs = Baseline(suites=tuple(suites)), ()
    context.apply(goal.id, events.BaselineTaken(number, baseline, runs, tuple(refusals)))


async def _blocks_for_other_code(context: Context, checker: Checker, suites: list[str]) -> bool:
    """Block a goal whose tests don't run its worktree's code, since they could prove nothing."""
    goal, runner = checker.goal, checker.runner.within(own_code.SECONDS)
    commands = list(dict.fromkeys([*goal.rules.all_checks, *suites]))
    verdict = await own_code.try_out(runner, checker.snapshots, checker.original, commands)
    if verdict.runs_own_code is False:
        reason = (
            f"its tests don't run its worktree's code: {verdict.cause}. Mend the environment in "
            f"{goal.workspace.root}, as the option worktreeSetup can for new worktrees, and resume"
        )
        context.block(goal.id, reason)
        return True
    shown = "its tests run" if verdict.runs_own_code else "no test showed whether it runs"
    context.log(Kind.NOTE, f"{shown} the worktree's own code", goal)
    return False


async def recheck(context: Context, goal: Goal) -> None:
    goal = await context.until(goal.id, lambda goal: not goal.measuring)
    report = await (await checker_for(context, goal)).progress(reuse=False)
    if goal.open:
        await checkpointer.record(context, goal, "checks run again", CheckpointKind.IN_TURN)
    context.apply(goal.id, events.Rechecked(report.runs))
