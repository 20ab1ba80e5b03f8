"""Finds out what is in flight: from the service where there is one, and otherwise from events."""

import asyncio
import time

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Ask, HostState, Work
from goaltui.guard.runtime.host import Ending, HostError, measured
from goaltui.opencode.bridge import wire
from goaltui.opencode.bridge.plugin import PluginApi
from goaltui.opencode.bridge.tracker import Tree
from goaltui.opencode.service.client import Client
from goaltui.opencode.service.discovery import ServiceError

QUERY_SECONDS = 10


async def survey(
    goal: Goal, tree: Tree, api: PluginApi, client: Client | None, *, thorough: bool
) -> HostState:
    try:
        async with asyncio.timeout(QUERY_SECONDS):
            record = await api.session(goal.directory, goal.session)
            await api.load(goal.directory, goal.session)
            if client:
                queued = await _ask_service(goal, tree, client)
            else:
                queued = len(tree.queued)
                if thorough:
                    await _probe_sessions(goal, tree, api)
            asks = await _asks(tree, client) if client and thorough else None
    except (ServiceError, TimeoutError) as error:
        raise HostError(str(error) or "OpenCode didn't answer a query in time") from error
    return HostState(
        running=goal.session in tree.running or tree.is_about_to_wake(time.time()),
        planning=(record.get("agent") or tree.agent) == wire.PLAN_AGENT,
        queued=queued,
        work=tuple(map(measured, tree.work.values())),
        calls=tree.model_calls(),
        asks=asks,
        heard=tree.heard,
        subagent_heard=tree.subagent_heard,
        queried=client is not None,
    )


async def _ask_service(goal: Goal, tree: Tree, client: Client) -> int:
    """Bring the tree into line with the service. Return how many messages the user has queued."""
    known_before, asked_at = set(tree.work) | tree.running, time.time()
    shells, inbox, active = await asyncio.gather(
        client.shells(goal.directory), client.inbox(goal.session), client.active()
    )
    sessions = {goal.session, *goal.budget.meters}
    # Events that came in meanwhile are newer than these answers, so only older knowledge gives way.
    for session in (known_before & tree.running) - active:
        tree.turn_ended(session, Ending(), asked_at)
    for session in active & sessions:
        tree.running.add(session)
    running = {shell.id: shell for shell in shells if shell.session in sessions}
    for work in list(tree.work.values()):
        if work.id in known_before and work.id not in running and work.id not in active:
            tree.work_ended(work.id, asked_at)
    for shell in running.values():
        if shell.id not in tree.work and shell.id not in tree.unreported:
            tree.to_background(shell.id)
            tree.work_started(wire.shell_work(shell, foreground=False))
        elif shell.session not in active:
            tree.to_background(shell.id)
    for session in (active & sessions) - {goal.session, *tree.reviewers}:
        tree.work_started(
            Work(kind="subagent", id=session, session=session, label="subagent", started=asked_at)
        )
    return sum(item.type == "user" and item.metadata != wire.OURS for item in inbox)


async def _probe_sessions(goal: Goal, tree: Tree, api: PluginApi) -> None:
    for session in {goal.session, *(work.id for work in tree.work.values() if work.kind == "subagent")}:
        if await api.is_running(goal.directory, session):
            tree.running.add(session)
        else:
            tree.turn_ended(session, Ending(), time.time())


async def _asks(tree: Tree, client: Client) -> tuple[Ask, ...]:
    asks: list[Ask] = []
    for session in sorted(tree.running):
        requests, forms = await asyncio.gather(client.permissions(session), client.forms(session))
        asks += [wire.permission_ask(request, time.time()) for request in requests]
        asks += [wire.question_ask(form, time.time()) for form in forms]
    return tuple(asks)
