"""Drains the outbox."""

import asyncio

from goaltui.guard.engine import effects
from goaltui.guard.model.goal import Activity, Goal
from goaltui.guard.runtime import notifier, side_calls
from goaltui.guard.runtime.completion import Completion
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, SessionGoneError
from goaltui.guard.store.database import StoreError
from goaltui.guard.store.outbox import Pending

PAUSES_SECONDS = (0.5, 3)


class Dispatcher:
    def __init__(self, context: Context, completion: Completion) -> None:
        self._context = context
        self._completion = completion
        self._under_way: set[int] = set()

    def drain(self) -> None:
        """Start each effect in order. None waits for another, since a check may take half an hour."""
        context = self._context
        for pending in context.store.outbox.pending(context.host.identity):
            if pending.id not in self._under_way:
                self._under_way.add(pending.id)
                context.spawn(self._see_through(pending))

    async def _see_through(self, pending: Pending) -> None:
        context = self._context
        try:
            await self._keep_trying(pending)
        except SessionGoneError:
            pass
        except StoreError:  # It stays in the outbox.
            await asyncio.sleep(PAUSES_SECONDS[-1])
            self._under_way.remove(pending.id)
            raise
        except Exception as error:  # The goal's deadline makes up for a wake that never arrived.
            context.report(error, context.store.goals.get(pending.goal))
        # If this fails, the effect stays marked, and isn't repeated for as long as the store is broken.
        context.store.outbox.remove(pending)
        self._under_way.remove(pending.id)

    async def _keep_trying(self, pending: Pending) -> None:
        for pause in PAUSES_SECONDS:
            try:
                return await self._carry_out(pending)
            except SessionGoneError:
                raise
            except HostError:
                await asyncio.sleep(pause)
        return await self._carry_out(pending)

    async def _carry_out(self, pending: Pending) -> None:
        context, effect = self._context, pending.effect
        goal = context.control.goal(pending.goal)
        if is_outdated(effect, goal):
            return
        match effect:
            case effects.Judge():
                await side_calls.judge(context, goal, effect.round)
            case effects.RunGates():
                await self._completion.settle(goal.id, effect.claim)
            case effects.RunChecks():
                await self._completion.recheck(goal)
            case effects.Notify():
                await notifier.notify(goal, effect, context.options(goal))
            case _:
                await context.host.carry_out(goal, effect)


def is_outdated(effect: effects.Effect, goal: Goal) -> bool:
    """The user may have stepped in between the decision and its effect."""
    match effect:
        case effects.Wake():
            return effect.id != goal.wake_id
        case effects.Steer():
            return effect.session == goal.session and not goal.turn
        case effects.Interrupt():
            return goal.session in effect.sessions and not (goal.turn and goal.turn.halt)
        case effects.Judge():
            return goal.activity is not Activity.JUDGING
        case _:
            return False
