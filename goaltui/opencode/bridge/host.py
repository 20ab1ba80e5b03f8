"""The real host: OpenCode, through the bridge, and through HTTP for what only the service offers."""

import asyncio
import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from goaltui.guard.engine import effects
from goaltui.guard.execution import shells
from goaltui.guard.execution.processes import end_child
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.catalog import Catalog
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import HostState, Work
from goaltui.guard.runtime.host import Ending, HostError, ModelShell, Place, SessionGoneError
from goaltui.masking import learn_secrets
from goaltui.opencode.bridge import reviews, surveyor, wire
from goaltui.opencode.bridge.plugin import PluginApi
from goaltui.opencode.bridge.tracker import Tree
from goaltui.opencode.service.catalog import model_reference, parse_catalog
from goaltui.opencode.service.client import Client
from goaltui.opencode.service.discovery import NotFoundError, ServiceError, read_service
from goaltui.opencode.service.records import Json
from goaltui.text import first_line, plain

# A notice reaches the model at its next turn. Its content is for the user, and may show the caps.
NOTICE_FOR_MODEL = "[goal] (A notice for the user. Ignore it.)"
LATE_EVENT_SECONDS = 2
IDLE_LOOK_SECONDS = 30


@contextlib.contextmanager
def _as_host_error() -> Iterator[None]:
    try:
        yield
    except ServiceError as error:
        raise HostError(str(error)) from error


