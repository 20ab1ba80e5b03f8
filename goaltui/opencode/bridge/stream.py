"""Follows the host's events."""

import time

from goaltui.guard.engine import events
from goaltui.guard.runtime.host import Ending, Place, Role
from goaltui.guard.runtime.supervisor import Supervisor
from goaltui.opencode.bridge import wire
from goaltui.opencode.bridge.host import OpenCodeHost
from goaltui.opencode.bridge.tracker import Tree
from goaltui.opencode.service.records import Form, Json, PermissionRequest, Shell
from goaltui.text import plain


class EventStream:
    def __init__(self, supervisor: Supervisor, host: OpenCodeHost) -> None:
        self._loop = supervisor.loop
        self._calls = supervisor.calls
        self._shells = supervisor.shells
        self._host = host

    async def handle(self, params: Json) -> None:
        place, kind, data = wire.place(params), params["type"], params["data"]
        tree, moment = self._host.trees[place.root], params["created"] / 1000
        if kind != "session.usage.updated":  # It may come after the turn is over.
            tree.alive(place.session, time.time())
        if kind in wire.TURN_ENDS:
            await self._turn_ended(place, tree, data, moment)
        elif kind.startswith("shell."):
            await self._shell_changed(place, tree, data)
        elif kind.startswith("session.inbox."):
            await self._inbox_changed(place, tree, kind, data)
        elif event := self._translated(place, kind, data, moment):
            await self._loop.tell(place, event)
        else:
            await self._other(place, tree, kind, data)

    @staticmethod
    def _translated(place: Place, kind: str, data: Json, moment: float) -> events.Event | None:
        main = place.role is Role.MAIN
        match kind:
            case "session.usage.updated":
                return events.Metered(place.session, wire.spend(data))
            case "session.created":
                return events.SessionJoined(place.session)
            case "session.text.ended" if main:
                return events.ModelSpoke(plain(data["text"]))
            case "session.deleted" if main:
                return events.SessionDeleted()
            case "permission.asked":
                return events.Asked(wire.permission_ask(PermissionRequest.parse(data), moment))
            case "form.created":
                return events.Asked(wire.question_ask(Form.parse(data["form"]), moment))
            case "permission.replied" | "form.replied" | "form.cancelled":
                return events.Answered(data.get("requestID") or data["id"])
        return None

    async def _other(self, place: Place, tree: Tree, kind: str, data: Json) -> None:
        match kind:
            case "session.execution.started":
                tree.running.add(place.session)
            case "session.retry.scheduled":  # The host's own wait is not the model's silence.
                tree.calls[place.session] = at = data["at"] / 1000
                if place.role is Role.MAIN:
                    await self._loop.tell(
                        place, events.HostRetrying(wire.fault(data["error"], time.time()), at)
                    )
            case "session.compaction.started" if place.root not in self._host.guarded:  # No hook will come.
                await self._loop.compacting(place)
            case "session.agent.selected":
                await self._loop.look_again(place)
            case "session.tool.input.started" if place.role is Role.MAIN:
                tree.step.announced.add(data["id"])
            case "session.step.streamed" if place.role is Role.MAIN:
                tree.step.streamed = True
            case "session.tool.failed":
                tree.tool_ended(data["id"])
                if data["id"] in tree.finished_tools:
                    tree.finished_tools.remove(data["id"])
                else:
                    self._calls.refused(place, data["error"].get("message", ""))

    async def _turn_ended(self, place: Place, tree: Tree, data: Json, moment: float) -> None:
        fault = wire.fault(data["error"], moment) if "error" in data else None
        tree.turn_ended(place.session, Ending(fault), time.time())
        if place.role is Role.MAIN:
            await self._loop.turn_ended(place, moment, interrupted=data.get("reason") == "user", fault=fault)
        elif place.root in self._host.guarded:
            self._loop.work_changed(place)
            await self._loop.tell(place, events.SessionIdle(place.session))
        if place.root not in self._host.guarded and tree.is_blank:
            self._host.trees.pop(place.root, None)

    async def _shell_changed(self, place: Place, tree: Tree, data: Json) -> None:
        if info := data.get("info"):
            tree.work_started(wire.shell_work(Shell.parse(info), foreground=True))
            if not info["metadata"].get("background"):  # Only a command that the user typed starts with that.
                self._shells.started(place, info["id"], info["shell"])
            self._loop.work_changed(place)
        else:
            tree.work_ended(data["id"], time.time())
            self._loop.work_changed(place)
            await self._shells.ended(place, data["id"])

    async def _inbox_changed(self, place: Place, tree: Tree, kind: str, data: Json) -> None:
        item_id = data["inboxID"]
        if kind != "session.inbox.enqueued":
            tree.delivered(item_id)
            text = tree.queued.pop(item_id, None)
            # A queued message may be read long after it was sent, and the goal may have stopped since.
            if text is not None and kind == "session.inbox.delivered":
                await self._loop.tell(place, events.UserWrote(text, delivered=True))
            return
        payload = data["item"].get("payload") or {}
        metadata = payload.get("metadata") or {}
        if data["item"]["type"] == "user" and place.role is Role.MAIN and metadata != wire.OURS:
            tree.queued[item_id] = plain(payload["text"])
        elif work_id := metadata.get("shellID") or metadata.get("childID"):
            tree.notices[item_id] = work_id
            await self._calls.work_ended(place, work_id, wire.background_result(payload))
