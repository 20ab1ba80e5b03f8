"""Turns what happens in a tree of sessions into the engine's events."""

import asyncio
from dataclasses import dataclass, replace

from goaltui.guard.engine import events, progress
from goaltui.guard.engine.actions import Block
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.goal import Activity, Goal
from goaltui.guard.model.host_state import Fault, HostState
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.proof.protected import census
from goaltui.guard.runtime.checkpointer import Checkpointer
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, Place, SessionGoneError
from goaltui.guard.wording.masking import mask
from goaltui.guard.workspace.snapshots import SnapshotError

WORK_DELAY_SECONDS = 0.1  # Most shells are gone by then, and are never written to the store.


@dataclass(frozen=True)
class Clearance:
    """The answer to a host that is about to call the model."""

    refusal: str = ""
    pinned: str = ""  # To keep in front of the model.


class Loop:
    def __init__(self, context: Context, checkpoints: Checkpointer) -> None:
        self._context = context
        self._checkpoints = checkpoints
        self._work_changed: set[str] = set()

    async def tell(self, place: Place, event: events.Event) -> None:
        """Pass on an event that needs nothing more from the host."""
        context = self._context
        goal = context.goal_at(place)
        concerns_any = isinstance(event, events.UserWrote | events.SessionDeleted | events.Compacted)
        if goal and (goal.guarded or goal.open or concerns_any):
            async with context.lock_for(goal.id):
                if isinstance(event, events.UserWrote):
                    context.own(goal)
                context.apply(goal.id, event)

    async def model_calling(
        self, place: Place, reading: Spend, *, planning: bool, user_message: str = ""
    ) -> Clearance:
        """The host runs this hook ahead of its events, so the meter and a delivered message come with it."""
        context = self._context
        goal = context.goal_at(place)
        if not goal or not goal.guarded:
            return Clearance()
        async with context.lock_for(goal.id):
            context.own(goal)
            goal = await self.prepare(goal.id)
            with context.store.transaction():
                if user_message and not goal.active:
                    context.control.apply(goal.id, events.UserWrote(user_message, delivered=True))
                context.control.apply(goal.id, events.Metered(place.session, reading))
                outcome = context.control.apply(goal.id, events.ModelCalling(place.session, planning))
            context.follow_store()
        return Clearance(outcome.reply, outcome.goal.pinned if place.session == goal.session else "")

    async def compacting(self, place: Place) -> str:
        """Pin the goal's state anew. Return what was pinned so far, which belongs to the old transcript."""
        goal = self._context.goal_at(place)
        if not goal or place.session != goal.session:
            return ""
        await self.tell(place, events.Compacted())
        return goal.pinned

    async def turn_ended(
        self, place: Place, time: float, *, interrupted: bool = False, fault: Fault | None = None
    ) -> None:
        context = self._context
        goal = context.goal_at(place)
        if not goal or context.store.goals.owner(goal.id) != context.host.identity:
            return
        async with context.lock_for(goal.id):
            goal = context.control.goal(goal.id)
            if not goal.watched:
                return
            reason = f"end of turn {goal.turns + (0 if not goal.turn or goal.turn.free else 1)}"
            files_first = bool(goal.turn) and progress.needs_fingerprint(goal)
            if files_first:
                await self._checkpoints.settle(goal)
                await self._checkpoints.record(goal, reason, in_turn=True)
            survey = await self._survey(goal, thorough=False)
            fault = fault and replace(fault, message=mask(fault.message))
            after = context.apply(goal.id, events.TurnEnded(time, survey, interrupted, fault)).goal
            if goal.turn and not files_first:
                self._checkpoints.record_soon(after, reason)

    async def tick(self, goal_id: str) -> None:
        context = self._context
        async with context.lock_for(goal_id):
            goal = await self.prepare(goal_id)
            survey = await self._survey(goal, thorough=True) if goal.watched else None
            after = context.apply(goal_id, events.Tick(survey)).goal
            if goal.turn and not after.turn:
                self._checkpoints.record_soon(after, f"end of turn {after.turns}")

    async def look_again(self, place: Place) -> None:
        """The user has switched agent, which may end a hold."""
        goal = self._context.goal_at(place)
        if goal and goal.activity is Activity.HELD_FOR_PLAN:
            self._context.own(goal)
            await self.tick(goal.id)

    async def prepare(self, goal_id: str) -> Goal:
        """Measure the starting point of a goal that has yet to have one. Call it in the goal's lane."""
        context, host = self._context, self._context.host
        goal = context.control.goal(goal_id)
        if goal.prepared or not goal.active:
            return goal
        try:
            tree = await self._checkpoints.take(goal)
            protected = await asyncio.to_thread(census, snapshots_of(context.store, goal), goal.rules.protect)
            session = goal.session or await host.open_session(goal)
            meters = await host.meters(goal, session) if goal.session else {session: Spend()}
        except HostError as error:
            self._query_failed(goal, error)
            return context.control.goal(goal_id)
        except SnapshotError as error:  # No claim could pass, and nothing could be undone.
            reason = f"the goal can't start: {error}"
            return context.apply(goal_id, Block(reason, actor=Actor.GUARD)).goal
        return context.apply(goal_id, events.Prepared(session, meters, tree, protected)).goal

    async def _survey(self, goal: Goal, *, thorough: bool) -> HostState | None:
        try:
            return (
                await self._context.host.survey(goal, thorough=thorough)
                if goal.prepared or goal.turn
                else None
            )
        except HostError as error:
            self._query_failed(goal, error)
            return None

    def _query_failed(self, goal: Goal, error: HostError) -> None:
        if isinstance(error, SessionGoneError):
            self._context.apply(goal.id, events.SessionDeleted())
        elif goal.activity is not Activity.SKIPPING:
            self._context.log(Kind.PROBLEM, str(error), goal)

    def work_changed(self, place: Place) -> None:
        """A shell or subagent has started or ended, which the dashboard and the next guard need to know."""
        goal = self._context.store.goals.current(place.root)
        if goal and goal.work:  # At once: after a crash, nothing may tell that it has ended.
            self._store_work(goal)
        elif goal and goal.id not in self._work_changed:
            self._work_changed.add(goal.id)
            self._context.spawn(self._store_work_soon(goal))

    async def _store_work_soon(self, goal: Goal) -> None:
        await asyncio.sleep(WORK_DELAY_SECONDS)
        self._work_changed.discard(goal.id)
        self._store_work(goal)

    def _store_work(self, goal: Goal) -> None:
        self._context.apply(goal.id, events.WorkSeen(self._context.host.in_flight(goal)))
