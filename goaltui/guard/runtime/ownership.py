"""Which guard drives a goal when several hosts share the store."""

import os

import psutil

from goaltui.guard.engine.events import Recovered
from goaltui.guard.execution.processes import end_orphans
from goaltui.guard.runtime.context import Context
from goaltui.guard.store.hosts import GuardRecord

ABANDONED_SECONDS = 60  # A host restarts its guard well within this.
CLOCK_SLACK_SECONDS = 60


def beat(context: Context) -> None:
    host = context.host
    record = GuardRecord(host.identity, os.getpid(), host.is_service, host.version, host.shell, context.now())
    context.store.hosts.beat(record)


def resume_own(context: Context) -> None:
    """Pick up what earlier guards left, and take the place of this host's."""
    for guard in context.store.hosts.guards():
        end_orphans(guard.pid)
    beat(context)
    for goal_id, owner, _ in context.store.goals.in_need_of_a_guard():
        if owner == context.host.identity:
            context.apply(goal_id, Recovered(new_host=False))


def adopt_orphans(context: Context) -> None:
    store, host = context.store, context.host
    if all(owner == host.identity for _, owner, _ in store.goals.in_need_of_a_guard()):
        return
    with store.transaction():
        others = [guard for guard in store.hosts.guards() if guard.host != host.identity]
        present = {guard.host: guard for guard in others if _is_present(guard, context.now())}
        for guard in others:
            if guard.host not in present:
                store.hosts.forget(guard.host)
        # The service outlasts a private host, and the dashboard can reach it.
        if not host.is_service and any(guard.service for guard in present.values()):
            return
        for goal_id, owner, _ in store.goals.in_need_of_a_guard():
            if owner not in present:
                context.own(context.control.goal(goal_id))


def _is_present(guard: GuardRecord, now: float) -> bool:
    pid, _, started = guard.host.partition("@")
    try:
        process = psutil.Process(int(pid))
        # A process that was born after the host has merely inherited its pid.
        running = process.create_time() < float(started) + CLOCK_SLACK_SECONDS
        running &= process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
    return running and (now - guard.beat < ABANDONED_SECONDS or psutil.pid_exists(guard.pid))