class OpenCodeHost:
    def __init__(self, api: PluginApi, pid: int, started: float, version: str) -> None:
        self.identity = f"{pid}@{started:.3f}"
        self.version = version
        self.shell = ""
        self.takes_launchers = True
        self.trees: defaultdict[str, Tree] = defaultdict(Tree)  # By root session.
        self.guarded: Mapping[str, bool] = {}
        self.client: Client | None = None
        self._api = api
        self._pid = pid

    @property
    def is_service(self) -> bool:
        return self.client is not None

    def find_service(self) -> None:
        """Use service.json if it names this very host."""
        with contextlib.suppress(ServiceError):
            if not self.client and (service := read_service()).pid == self._pid:
                self.client = Client(service)

    def guard(self, sessions: Mapping[str, bool]) -> None:
        for root in self.guarded.keys() - sessions.keys():
            self.trees[root].forget(root)
        self.guarded = sessions
        self._api.guard(sessions)

    def in_flight(self, goal: Goal) -> tuple[Work, ...]:
        return tuple(self.trees[goal.session].work.values())

    async def survey(self, goal: Goal, *, thorough: bool) -> HostState:
        return await surveyor.survey(
            goal, self.trees[goal.session], self._api, self.client, thorough=thorough
        )

    async def sibling_calls_ended(self, goal: Goal) -> None:
        while self.trees[goal.session].has_sibling_calls(goal.session, time.time()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    async def meters(self, goal: Goal, session: str) -> dict[str, Spend]:
        records = [await self._api.session(goal.directory, session)]
        for record in records:  # Grows as it goes, down the tree.
            records += await self._api.children(goal.directory, record["id"])
        return {record["id"]: wire.spend(record) for record in records}

    async def open_session(self, goal: Goal) -> str:
        settings = {"title": first_line(goal.objective, 80), "location": {"directory": goal.directory}}
        if goal.origin.session:
            with contextlib.suppress(SessionGoneError):
                if model := (await self._api.session(goal.directory, goal.origin.session)).get("model"):
                    settings["model"] = model
        session = str((await self._api.call(goal.directory, "session.create", settings))["id"])
        if self.client:
            shell = await self.model_shell(goal.directory, goal.origin.session, goal.origin.search_path)
            with _as_host_error():
                await self.client.set_environment(session, shell.environment)
        return session

    async def catalog(self, directory: str, session: str) -> Catalog:
        record = await self._api.session(directory, session)
        directory = record["location"]["directory"]  # A busy session has yet to arrive in its worktree.
        await self._api.load(directory, session)
        models, agents, default = await asyncio.gather(
            *(self._api.call(directory, path, {}) for path in ("model.list", "agent.list", "model.default"))
        )
        return parse_catalog(models["data"], agents["data"], default.get("data"), record)

    async def switch(self, goal: Goal, session: str, *, model: str = "", agent: str = "") -> None:
        if agent:
            await self._api.call(
                goal.directory, "session.switchAgent", {"sessionID": session, "agent": agent}
            )
        if model:
            choice = {"sessionID": session, "model": model_reference(model)}
            await self._api.call(goal.directory, "session.switchModel", choice)

    async def end_shell(self, goal: Goal, shell: Work) -> bool:
        if self.client:
            with _as_host_error(), contextlib.suppress(NotFoundError):
                await self.client.kill_shell(goal.directory, shell.id)
            return True
        # Only the service can be asked. Any host's shells are its children, and know their session.
        return await asyncio.to_thread(
            end_child, self._pid, {"OPENCODE_SESSION_ID": shell.session}, shell.started
        )

    async def model_shell(self, directory: str, session: str, search_path: str = "") -> ModelShell:
        if session:
            with contextlib.suppress(SessionGoneError):  # A queued goal outlives the session that set it.
                await self._api.load(directory, session)
        seen = await self._api.shell(directory, session)
        self.shell, variables = (
            (seen["program"], dict(seen["environment"])) if seen else (shells.DEFAULT, dict(os.environ))
        )
        if not variables.get("PATH", "").startswith(search_path):
            variables["PATH"] = os.pathsep.join(filter(None, (search_path, variables.get("PATH"))))
        learn_secrets(variables)
        return ModelShell(self.shell, variables)

    async def carry_out(self, goal: Goal, effect: effects.HostEffect) -> None:
        directory, session = goal.directory, goal.session
        match effect:
            case effects.Wake():
                await self.switch(goal, session, model=goal.models.wanted)
                await self._send(
                    directory, session, id=effect.id, text=effect.text, description=effect.caption
                )
            case effects.Steer():
                await self._send(directory, effect.session, id=effect.id, text=effect.text, resume=False)
            case effects.Notice():
                await self._show(directory, session, effect.text, id=effect.id)
            case effects.Prompt():
                message = {"sessionID": session, "id": effect.id, "text": effect.text}
                await self._api.call(directory, "session.prompt", message)
            case effects.Interrupt():
                for each in effect.sessions:
                    with contextlib.suppress(SessionGoneError):
                        await self._api.call(directory, "session.interrupt", {"sessionID": each})
            case effects.MoveSession():
                await self._api.move(session, directory, idle=session not in self.trees[session].running)
            case effects.Resubscribe():
                self._api.resubscribe()
            case _:
                await self._over_http(effect)

    async def _over_http(self, effect: effects.Background | effects.Decline) -> None:
        if not self.client:
            return
        # What isn't found has ended, or was answered, just in time.
        with _as_host_error(), contextlib.suppress(NotFoundError):
            match effect:
                case effects.Background(session):
                    await self.client.background(session)
                case effects.Decline(ask, message) if ask.kind == "permission":
                    await self.client.reply_permission(ask.session, ask.id, "reject", message)
                case effects.Decline(ask, message):
                    await self.client.decline_form(ask.session, ask.id, message)

    async def show(self, place: Place, text: str) -> None:
        await self._show(place.directory, place.session, text)

    async def _show(self, directory: str, session: str, text: str, **fields: Json) -> None:
        """Show a notice once the session is idle. During a turn it would cost an extra model call."""
        while session in (tree := self.trees[session]).running:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(tree.idle.wait(), IDLE_LOOK_SECONDS)
        await self._send(
            directory, session, text=NOTICE_FOR_MODEL, description=plain(text), resume=False, **fields
        )

    async def _send(self, directory: str, session: str, **fields: Json) -> None:
        async with self.trees[session].deliveries:
            message = {"sessionID": session, "metadata": wire.OURS, **fields}
            await self._api.call(directory, "session.synthetic", message)

    async def open_review(self, goal: Goal, reviewer: str, model: str | None) -> str:
        tree = self.trees[goal.session]
        side_model = await self._side_model(goal, model)
        session = await reviews.open_review(
            self._api, goal, reviewer, tree.agent or "build", side_model, bool(model)
        )
        tree.reviewers.add(session)
        return session

    async def converse(self, goal: Goal, session: str, text: str) -> Ending:
        ending = self.trees[goal.session].endings[session] = asyncio.get_running_loop().create_future()
        message = {"sessionID": session, "text": text, "metadata": wire.OURS}
        await self._api.call(goal.directory, "session.prompt", message)
        await self._api.call(goal.directory, "session.wait", {"sessionID": session}, None)
        await asyncio.wait([ending], timeout=LATE_EVENT_SECONDS)
        return ending.result() if ending.done() else Ending()

    async def generate(self, goal: Goal, prompt: str, model: str | None) -> str:
        request = {"prompt": prompt, "model": await self._side_model(goal, model)}
        answer = await self._api.call(
            goal.directory, "generate.text", {k: v for k, v in request.items() if v}, None
        )
        return str(answer["text"])

    async def _side_model(self, goal: Goal, chosen: str | None) -> Json:
        if chosen:
            return model_reference(chosen)
        record = await self._api.session(goal.directory, goal.session)
        return record.get("model") or self.trees[goal.session].model

    async def has_rival_goal(self, session: str, directory: str) -> bool:
        state = await self._api.built_in_goal(directory, session)
        return bool(state) and state.get("status") == "active"

    async def require_permission(self, place: Place, action: str, resources: Sequence[str]) -> None:
        request = {"sessionID": place.session, "action": action, "resources": list(resources)}
        await self._api.call(place.directory, "permission.assert", request, None)
