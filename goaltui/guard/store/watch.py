"""Tells when another process has written to the store."""

import asyncio
from collections.abc import AsyncIterator

from watchfiles import awatch

from goaltui.guard.store.store import Store

_CONFIRM_MS = 1000
_COMMIT_SECONDS = (0.01, 0.05)


async def commits(store: Store, stop: asyncio.Event | None = None) -> AsyncIterator[None]:
    """Yield once at the start, and then after each burst of commits by other connections.

    `stop` ends it at once, where cancelling waits up to a second for the watcher's thread.
    """
    known = store.database.data_version()
    yield
    async for changes in awatch(
        store.folder,
        watch_filter=None,
        recursive=False,
        stop_event=stop,
        debounce=50,
        step=50,  # A shorter one shows in idle processor time.
        rust_timeout=_CONFIRM_MS,
        yield_on_timeout=True,
    ):
        # The file changes before the commit can be read, so look again shortly, and on the slow timer.
        for delay in (0, *_COMMIT_SECONDS) if changes else (0,):
            await asyncio.sleep(delay)
            if (version := store.database.data_version()) != known:
                known = version
                yield
