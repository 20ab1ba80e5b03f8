"""One guard, put together. A host calls its `loop`, `calls` and `requests`."""

import asyncio
import contextlib

from goaltui.guard.control import Control
from goaltui.guard.runtime import ownership
from goaltui.guard.runtime.calls import Calls
from goaltui.guard.runtime.context import Context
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
        periods = Periods(context)
        self.loop = Loop(context, periods)
        self.shells = Shells(context)
        self.calls = Calls(context, periods, self.shells)
        self.requests = Requests(context, self.loop)
        self.scheduler = Scheduler(context, self.loop)
        ownership.resume_own(context)
        context.follow_store()

    async def run(self) -> None:
        """Run the guard until it is cancelled."""
        try:
            await asyncio.gather(self.scheduler.run(), self._follow_other_writers())
        finally:
            await self.context.close()

    async def _follow_other_writers(self) -> None:
        store = self.context.store

        async def data_version() -> int:
            return store.database.data_version()

        while True:
            with contextlib.suppress(StoreError, OSError):  # The scheduler repairs the store and its folder.
                async for _ in commits(store.folder, data_version):
                    self.context.changed.set()
            await asyncio.sleep(RETRY_SECONDS)
