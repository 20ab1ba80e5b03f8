"""One guard, put together. A host calls its `loop`, `calls` and `requests`."""

import asyncio
import contextlib

from goaltui.guard.control import Control
from goaltui.guard.runtime import ownership
from goaltui.guard.runtime.assessor import Assessor
from goaltui.guard.runtime.calls import Calls
from goaltui.guard.runtime.checkpointer import Checkpointer
from goaltui.guard.runtime.checks import Checks
from goaltui.guard.runtime.completion import Completion
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.dispatch import Dispatcher
from goaltui.guard.runtime.host import Host
from goaltui.guard.runtime.loop import Loop
from goaltui.guard.runtime.periods import Periods
from goaltui.guard.runtime.requests import Requests
from goaltui.guard.runtime.safeguards import RETRY_SECONDS
from goaltui.guard.runtime.scheduler import Scheduler
from goaltui.guard.runtime.shells import Shells
from goaltui.guard.store.database import StoreError
from goaltui.guard.store.watch import commits


class Supervisor:
    def __init__(self, control: Control, host: Host) -> None:
        self.context = context = Context(control, host)
        checkpoints = Checkpointer(context)
        periods = Periods(context, checkpoints)
        self.checks = Checks(context, checkpoints)
        assessor = Assessor(context, checkpoints, self.checks)
        completion = Completion(context, checkpoints, self.checks, assessor)
        self.loop = Loop(context, checkpoints, periods)
        self.shells = Shells(context, checkpoints)
        self.calls = Calls(context, checkpoints, periods, self.shells)
        self.requests = Requests(context, self.loop, completion, self.checks)
        self.scheduler = Scheduler(
            context, self.loop, Dispatcher(context, checkpoints, completion, self.checks, assessor)
        )
        ownership.resume_own(context)
        context.follow_store()

    async def run(self) -> None:
        """Until cancelled."""
        try:
            await asyncio.gather(self.scheduler.run(), self._follow_other_writers())
        finally:
            await self.context.close()

    async def _follow_other_writers(self) -> None:
        while True:
            with contextlib.suppress(StoreError, OSError):  # The scheduler repairs the store and its folder.
                async for _ in commits(self.context.store):
                    self.context.changed.set()
            await asyncio.sleep(RETRY_SECONDS)
