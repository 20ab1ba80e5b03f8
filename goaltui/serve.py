"""The guard's process: one for each OpenCode process, started and fed by the bridge."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from goaltui.config import configured_control, options_without_store
from goaltui.errors import GoaltuiError
from goaltui.guard.engine.effects import Notify
from goaltui.guard.execution import awake
from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.notifier import notify
from goaltui.guard.runtime.supervisor import Supervisor
from goaltui.guard.store.database import StoreError
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.opencode.bridge.await_restart import await_restart
from goaltui.opencode.bridge.hooks import Hooks
from goaltui.opencode.bridge.host import OpenCodeHost
from goaltui.opencode.bridge.plugin import PluginApi
from goaltui.opencode.bridge.rpc import Channel
from goaltui.opencode.service.records import Json
from goaltui.setup.install import refresh

BEAT_SECONDS = 2  # The bridge replaces a guard that misses too many.
NOTIFY_SECONDS = 20  # The bridge allows a silent guard no more.
FAILURES_BEFORE_NOTIFYING = 2
# The host doesn't wait for these, so they can wait for the store.
NEWS = ("event", "prompt", "loaded", "after")


def serve() -> None:
    sys.setswitchinterval(0.001)  # A hook shouldn't wait long for a thread that is reading files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that running checks are ended.
    if sys.platform == "win32":
        import ctypes

        # A detached process has no console. Without this hidden one, each git command would open a window.
        ctypes.windll.kernel32.AllocConsole()
    asyncio.run(_start())


async def _start() -> None:
    channel = Channel()
    requests = channel.requests()
    if not (hello := await anext(requests, None)):
        return
    try:
        with Store(wal_checkpoints=True) as store:
            await _serve(store, channel, hello, requests)
    except StoreError as error:
        await _tell_of_failed_start(hello["params"], error)
        raise


async def _tell_of_failed_start(about: Json, error: StoreError) -> None:
    """Notify the user once. The bridge goes on starting guards until one can use the store."""
    if about.get("active") and about["failures"] == FAILURES_BEFORE_NOTIFYING:
        overrides = {key: value for each in about["locations"] for key, value in each["options"].items()}
        message = Notify("needs_you", views.breakdown(error.cause))
        with contextlib.suppress(GoaltuiError, TimeoutError):
            await asyncio.wait_for(notify(None, message, options_without_store(overrides)), NOTIFY_SECONDS)


async def _serve(store: Store, channel: Channel, hello: Json, requests: AsyncIterator[Json]) -> None:
    about = hello["params"]
    api = PluginApi(channel)
    host = OpenCodeHost(api, about["pid"], about["started"] / 1000, about["version"])
    host.find_service()
    control = configured_control(store)
    for location in about["locations"]:
        api.loaded.add(location["directory"])
        store.hosts.loaded(location["directory"], host.identity, location["options"])
    for goal in store.goals.owned_by(host.identity):
        if goal.guarded:
            host.trees[goal.session].seed(goal)
    supervisor = Supervisor(control, host)
    hooks, context = Hooks(supervisor, host, api), supervisor.context
    running = asyncio.create_task(supervisor.run())
    running.add_done_callback(lambda task: task.cancelled() or sys.exit(f"goaltui: {task.exception()!r}"))
    context.spawn(_beat(channel, host))
    context.spawn(_keep_awake(context))
    context.spawn(asyncio.to_thread(refresh, Path(about["folder"])))
    channel.answer(hello, None)

    async def answer(request: Json) -> None:
        handle = partial(getattr(hooks, request["method"]), request["params"])
        try:
            if request["method"] in NEWS:
                await context.once_store_works(handle)
                channel.acknowledge(request)
            else:
                channel.answer(request, await handle())
        except GoaltuiError as error:
            channel.refuse(request, str(error))
        except Exception as error:
            channel.refuse(request, f"A fault in goaltui ({error!r}). `goaltui log` has the details.")
            raise

    async for request in requests:
        context.spawn(answer(request))
    running.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await running
    store.hosts.forget(host.identity)
    if host.is_service:
        await await_restart(control, host.identity, about["pid"])


async def _keep_awake(context: Context) -> None:
    """Hold the machine awake while a goal is at work. A queued one starts before the next look."""
    lock, tried = awake.WakeLock(), False
    try:
        while True:
            with contextlib.suppress(StoreError):  # Until the store is repaired, the last answer stands.
                wanted = any(
                    goal.at_work and context.options(goal).keep_awake for goal in context.own_goals()
                )
                lock.set(held=wanted)
                if wanted and not tried:
                    tried = True
                    if problem := await asyncio.to_thread(awake.problem):
                        context.log(Kind.NOTE, f"the machine can't be kept awake: {problem}")
            await asyncio.sleep(BEAT_SECONDS)
    finally:
        lock.set(held=False)


async def _beat(channel: Channel, host: OpenCodeHost) -> None:
    while True:
        await asyncio.sleep(BEAT_SECONDS)
        channel.notify("beat")
        host.find_service()  # A service that resumes a turn loads plugins before it writes its file.
