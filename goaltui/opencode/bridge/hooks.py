"""Answers the bridge: each public method is one of its requests."""

import time
from dataclasses import asdict

from goaltui.guard.engine.events import UserWrote
from goaltui.guard.model.host_state import Work
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.proof import CallState
from goaltui.guard.model.states import Sealed
from goaltui.guard.runtime import side_calls, worktrees
from goaltui.guard.runtime.host import Role
from goaltui.guard.runtime.supervisor import Supervisor
from goaltui.guard.wording import glance, views
from goaltui.opencode.bridge import wire
from goaltui.opencode.bridge.host import OpenCodeHost
from goaltui.opencode.bridge.plugin import PluginApi
from goaltui.opencode.bridge.stream import EventStream
from goaltui.opencode.bridge.tracker import ModelStep
from goaltui.opencode.service.catalog import model_name
from goaltui.opencode.service.records import Json
from goaltui.text import plain


class Hooks:
    def __init__(self, supervisor: Supervisor, host: OpenCodeHost, api: PluginApi) -> None:
        self._supervisor = supervisor
        self._context = supervisor.context
        self._host = host
        self._api = api
        self.event = EventStream(supervisor, host).handle

    async def loaded(self, params: Json) -> None:
        self._api.forget_shells()
        self._api.loaded.add(params["directory"])
        self._context.store.hosts.loaded(params["directory"], self._host.identity, params["options"])

    async def unloaded(self, params: Json) -> None:
        self._api.loaded.discard(params["directory"])

    async def reconfigured(self, params: Json) -> None:
        self._api.forget_shells()

    async def resubscribed(self, params: Json) -> None:
        self._context.log(Kind.RECOVERY, f"the event stream {params['cause']}; resubscribed")

    async def alive(self, params: Json) -> None:
        self._host.trees[params["root"]].alive(params["session"], time.time())

    async def footer(self, params: Json) -> Json:
        goal = self._context.store.goals.current(params["root"])
        text = glance.footer(goal, time.time()) if goal else ""
        return {"text": text, "urgent": bool(goal and views.needs_user(goal))}

    async def command(self, params: Json) -> None:
        self._api.forget_shells()
        if params["text"] != wire.LOAD_ONLY:
            await self._supervisor.requests.command(wire.place(params), params["name"], params["text"])

    async def tool(self, params: Json) -> str:
        return await self._supervisor.requests.tool(wire.place(params), params["name"], params["input"])

    async def prompt(self, params: Json) -> None:
        self._api.forget_shells()
        place = wire.place(params)
        # A command can prompt a subagent directly. The model can too, but only during a turn.
        direct = place.role is Role.MAIN or self._is_at_rest(place.root)
        if direct and params.get("metadata") != wire.OURS:
            await self._supervisor.loop.tell(place, UserWrote(plain(params["text"])))

    def _is_at_rest(self, root: str) -> bool:
        goal = self._context.store.goals.current(root)
        return bool(
            goal and isinstance(goal.stop, Sealed) and not goal.turn and not self._host.trees[root].calls
        )

    async def step(self, params: Json) -> Json:
        place, now = wire.place(params), time.time()
        tree = self._host.trees[place.root]
        tree.running.add(place.session)
        tree.calls[place.session] = now
        tree.tools = {call: owner for call, owner in tree.tools.items() if owner != place.session}
        if place.role is Role.MAIN:
            tree.agent, tree.model, tree.step = params["agent"], params["model"], ModelStep()
        elif place.role is Role.REVIEWER:
            tree.reviewers.add(place.session)
        elif place.session not in tree.work:
            label = plain(params.get("title") or params["agent"])
            tree.work_started(
                Work(kind="subagent", id=place.session, session=place.session, label=label, started=now)
            )
            self._supervisor.loop.work_changed(place)
        tree.alive(place.session, now)
        planning = params["agent"] == wire.PLAN_AGENT
        heard = plain(params["heard"]) if tree.queued and place.role is Role.MAIN else ""
        delivered = next((text for text in tree.queued.values() if text in heard), "")
        clearance = await self._supervisor.loop.model_calling(
            place,
            wire.spend(params),
            planning=planning,
            model=model_name(params["model"]),
            user_message=delivered,
        )
        return asdict(clearance)

    async def before(self, params: Json) -> Json:
        place = wire.place(params)
        use = wire.tool_use(params, place.directory)
        tree = self._host.trees[place.root]
        tree.tools[params["id"]] = place.session
        if use.tool == "goal_complete":
            tree.step.passed_over.add(params["id"])
        permit = await self._supervisor.calls.before(place, use)
        answer: Json = {"refusal": permit.refusal, "launcher": permit.launcher}
        if permit.timeout and use.is_shell and not params["input"].get("timeout"):
            answer["input"] = {"timeout": round(permit.timeout * 1000)}
        return answer

    async def note(self, params: Json) -> str:
        place = wire.place(params)
        use = wire.tool_use(params, place.directory)
        return await self._supervisor.calls.note_on(place, use, wire.tool_result(params))

    async def after(self, params: Json) -> None:
        place, result = wire.place(params), wire.tool_result(params)
        tree = self._host.trees[place.root]
        tree.tool_ended(params["id"])
        tree.alive(place.session, time.time())
        facts = params["facts"]
        if result.state is CallState.FAILED:
            tree.finished_tools.add(params["id"])
        elif params["tool"] in ("shell", "subagent") and facts.get("status") == "running":
            tree.to_background(result.shell or facts["sessionID"])
            self._supervisor.loop.work_changed(place)
        await self._supervisor.calls.after(place, wire.tool_use(params, place.directory), result)

    async def worktree_variables(self, params: Json) -> Json:
        return await worktrees.shell_variables(self._context, params["directory"], params["variables"])

    async def permission(self, params: Json) -> Json:
        place, calls = wire.place(params), self._supervisor.calls
        if params["action"] == wire.EXTERNAL_DIRECTORY:
            folders = tuple(resource.removesuffix("*") for resource in params["resources"])
            return {"effect": "allow"} if calls.is_writable(place, folders) else {}
        allowed, refusal = calls.may_write(place, tuple(params["resources"]))
        if refusal:
            return {"effect": "deny", "message": refusal}
        return {"effect": "allow"} if allowed else {}

    async def compaction(self, params: Json) -> Json:
        place = wire.place(params)
        self._host.trees[place.root].calls[place.session] = time.time()
        clearance = await self._supervisor.loop.compacting(place)
        summary = await side_calls.summarise(
            self._context, place, wire.transcript(params["messages"], clearance.since)
        )
        return asdict(clearance) | {"summary": summary}
