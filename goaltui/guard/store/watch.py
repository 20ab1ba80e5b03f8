"""Tells when another process has written to the store."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from watchfiles import awatch

_SLOW_TIMER_MS, _STOPPABLE_TIMER_MS = 1000, 3000
_COMMIT_SECONDS = (0.01, 0.05)


async def commits(
    folder: Path, data_version: Callable[[], Awaitable[int]], stop: asyncio.Event | None = None
) -> AsyncIterator[None]:
    """Yield once at the start, and then after each burst of commits that a connection's version shows.

    `stop` ends it at once. Cancelling waits for the watcher's timer, which must then be shorter.
    """
    known = await data_version()
    yield
    async for changes in awatch(
        folder,
        watch_filter=None,
        recursive=False,
        stop_event=stop,
        debounce=50,
        step=50,  # A shorter one shows in idle processor time.
        rust_timeout=_STOPPABLE_TIMER_MS if stop else _SLOW_TIMER_MS,
        yield_on_timeout=True,
    ):
        # The file changes before the commit can be read, so look again shortly, and on the slow timer.
        for delay in (0, *_COMMIT_SECONDS) if changes else (0,):
            await asyncio.sleep(delay)
            if (version := await data_version()) != known:
                known = version
                yield
