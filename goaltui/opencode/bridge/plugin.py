"""OpenCode's plugin API, reached through the bridge."""

import asyncio
import time

from goaltui.guard.runtime.host import HostError
from goaltui.opencode.bridge import wire
from goaltui.opencode.bridge.rpc import CALL_SECONDS, Channel
from goaltui.opencode.service.records import Json

IDLE_PROBE_SECONDS = 0.5
PAGE = 200
SHELL_SECONDS = 60
_BUILT_IN_GOAL = {"id": "opencode.goal", "methods": {"get": {"input": {}, "output": {}}}, "events": {}}


class PluginApi:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.loaded: set[str] = set()  # Directories in which the bridge is set up.
        self._shells: dict[tuple[str, str], tuple[float, Json]] = {}  # By directory and session.

    async def call(
        self, directory: str, path: str, arguments: Json, patience: float | None = CALL_SECONDS
    ) -> Json:
        """`path` names a function of the plugin context, such as `session.get`."""
        return await self._channel.call(
            "call", {"directory": directory, "path": path, "input": arguments}, patience
        )

    async def session(self, directory: str, session: str) -> Json:
        return await self.call(directory, "session.get", {"sessionID": session})

    async def children(self, directory: str, session: str) -> list[Json]:
        found: list[Json] = []
        query: dict[str, object] = {"parentID": session, "limit": PAGE}
        while True:
            page = await self.call(directory, "session.list", query)
            found += page["data"]
            if len(page["data"]) < PAGE:
                return found
            query["cursor"] = page["cursor"]["next"]

    async def is_running(self, directory: str, session: str) -> bool:
        """Tell whether a session is in a turn. The API has no such query, so this tries waiting for it."""
        waiting = asyncio.ensure_future(self.call(directory, "session.wait", {"sessionID": session}, None))
        done, _ = await asyncio.wait([waiting], timeout=IDLE_PROBE_SECONDS)
        waiting.cancel()
        if done:
            waiting.result()  # Raises if the query failed.
        return not done

    async def load(self, directory: str, session: str) -> None:
        """Have the bridge loaded in a directory. Without it, a turn there would run unguarded."""
        if directory not in self.loaded:
            try:
                await self.call(
                    directory,
                    "session.command",
                    {"sessionID": session, "name": "goal-view", "text": wire.LOAD_ONLY},
                )
            except HostError as error:
                raise type(error)(f"the bridge can't be loaded in {directory}: {error}") from error

    async def shell(self, directory: str, session: str) -> Json:
        """The `program` and the `environment` that a shell call would get. None if there is no shell tool.

        Each shell call needs this, so an answer is kept for a while, or until `forget_shells`.
        """
        shells, now = self._shells, time.monotonic()
        expiry, seen = shells.get((directory, session), (0, None))
        if now >= expiry:
            seen = await self._channel.call("shell", {"directory": directory, "session": session})
            shells[directory, session] = now + SHELL_SECONDS, seen
        return seen

    def forget_shells(self) -> None:
        """Call this when the user has sent something, which brings their variables, or the config is new."""
        self._shells = {}

    async def move(self, session: str, directory: str, *, idle: bool) -> None:
        """Move a session. An idle one has arrived when this returns; a busy one will after its step."""
        await self._channel.call("move", {"session": session, "directory": directory, "idle": idle})

    async def built_in_goal(self, directory: str, session: str) -> Json:
        params = {
            "directory": directory,
            "definition": _BUILT_IN_GOAL,
            "name": "get",
            "input": {"sessionID": session},
        }
        try:
            return await self._channel.call("rpc", params)
        except HostError:  # This host has none, or it is turned off.
            return None

    def guard(self, sessions: Json) -> None:
        self._channel.notify("guard", {"sessions": sessions})

    def resubscribe(self) -> None:
        self._channel.notify("resubscribe")
