"""Stays behind when the service dies. A new one loads no idle directory, so its goals would sleep."""

import asyncio
import contextlib
import time

from watchfiles import awatch

from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.engine.effects import Notify
from goaltui.guard.engine.events import Noted
from goaltui.guard.model.goal import NEED_A_GUARD, Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime.notifier import notify
from goaltui.opencode.service.client import Client
from goaltui.opencode.service.discovery import ServiceError, read_service, service_file

GIVE_UP_SECONDS = 24 * 3600
LOOK_MS = 1000
QUIET_RESTART_SECONDS = 5  # An update restarts the service within this, and needs to wake nobody.
LOST = "OpenCode's service has stopped. The goal goes on once it is started again"


async def await_restart(control: Control, host: str, lost_pid: int) -> None:
    store, give_up_at = control.store, time.time() + GIVE_UP_SECONDS
    if not (goals := _stranded(control, host)):
        return
    for goal in goals:
        control.apply(goal.id, Noted(Kind.PROBLEM, LOST))
    telling = asyncio.create_task(_tell_user(control, host))
    changes = awatch(service_file().parent, recursive=False, rust_timeout=LOOK_MS, yield_on_timeout=True)
    with contextlib.suppress(FileNotFoundError):
        async for _ in changes:
            if time.time() > give_up_at or not store.database.path.exists():
                break
            if not _stranded(control, host) and not store.goals.queue_keys():
                break
            if await _load_directories(control, lost_pid):
                break
    telling.cancel()


def _stranded(control: Control, host: str) -> list[Goal]:
    return [goal for goal in control.store.goals.owned_by(host) if goal.active]


async def _tell_user(control: Control, host: str) -> None:
    await asyncio.sleep(QUIET_RESTART_SECONDS)
    for goal in _stranded(control, host):
        try:
            await notify(goal, Notify("needs_you", LOST), control.options(goal.directory))
        except GoaltuiError as error:
            control.apply(goal.id, Noted(Kind.PROBLEM, str(error)))


async def _load_directories(control: Control, lost_pid: int) -> bool:
    try:
        service = read_service()
        if service.pid == lost_pid:
            return False
        async with Client(service) as client:
            await client.verify()
            waiting = control.store.goals.with_status(*NEED_A_GUARD)
            for directory in {goal.directory for goal in waiting}:
                with contextlib.suppress(ServiceError):  # One folder that is gone mustn't strand the rest.
                    await client.load(directory)
    except ServiceError:
        return False
    return True
