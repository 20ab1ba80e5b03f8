"""The guard's one timer. Each pass acts on what the store says is due, so a pass can be lost or repeated."""

import asyncio
import contextlib
from collections.abc import Sequence

from goaltui.guard.engine.events import Slept
from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime import ownership
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.dispatch import Dispatcher
from goaltui.guard.runtime.floods import Floods
from goaltui.guard.runtime.loop import Loop
from goaltui.guard.runtime.safeguards import StoreRepair
from goaltui.guard.store.hosts import BEAT_SECONDS

JUMP_SECONDS = 15  # A pass this late means that the machine slept; this early, that the clock was set back.
COOL_OFF_SECONDS = 2
FLOOD_SECONDS = 0.5  # A shell can print a gigabyte between two beats.


class Scheduler:
    def __init__(self, context: Context, loop: Loop) -> None:
        self._context = context
        self._loop = loop
        self._dispatcher = Dispatcher(context)
        self._reported: Sequence[str] = ()
        self._ticking: set[str] = set()
        self._last_pass = context.now()
        self._last_beat = 0.0
        self._floods = Floods(context)
        self._store_repair = StoreRepair(context)

    async def run(self) -> None:
        context = self._context
        context.store.database.stop_at_failure(context.changed.set)
        while True:
            if failure := context.store.database.failure:
                await self._store_repair.run(failure, meanwhile=self._floods.check)
                self._last_pass = context.now()
            try:
                pause = self.run_pass()
            except Exception as error:
                context.report(error)
                if not context.store.database.failure:
                    await asyncio.sleep(COOL_OFF_SECONDS)
                continue
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await context.changed.wait()

    def run_pass(self) -> float:
        """Start all that is due, and return the seconds until the next thing is."""
        context = self._context
        context.changed.clear()
        now = context.now()
        context.store.database.check_place()
        self._notice_jump(now)
        if abs(now - self._last_beat) >= BEAT_SECONDS:
            self._last_beat = now
            ownership.beat(context)
            self._report_options()
        context.control.advance_queues()
        ownership.adopt_orphans(context)
        context.follow_store()
        self._dispatcher.drain()
        wake_at = self._last_beat + BEAT_SECONDS
        if self._floods.check():
            wake_at = min(wake_at, now + FLOOD_SECONDS)
        for goal_id, deadline in self._own_deadlines():
            if deadline > context.now():
                wake_at = min(wake_at, deadline)
            elif goal_id not in self._ticking:
                self._ticking.add(goal_id)
                context.spawn(self._tick(goal_id))
        return wake_at - context.now()

    def _own_deadlines(self) -> list[tuple[str, float]]:
        rows, host = self._context.store.goals.in_need_of_a_guard(), self._context.host.identity
        self._context.foreign = {goal_id for goal_id, owner, _ in rows if owner != host}
        return [
            (goal_id, deadline) for goal_id, owner, deadline in rows if owner == host and deadline is not None
        ]

    async def _tick(self, goal_id: str) -> None:
        try:
            await self._loop.tick(goal_id)
        except Exception as error:
            self._context.report(error, self._context.store.goals.get(goal_id))
            await asyncio.sleep(COOL_OFF_SECONDS)
        finally:
            self._ticking.discard(goal_id)
            self._context.changed.set()

    def _notice_jump(self, now: float) -> None:
        last, self._last_pass = self._last_pass, now
        if not -JUMP_SECONDS < now - last < BEAT_SECONDS + JUMP_SECONDS:
            for goal_id, _ in self._own_deadlines():
                self._context.apply(goal_id, Slept(last))

    def _report_options(self) -> None:
        problems = self._context.control.problems()
        for problem in problems:
            if problem not in self._reported:
                self._context.log(Kind.PROBLEM, problem)
        self._reported = problems
