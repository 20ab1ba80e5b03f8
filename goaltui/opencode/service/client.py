"""The service's HTTP API. Each method raises a `ServiceError` when it fails."""

import contextlib
import os
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import Self, TypeVar
from urllib.parse import quote

from goaltui.guard.model.catalog import Catalog
from goaltui.opencode.service import records
from goaltui.opencode.service.catalog import parse_catalog
from goaltui.opencode.service.connection import Connection
from goaltui.opencode.service.discovery import HOW_TO_RESTART, Service, ServiceDownError
from goaltui.opencode.service.records import Json
from goaltui.opencode.service.transcript import Cursor, Entry, HistoryPage, Transcriber

PAGE_MESSAGES = 50
T = TypeVar("T")
Directory = str | os.PathLike[str]
Query = Mapping[str, str | int]
_PASSWORD_VARIABLES = ("OPENCODE_PASSWORD", "OPENCODE_SERVER_PASSWORD")


def _path(*segments: str) -> str:
    """Build an API path, in which each id stays one segment whatever it holds."""
    return "/api/" + "/".join(quote(segment, safe="") if segment.strip(".") else "-" for segment in segments)


def _at(directory: Directory) -> dict[str, str]:
    return {"location[directory]": os.fspath(directory)}


class Client:
    """Calls the service. Use it with `async with`."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._connection = Connection(service)
        self._request = self._connection.request

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close()

    async def _get(self, parse: Callable[[Json], T], path: str, query: Query | None = None) -> T:
        answer = await self._request("GET", path, query=query)
        with self._connection.parsing():
            return parse(answer["data"])

    async def _list(self, parse: Callable[[Json], T], path: str, query: Query | None = None) -> list[T]:
        return await self._get(lambda items: [parse(item) for item in items], path, query)

    async def verify(self) -> None:
        """Make sure that the process named in `service.json` is the one that answers."""
        info = await self._request("GET", _path("info"))
        with self._connection.parsing():
            pid = int(info["pid"])
        if pid != self.service.pid:
            cause = f"it names pid {self.service.pid}, but pid {pid} answers"
            raise ServiceDownError(f"service.json is stale: {cause}. {HOW_TO_RESTART}")

    async def events(self) -> AsyncGenerator[records.Event, None]:
        """Yield the events of all directories, `server.connected` first, until the service stops."""
        async with contextlib.aclosing(self._connection.stream(_path("event"))) as items:
            async for item in items:
                with self._connection.parsing():
                    event = records.Event.parse(item)
                yield event

    async def hung_up(self) -> None:
        """Return when the service stops. It is asked to send no events meanwhile."""
        async for _ in self._connection.stream(_path("event") + "?types=server.connected"):
            pass

    # Directories

    async def load(self, directory: Directory) -> None:
        """Have the host load a directory. Its plugins and commands come up a moment later."""
        await self._request("GET", _path("location"), query=_at(directory))

    async def plugins(self, directory: Directory) -> list[records.Plugin]:
        return await self._list(records.Plugin.parse, _path("plugin"), _at(directory))

    async def commands(self, directory: Directory) -> dict[str, str]:
        """Map the slash commands to their descriptions."""
        return await self._get(
            lambda items: {item["name"]: item.get("description", "") for item in items},
            _path("command"),
            _at(directory),
        )

    async def catalog(self, directory: Directory) -> Catalog:
        """List the models and agents, as a new session would find them."""
        paths = (_path("model"), _path("agent"), _path("model", "default"))
        models, agents, default = [await self._request("GET", path, query=_at(directory)) for path in paths]
        with self._connection.parsing():
            return parse_catalog(models["data"], agents["data"], default.get("data"), {})

    # Sessions

    async def create_session(self, directory: Directory, title: str) -> str:
        body = {"location": {"directory": os.fspath(directory)}, "title": title}
        answer = await self._request("POST", _path("session"), body=body)
        with self._connection.parsing():
            return str(answer["data"]["id"])

    async def set_environment(self, session: str, variables: Mapping[str, str]) -> None:
        """Set the environment of the session's shells, as OpenCode's clients do. A restart forgets it."""
        passed = {
            name: value.encode(errors="replace").decode()
            for name, value in variables.items()
            if name not in _PASSWORD_VARIABLES
        }
        await self._request("PUT", _path("session", session, "environment"), body={"variables": passed})

    async def active(self) -> set[str]:
        """List the sessions that are in a turn. One that only waits for background work is not."""
        return await self._get(set, _path("session", "active"))

    async def inbox(self, session: str) -> list[records.InboxItem]:
        return await self._list(records.InboxItem.parse, _path("session", session, "inbox"))

    async def children(self, session: str) -> dict[str, str]:
        """Map the latest subagents and reviewers of a session to their titles, oldest first."""
        query: Query = {"parentID": session, "limit": 200}
        found = await self._list(
            lambda item: (item["time"]["created"], item["id"], item.get("title", "")), _path("session"), query
        )
        return {child: title for _, child, title in sorted(found)}

    async def history(self, session: str, cursor: Cursor) -> HistoryPage:
        where = {"cursor": cursor.token} if cursor.token else {"order": "asc" if cursor.ascending else "desc"}
        answer = await self._request(
            "GET", _path("session", session, "message"), query={"limit": PAGE_MESSAGES, **where}
        )
        with self._connection.parsing():
            return HistoryPage.parse(answer, cursor.ascending)

    async def follow(self, session: str) -> AsyncGenerator[HistoryPage | Entry, None]:
        """Yield a session's newest page of history, and then each entry as it appears or changes."""
        async with contextlib.aclosing(self.events()) as events:
            await anext(events, None)  # Events are not replayed, so the subscription comes first.
            newest = await self.history(session, Cursor())
            yield newest
            transcriber = Transcriber(newest.entries)
            async for event in events:
                if event.data.get("sessionID") == session:
                    with self._connection.parsing():
                        entry = transcriber.take(event)
                    if entry:
                        yield entry

    # Shells

    async def shells(self, directory: Directory) -> list[records.Shell]:
        """List the running shells, in the foreground and the background alike."""
        return await self._list(records.Shell.parse, _path("shell"), _at(directory))

    async def kill_shell(self, directory: Directory, shell: str) -> None:
        """End a shell. The service then drops its output, so read that first."""
        await self._request("DELETE", _path("shell", shell), query=_at(directory))

    async def background(self, session: str) -> None:
        """Move what the session waits for to the background."""
        await self._request("POST", _path("session", session, "background"))

    # Requests that wait for the user. Declining one without a message ends the model's turn.

    async def permissions(self, session: str) -> list[records.PermissionRequest]:
        return await self._list(records.PermissionRequest.parse, _path("session", session, "permission"))

    async def reply_permission(
        self, session: str, request: str, decision: records.PermissionDecision, message: str | None = None
    ) -> None:
        body = {"decision": decision, **({"message": message} if message else {})}
        await self._request("POST", _path("session", session, "permission", request, "reply"), body=body)

    async def forms(self, session: str) -> list[records.Form]:
        return await self._list(records.Form.parse, _path("session", session, "form"))

    async def answer_form(self, session: str, form: str, answers: Mapping[str, records.Answer]) -> None:
        """Answer a form, by each field's `key`."""
        path = _path("session", session, "form", form, "reply")
        await self._request("POST", path, body={"answer": dict(answers)})

    async def decline_form(self, session: str, form: str, message: str) -> None:
        await self._request("DELETE", _path("session", session, "form", form), query={"message": message})
