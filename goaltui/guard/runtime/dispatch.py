"""Carries out the effects that wait in the outbox."""

import asyncio

from goaltui.guard.engine import effects
from goaltui.guard.engine.events import AssessmentFailed, ClaimFailed
from goaltui.guard.runtime import (
    assessor,
    checkpointer,
    checks,
    completion,
    notifier,
    side_calls,
    terms,
    worktrees,
)
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, SessionGoneError
from goaltui.guard.store.database import StoreError
from goaltui.guard.store.outbox import Pending
from goaltui.guard.workspace.snapshots import SnapshotError
from goaltui.text import one_line

PAUSES_SECONDS = (0.5, 3)
_RUNS_COMMANDS = effects.ClaimEffect | effects.TakeBaseline | effects.Assess


class Dispatcher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._under_way: dict[int, asyncio.Task[None]] = {}  # By their id in the outbox.

    def drain(self) -> None:
        """Start each effect in order. None waits for another, since a check may take half an hour."""
        context = self._context
        for pending in context.store.outbox.pending(context.host.identity):
            if pending.id not in self._under_way:
                self._under_way[pending.id] = context.spawn(self._see_through(pending))
            elif self._under_way[pending.id].done():  # The store failed to remove it.
                self._finish(pending)
            elif isinstance(pending.effect, _RUNS_COMMANDS) and self._is_outdated(pending):
                self._under_way[pending.id].cancel()  # Nobody waits for its checks any more.
                self._finish(pending)

    async def _see_through(self, pending: Pending) -> None:
        try:
            await self._keep_trying(pending)
        except StoreError:  # The effect stays in the outbox, for a later pass.
            await asyncio.sleep(PAUSES_SECONDS[-1])
            del self._under_way[pending.id]
            raise
        self._finish(pending)

    def _finish(self, pending: Pending) -> None:
        # If the removal fails, the effect stays marked, so it isn't repeated while the store is broken.
        self._context.store.outbox.remove(pending)
        del self._under_way[pending.id]

    async def _keep_trying(self, pending: Pending) -> None:
        context, pauses = self._context, list(PAUSES_SECONDS)
        while not self._is_outdated(pending):
            try:
                return await self._carry_out(pending)
            except StoreError:
                raise
            except SessionGoneError:
                return None
            except Exception as error:
                if isinstance(error, HostError) and pauses:
                    await asyncio.sleep(pauses.pop(0))
                    continue
                # The goal's deadline makes up for other effects, such as a wake that never arrived.
                context.report(error, goal := context.control.goal(pending.goal))
                if isinstance(error, SnapshotError) and goal.active:
                    # If this fails too, it is a breakdown, after which the goal goes on by itself.
                    await checkpointer.fingerprint(context, goal)
                if isinstance(pending.effect, effects.ClaimEffect):
                    cause = f"the claim could not be decided: {one_line(str(error))}"
                    context.apply(pending.goal, ClaimFailed(pending.effect.claim, cause))
                elif isinstance(pending.effect, effects.Assess | effects.Revert):
                    context.apply(pending.goal, AssessmentFailed(pending.effect.number, one_line(str(error))))
                return None
        return None

    def _is_outdated(self, pending: Pending) -> bool:
        goal = self._context.store.goals.get(pending.goal)
        return not goal or effects.is_outdated(pending.effect, goal)

    async def _carry_out(self, pending: Pending) -> None:
        context, effect = self._context, pending.effect
        goal = context.control.goal(pending.goal)
        match effect:
            case effects.RunGates() | effects.AskReviewer() | effects.ConfirmFiles():
                await completion.carry_out(context, goal, effect)
            case effects.TakeBaseline():
                await checks.take_baseline(context, goal, effect.number)
            case effects.RunChecks():
                await checks.recheck(context, goal)
            case effects.Assess():
                await assessor.assess(context, goal, effect.number)
            case effects.Revert():
                await assessor.revert(context, goal)
            case effects.JudgePlateau():
                await side_calls.judge_plateau(context, goal, effect.number)
            case effects.EndShells():
                for shell in effect.shells:
                    await context.host.end_shell(goal, shell)
            case effects.CommitWork():
                await worktrees.commit_work(context, goal)
            case effects.Judge():
                await side_calls.judge(context, goal, effect.round)
            case effects.AdoptTerms():
                await terms.adopt(context, goal, effect.model)
            case effects.Notify():
                await notifier.notify(goal, effect, context.options(goal))
            case _:
                await context.host.carry_out(goal, effect)
