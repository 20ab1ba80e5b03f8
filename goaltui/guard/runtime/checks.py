"""Runs a goal's checks outside a claim: for the baseline, and when the user asks."""

import asyncio
from pathlib import Path

from goaltui.guard.engine import events
from goaltui.guard.engine.actions import Block
from goaltui.guard.engine.step import RefusedError
from goaltui.guard.model.checks import Baseline
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, CheckpointKind, Kind
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.proof.checker import Checker
from goaltui.guard.runtime import own_code
from goaltui.guard.runtime.calls import policy_for
from goaltui.guard.runtime.checkpointer import Checkpointer
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, Place
from goaltui.guard.shell.walk import simple_commands
from goaltui.guard.store.database import StoreError
from goaltui.guard.workspace.project import project_root
from goaltui.text import one_line


class Checks:
    def __init__(self, context: Context, checkpoints: Checkpointer) -> None:
        self._context = context
        self._checkpoints = checkpoints

    async def checker(self, goal: Goal) -> Checker:
        """Make a checker for one round of runs."""
        context = self._context
        snapshots, execution = snapshots_of(context.store, goal), await context.execution(goal)
        return Checker(goal, context.store, snapshots, execution, context.now)

    async def vet(self, place: Place, command: str, protect: tuple[str, ...]) -> None:
        """Raise unless a shell call of the model's would get this command through."""
        context, directory = self._context, Path(place.directory)
        options = context.control.options(place.directory)
        policy = policy_for(str(project_root(directory)), options.allow_write, protect, options.allow)
        shell = (await context.host.model_shell(place.directory, place.session)).program
        if refusal := (await asyncio.to_thread(policy.check_command, command, directory, shell)).refusal:
            raise RefusedError(refusal)
        await context.host.require_permission(place, "shell", simple_commands(command, shell))

    async def take_baseline(self, goal: Goal, number: int) -> None:
        context, suites, refusals = self._context, [], []
        place = Place(session=goal.session, root=goal.session, directory=goal.directory)
        for command in goal.rules.project_checks:
            try:
                if command not in context.options(goal).checks:
                    await self.vet(place, command, goal.rules.protect)
                suites.append(command)
            except (RefusedError, HostError) as error:
                refusals.append(f"The guard will not run `{one_line(command)}`: {one_line(str(error), 400)}")
        try:
            checker = await self.checker(goal)
            if goal.own_worktree and goal.phase == 1 and await self._blocks_for_other_code(checker, suites):
                return
            baseline, runs = await checker.take_baseline(tuple(suites))
        except StoreError:
            raise
        except Exception as error:  # The work need not wait, since a claim can make up for the baseline.
            context.report(error, goal)
            baseline, runs = Baseline(suites=tuple(suites)), ()
        context.apply(goal.id, events.BaselineTaken(number, baseline, runs, tuple(refusals)))

    async def _blocks_for_other_code(self, checker: Checker, suites: list[str]) -> bool:
        """Block a goal whose tests don't run its worktree's code, since they could prove nothing."""
        context, goal, runner = self._context, checker.goal, checker.runner.within(own_code.SECONDS)
        commands = list(dict.fromkeys([*goal.rules.all_checks, *suites]))
        verdict = await own_code.try_out(runner, checker.snapshots, checker.original, commands)
        if verdict.runs_own_code is False:
            reason = (
                f"its tests don't run its worktree's code: {verdict.cause}. Mend the environment in "
                f"{goal.workspace.root}, as the option worktreeSetup can for new worktrees, and resume"
            )
            context.apply(goal.id, Block(reason, actor=Actor.GUARD))
            return True
        shown = "its tests run" if verdict.runs_own_code else "no test showed whether it runs"
        context.log(Kind.NOTE, f"{shown} the worktree's own code", goal)
        return False

    async def recheck(self, goal: Goal) -> None:
        goal = await self._context.until(goal.id, lambda goal: not goal.measuring)
        report = await (await self.checker(goal)).progress(reuse=False)
        if goal.open:
            await self._checkpoints.record(goal, "checks run again", CheckpointKind.IN_TURN)
        self._context.apply(goal.id, events.Rechecked(report.runs))
