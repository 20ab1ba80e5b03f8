"""Tells whether a guard is looking after a goal. The goal's record alone doesn't show that a guard died."""

import os
from contextlib import suppress

from goaltui.disk_space import shortage
from goaltui.guard.model.goal import NEED_A_GUARD, Goal
from goaltui.guard.store.hosts import SILENT_SECONDS, GuardRecord
from goaltui.guard.store.store import Store
from goaltui.text import duration

STORE_LOCKED = "another program has locked the store"


def live_guards(store: Store, now: float) -> list[GuardRecord]:
    return [guard for guard in store.hosts.guards() if guard.live(now) and not _has_exited(guard.pid)]


def why_unguarded(store: Store, goal: Goal, now: float) -> str:
    """Say why a goal that needs a guard has none, or return an empty string."""
    return why_guard_is_absent(store, goal, now) if goal.status in NEED_A_GUARD else ""


def why_guard_is_absent(store: Store, goal: Goal, now: float) -> str:
    if not live_guards(store, now):
        # A guard that runs can't report while the store is locked, or the disk is full.
        if any(not _has_exited(guard.pid) for guard in store.hosts.guards()) and store.database.is_locked():
            return STORE_LOCKED
        return shortage(store.folder) or "no guard is running"
    if goal.deadline is not None and now - goal.deadline > 3 * SILENT_SECONDS:
        return f"no guard has looked at it for {duration(now - goal.deadline)}"
    return ""


def _has_exited(pid: int) -> bool:
    """Tell whether a process is gone. On Windows, which has no harmless signal, only missed beats tell."""
    if os.name == "posix":
        try:
            with suppress(PermissionError):
                os.kill(pid, 0)
        except ProcessLookupError:
            return True
    return False
