"""Watches what a goal's safety rests on: the store, the checkpoints and the project's folder."""

import asyncio
import contextlib
import math
from collections.abc import Callable

from goaltui.disk_space import shortage
from goaltui.guard.engine.effects import Notify
from goaltui.guard.engine.events import BrokeDown, Repaired, StoreRepaired
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.marks import Period
from goaltui.guard.operations.health import folder_fault
from goaltui.guard.runtime import checkpointer, notifier
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import Place
from goaltui.guard.store.database import StoreError
from goaltui.guard.wording import views

RETRY_SECONDS = 2
QUIET_SECONDS = 15 * 60  # A store that keeps failing and recovering is reported no more often than this.


def check_folders(context: Context, goal: Goal) -> Goal:
    """Stop an active goal's work if its folders can't be used. This is cheap enough for every step."""
    if goal.active and not goal.breakdown and (cause := _fault(context, goal)):
        return context.apply(goal.id, BrokeDown(cause)).goal
    return goal


async def try_again(context: Context, goal: Goal) -> bool:
    """End a goal's breakdown if its folders can be used and a checkpoint can be taken. Tell if so."""
    if cause := _fault(context, goal):
        context.apply(goal.id, BrokeDown(cause))
        return False
    is_marked = context.store.marks.period(goal.id) is Period.WORKING
    if goal.prepared and not (is_marked and await checkpointer.fingerprint(context, goal)):
        return False
    context.apply(goal.id, Repaired())
    return True


def _fault(context: Context, goal: Goal) -> str:
    # A goal that has yet to start may still be given its folder, as a worktree.
    return folder_fault(goal, context.store.folder) if goal.prepared else shortage(context.store.folder)


class StoreRepair:
    """Sees the guard through a failure of the store.

    From the first failure on, the store refuses every use. So each hook of a guarded session fails, which
    stops the model, and events wait in `Context.once_store_works`.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._told_at: dict[str, float] = {}  # By goal.

    async def run(self, failure: StoreError, meanwhile: Callable[[], object]) -> None:
        """Tell the user, and return once the store works again."""
        context, since = self._context, self._context.now()
        if context.store.database.is_misplaced() and not context.guarded:
            raise failure  # No goal is at stake. The bridge starts a new guard, and that makes a new store.
        goals = context.own_goals()
        untold = {goal.id: goal for goal in goals if goal.active}
        while context.store.database.failure:
            for goal in list(untold.values()):
                if context.now() - self._told_at.get(goal.id, -math.inf) >= QUIET_SECONDS:
                    self._tell(untold.pop(goal.id), failure.cause)
            meanwhile()
            await asyncio.sleep(RETRY_SECONDS)
            if not shortage(context.store.folder):
                with contextlib.suppress(StoreError):
                    self._repair(goals, StoreRepaired(failure.cause, since))
        context.store_repaired()

    def _tell(self, goal: Goal, cause: str) -> None:
        context, text = self._context, views.breakdown(cause)
        self._told_at[goal.id] = context.now()
        place = Place(session=goal.session, root=goal.session, directory=goal.directory)
        context.spawn(notifier.notify(goal, Notify("needs_you", text), context.options(goal)), goal)
        context.spawn(context.host.show(place, text), goal)

    def _repair(self, goals: list[Goal], event: StoreRepaired) -> None:
        context, store = self._context, self._context.store
        store.database.repair()
        with store.transaction():
            for goal in goals:
                if not store.goals.get(goal.id):  # The store is a new one, and the goal's caps must hold.
                    store.goals.save(goal)
                    store.goals.set_owner(goal.id, context.host.identity)
                context.control.apply(goal.id, event)
