"""Keeps a shell that prints without end from filling the disk. It works while the store doesn't."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from goaltui.disk_space import MEGABYTE, free_bytes
from goaltui.guard.engine.events import Flooded
from goaltui.guard.engine.machines.jobs import HOST_WAKE_SECONDS
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Work
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import measured

WATCHED_BYTES = 10 * MEGABYTE
WARNING_BYTES = 100 * MEGABYTE
MOST_BYTES = 1000 * MEGABYTE


class Floods:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._ending: set[str] = set()

    def check(self) -> bool:
        """Warn of large output, and end a shell that prints too much. Tell whether to look again soon."""
        context = self._context
        shells = [
            (goal, measured(work)) for goal in context.own_goals() for work in context.host.in_flight(goal)
        ]
        loud = [(goal, shell) for goal, shell in shells if shell.printed >= WATCHED_BYTES]
        for goal, shell in loud:
            if shell.printed >= min(MOST_BYTES, free_bytes(Path(shell.file))):
                if shell.id not in self._ending:
                    self._ending.add(shell.id)
                    context.spawn(self._end(goal, shell), goal)
            elif shell.printed >= WARNING_BYTES and shell.id not in goal.jobs.flooding:
                context.spawn(self._tell(goal, Flooded(shell)), goal)
        return bool(loud)

    async def _end(self, goal: Goal, shell: Work) -> None:
        ended = False
        try:
            ended = await self._context.host.end_shell(goal, shell)
        finally:
            with suppress(OSError):
                os.truncate(shell.file, 0)  # This frees the disk even if the shell goes on.
            self._ending.discard(shell.id)
        await self._tell(goal, Flooded(shell, ended))

    async def _tell(self, goal: Goal, event: Flooded) -> None:
        async def apply() -> None:
            if event.ended:  # The host then wakes the model with a bare error, and that turn needs the cause.
                with suppress(TimeoutError):
                    await asyncio.wait_for(
                        self._context.until(goal.id, lambda goal: bool(goal.turn)), HOST_WAKE_SECONDS
                    )
            self._context.apply(goal.id, event)

        await self._context.once_store_works(apply)
