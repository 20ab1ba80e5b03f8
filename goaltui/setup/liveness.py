"""Whether anything is looking after a goal. Its own record says "working" long after its guard died."""

import os
from contextlib import suppress

from goaltui.guard.model.goal import NEED_A_GUARD, Goal
from goaltui.guard.store.hosts import SILENT_SECONDS, GuardRecord
from goaltui.guard.store.store import Store
from goaltui.text import duration


def live_guards(store: Store, now: float) -> list[GuardRecord]:
    return [guard for guard in store.hosts.guards() if guard.live(now) and not _has_exited(guard.pid)]


def why_unguarded(store: Store, goal: Goal, now: float) -> str:
    """Why a goal that should be moving is not; empty if all is well."""
    return absence(store, goal, now) if goal.status in NEED_A_GUARD else ""


def absence(store: Store, goal: Goal, now: float) -> str:
    """Why it seems that no guard looks after the goal; empty if one does."""
    if not live_guards(store, now):
        return "no guard is running"
    if goal.deadline is not None and now - goal.deadline > 3 * SILENT_SECONDS:
        return f"no guard has looked at it for {duration(now - goal.deadline)}"
    return ""


def _has_exited(pid: int) -> bool:
    """Sooner than its silence tells. Windows has no harmless signal, and psutil is slow to import."""
    if os.name == "posix":
        try:
            with suppress(PermissionError):
                os.kill(pid, 0)
        except ProcessLookupError:
            return True
    return False
