"""Turns what happens in a tree of sessions into the engine's events."""

import asyncio
from dataclasses import dataclass, replace

from goaltui.guard.engine import events
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Fault, HostState
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.marks import Period
from goaltui.guard.model.states import Deciding, Hold
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.proof.gates.protected import census
from goaltui.guard.runtime import checkpointer, safeguards, terms, worktrees
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, Place, SessionGoneError
from goaltui.guard.runtime.periods import Periods
from goaltui.guard.workspace.snapshots import SnapshotError

WORK_DELAY_SECONDS = 0.1  # Most shells are gone by then, and are never written to the store.


@dataclass(frozen=True)
class Clearance:
    """The answer to a host that is about to call the model."""

    refusal: str = ""
    pinned: str = ""  # To keep in front of the model.
    since: tuple[str, ...] = ()  # The model is sent nothing before the last message that has one of these.


def _clearance(goal: Goal, refusal: str = "") -> Clearance:
    return Clearance(refusal, goal.conversation.pinned, goal.conversation.fresh_markers)


class Loop:
    def __init__(self, context: Context, periods: Periods) -> None:
        self._context = context
        self._periods = periods
        self._work_changed: set[str] = set()
        self._priced: set[tuple[str, str]] = set()  # Each a directory and a model.

    async def tell(self, place: Place, event: events.Event) -> None:
        """Pass on an event that needs nothing more from the host."""
        context = self._context
        goal = context.goal_at(place)
        concerns_any = isinstance(event, events.UserWrote | events.SessionDeleted | events.Compacted)
        if goal and (goal.guarded or goal.open or concerns_any):
            async with context.lock_for(goal.id):
                if isinstance(event, events.UserWrote):
                    context.own(goal)
                if isinstance(event, events.UserWrote | events.SessionDeleted):
                    await self.before_letting_go(goal.id)
                context.apply(goal.id, event)

    async def before_letting_go(self, goal_id: str) -> None:
        """Take a last look at a completed goal's files, before the guard stops following its turn."""
        if (goal := self._context.control.goal(goal_id)).label:
            await checkpointer.record_turn_end(self._context, goal)

    async def model_calling(
        self, place: Place, reading: Spend, *, planning: bool, model: str, user_message: str = ""
    ) -> Clearance:
        """Clear a model call. Events lag behind this hook, so it brings the meter and any message."""
        context = self._context
        goal = context.goal_at(place)
        if not goal or not goal.guarded:
            return Clearance()
        async with context.lock_for(goal.id):
            context.own(goal)
            goal = await self.prepare(goal.id)
            priced = await self._is_priced(goal, model)
            if user_message:
                await self.before_letting_go(goal.id)
            with context.store.transaction() if user_message else context.store.bookkeeping():
                if user_message and not goal.active:
                    context.control.apply(goal.id, events.UserWrote(user_message, delivered=True))
                context.control.apply(goal.id, events.Metered(place.session, reading))
                outcome = context.control.apply(
                    goal.id, events.ModelCalling(place.session, planning, model, priced)
                )
            context.follow_store()
        if place.session != goal.session:
            return Clearance(outcome.reply)
        if goal.rules.measure and not context.host.in_flight(goal):
            context.quiet_times(goal).begin()
        return _clearance(outcome.goal, outcome.reply)

    async def _is_priced(self, goal: Goal, model: str) -> bool:
        """Whether a cost cap counts the model. The host is asked only while the answer matters."""
        told = model in goal.models.unpriced and not goal.caps.only_cost
        if goal.caps.cost is None or told or (goal.directory, model) in self._priced:
            return True
        if model in (await self._context.host.catalog(goal.directory, goal.session)).unpriced:
            return False
        self._priced.add((goal.directory, model))
        return True

    async def compacting(self, place: Place) -> Clearance:
        """Pin the goal's state anew. Return what applied so far, which belongs to the old transcript."""
        goal = self._context.goal_at(place)
        if not goal or place.session != goal.session:
            return Clearance()
        await self.tell(place, events.Compacted())
        return _clearance(goal)

    async def turn_ended(
        self, place: Place, time: float, *, interrupted: bool = False, fault: Fault | None = None
    ) -> None:
        context = self._context
        goal = context.goal_at(place)
        if not goal or context.store.goals.owner(goal.id) != context.host.identity:
            return
        async with context.lock_for(goal.id):
            goal = safeguards.check_folders(context, context.control.goal(goal.id))
            if not goal.watched:
                return
            recorded = await checkpointer.record_turn_end(context, goal)
            host = await self._survey(goal, thorough=False)
            after = context.apply(goal.id, events.TurnEnded(time, host, interrupted, fault)).goal
            if goal.turn and not recorded:
                checkpointer.record_soon(context, after, checkpointer.turn_name(goal))

    async def tick(self, goal_id: str) -> None:
        context = self._context
        async with context.lock_for(goal_id):
            goal = await self.prepare(goal_id)
            if goal.breakdown and await safeguards.try_again(context, goal):
                goal = await self.prepare(goal_id)
            # The turn may be over without an event having said so.
            looks_over = goal.turn and goal.turn.looks_over
            recorded = looks_over and await checkpointer.record_turn_end(context, goal)
            host = await self._survey(goal, thorough=True) if goal.watched else None
            after = context.apply(goal_id, events.Tick(host)).goal
            if goal.turn and not after.turn and not recorded:
                checkpointer.record_soon(context, after, checkpointer.turn_name(goal))

    async def look_again(self, place: Place) -> None:
        """Look at a held goal after the user has switched agent."""
        goal = self._context.goal_at(place)
        if goal and goal.loop.holds_for(Hold.PLAN):
            self._context.own(goal)
            await self.tick(goal.id)

    async def prepare(self, goal_id: str) -> Goal:
        """Record what must be known before a goal works, or works again. Call it under the goal's lock."""
        await self._await_earlier_goals(self._context.control.goal(goal_id))
        safeguards.check_folders(self._context, self._context.control.goal(goal_id))
        goal = await self._measure_start(goal_id)
        try:
            if goal.prepared:
                await self._periods.begin(goal)
        except SnapshotError as error:
            self._context.apply(goal_id, events.BrokeDown(f"no checkpoint can be taken: {error}"))
        return self._context.control.goal(goal_id)

    async def _await_earlier_goals(self, goal: Goal) -> None:
        """Let a goal that has stopped in the same folder put its best files back before this one works."""
        context = self._context
        if goal.active and context.store.marks.period(goal.id) is not Period.WORKING:
            for other in context.store.goals.at_work():
                if other.working_folder == goal.working_folder:
                    await context.until(other.id, lambda other: other.active or not other.results.state)

    async def _measure_start(self, goal_id: str) -> Goal:
        """Measure the starting point of a goal that has yet to have one."""
        context, host = self._context, self._context.host
        goal = context.control.goal(goal_id)
        if goal.prepared or goal.breakdown or not goal.active:
            return goal
        await context.containment(goal)
        try:
            if goal.own_worktree and not (goal := await worktrees.make_ready(context, goal)).active:
                return goal
            catch_up = goal.worktree and goal.worktree.catch_up
            tree = catch_up.base if catch_up else await checkpointer.take(context, goal)
            protected = await asyncio.to_thread(census, snapshots_of(context.store, goal), goal.rules.protect)
            session = goal.session or await host.open_session(goal)
            meters = await host.meters(goal, session) if goal.session else {session: Spend()}
            refusal = await terms.refusal(context, goal, session)
            await host.switch(
                goal, session, model=goal.rules.model, agent="" if refusal else goal.rules.agent
            )
        except HostError as error:
            self._query_failed(goal, error)
            return context.control.goal(goal_id)
        except SnapshotError as error:  # No claim could pass, and nothing could be undone.
            return context.block(goal_id, f"the goal can't start: {error}")
        goal = context.apply(goal_id, events.Prepared(session, meters, tree, protected)).goal
        return context.block(goal_id, f"the goal can't start: {refusal}") if refusal and goal.active else goal

    async def _survey(self, goal: Goal, *, thorough: bool) -> HostState | None:
        if not (goal.turn or (goal.prepared and not goal.breakdown)):
            return None
        host = self._context.host
        try:
            state = await host.survey(goal, thorough=thorough)
            if isinstance(goal.loop.state, Deciding):  # It has just been started or resumed, from wherever.
                state = replace(state, rival=await host.has_rival_goal(goal.session, goal.directory))
            return state
        except HostError as error:
            self._query_failed(goal, error)
            return None

    def _query_failed(self, goal: Goal, error: HostError) -> None:
        if isinstance(error, SessionGoneError):
            self._context.apply(goal.id, events.SessionDeleted())
        elif not goal.loop.holds_for(Hold.NO_ANSWER):
            self._context.log(Kind.PROBLEM, str(error), goal)

    def work_changed(self, place: Place) -> None:
        """Store that a shell or subagent has started or ended, for the dashboard and for the next guard."""
        goal = self._context.store.goals.current(place.root)
        if goal and goal.work:  # An end is stored at once, since nothing would report it after a crash.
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
