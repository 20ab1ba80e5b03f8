"""The service's HTTP API. Each method raises a `ServiceError` when it fails."""

import contextlib
import os
from collections.abc import AsyncGenerator, Callable, Mapping
from http import HTTPStatus
from typing import Self, TypeVar
from urllib.parse import quote

from goaltui.opencode.connection import Connection
from goaltui.opencode.records import (
    Answer,
    Command,
    Event,
    Form,
    InboxItem,
    Json,
    PermissionDecision,
    PermissionRequest,
    Plugin,
    Session,
    Shell,
    ShellOutput,
)
from goaltui.opencode.service import HOW_TO_RESTART, NotFoundError, RequestError, Service, ServiceDownError

T = TypeVar("T")
Directory = str | os.PathLike[str]
Query = Mapping[str, str | int]

SESSIONS_PER_PAGE = 100
OUTPUT_PAGE_BYTES = 65_536


def _path(*segments: str) -> str:
    """An id stays one segment, whatever it holds."""
    return "/api/" + "/".join(quote(segment, safe="") if segment.strip(".") else "-" for segment in segments)


def _at(directory: Directory) -> dict[str, str]:
    return {"location[directory]": os.fspath(directory)}


class Client:
    """Cheap to make. Use it with `async with`, or call `aclose`."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._connection = Connection(service)
        self._request = self._connection.request

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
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

    async def events(self) -> AsyncGenerator[Event, None]:
        """Events from all directories, `server.connected` first. Ends or raises when the service stops."""
        async with contextlib.aclosing(self._connection.stream(_path("event"))) as items:
            async for item in items:
                with self._connection.parsing():
                    event = Event.parse(item)
                yield event

    # Directories

    async def load(self, directory: Directory) -> None:
        """Have the host load a directory. Its plugins and commands come up a moment later."""
        await self._request("GET", _path("location"), query=_at(directory))

    async def plugins(self, directory: Directory) -> list[Plugin]:
        return await self._list(Plugin.parse, _path("plugin"), _at(directory))

    async def commands(self, directory: Directory) -> list[Command]:
        return await self._list(Command.parse, _path("command"), _at(directory))

    # Sessions

    async def create_session(self, directory: Directory, title: str) -> str:
        body = {"location": {"directory": os.fspath(directory)}, "title": title}
        answer = await self._request("POST", _path("session"), body=body)
        with self._connection.parsing():
            return str(answer["data"]["id"])

    async def session_exists(self, session: str) -> bool:
        try:
            await self._request("GET", _path("session", session))
        except NotFoundError:
            return False
        return True

    async def command(self, session: str, name: str, text: str = "") -> None:
        """Run a slash command. `name` has no slash."""
        await self._request("POST", _path("session", session, "command"), body={"name": name, "text": text})

    async def prompt(self, session: str, text: str) -> None:
        """Send a message as the user."""
        await self._request("POST", _path("session", session, "prompt"), body={"text": text})

    async def interrupt(self, session: str) -> None:
        await self._request("POST", _path("session", session, "interrupt"))

    async def active(self) -> set[str]:
        """The sessions that are in a turn. One that only waits for background work is not."""
        return await self._get(set, _path("session", "active"))

    async def children(self, session: str) -> list[Session]:
        """Direct children, newest first."""
        found: list[Session] = []
        query: dict[str, str | int] = {"parentID": session, "limit": SESSIONS_PER_PAGE}
        while True:
            page = await self._request("GET", _path("session"), query=query)
            with self._connection.parsing():
                found += map(Session.parse, page["data"])
                if len(page["data"]) < SESSIONS_PER_PAGE:  # The last page has a cursor too.
                    return found
                query["cursor"] = page["cursor"]["next"]

    async def inbox(self, session: str) -> list[InboxItem]:
        return await self._list(InboxItem.parse, _path("session", session, "inbox"))

    async def delete_inbox_item(self, session: str, item: str) -> None:
        await self._request("DELETE", _path("session", session, "inbox", item))

    async def builtin_goal_active(self, session: str, directory: Directory) -> bool:
        """Whether OpenCode's own goal loop drives the session."""
        path, body = _path("rpc", "opencode.goal", "get"), {"input": {"sessionID": session}}
        try:
            answer = await self._request("POST", path, query=_at(directory), body=body)
        except RequestError as error:
            if error.status == HTTPStatus.BAD_REQUEST:  # This host has none, or it is turned off.
                return False
            raise
        with self._connection.parsing():
            return (answer.get("output") or {}).get("status") == "active"

    # Shells

    async def shells(self, directory: Directory) -> list[Shell]:
        """The running ones, in the foreground and the background alike."""
        return await self._list(Shell.parse, _path("shell"), _at(directory))

    async def shell(self, directory: Directory, shell: str) -> Shell:
        """Also one that has ended, unless it was killed."""
        return await self._get(Shell.parse, _path("shell", shell), _at(directory))

    async def shell_output(
        self, directory: Directory, shell: str, cursor: int = 0, limit: int = OUTPUT_PAGE_BYTES
    ) -> ShellOutput:
        query: Query = {**_at(directory), "cursor": cursor, "limit": limit}
        return await self._get(ShellOutput.parse, _path("shell", shell, "output"), query)

    async def shell_tail(
        self, directory: Directory, shell: str, limit: int = OUTPUT_PAGE_BYTES
    ) -> ShellOutput:
        """The last `limit` bytes."""
        size = (await self.shell_output(directory, shell, limit=1)).size
        return await self.shell_output(directory, shell, max(0, size - limit), limit)

    async def kill_shell(self, directory: Directory, shell: str) -> None:
        """Drops its output too, so read that first."""
        await self._request("DELETE", _path("shell", shell), query=_at(directory))

    async def background(self, session: str) -> None:
        """Move what the session waits for to the background."""
        await self._request("POST", _path("session", session, "background"))

    # Requests that wait for the user. Declining one without a message ends the model's turn.

    async def permissions(self, session: str) -> list[PermissionRequest]:
        return await self._list(PermissionRequest.parse, _path("session", session, "permission"))

    async def reply_permission(
        self, session: str, request: str, decision: PermissionDecision, message: str | None = None
    ) -> None:
        body = {"decision": decision, **({"message": message} if message else {})}
        await self._request("POST", _path("session", session, "permission", request, "reply"), body=body)

    async def forms(self, session: str) -> list[Form]:
        return await self._list(Form.parse, _path("session", session, "form"))

    async def answer_form(self, session: str, form: str, answers: Mapping[str, Answer]) -> None:
        """`answers` goes by each field's `key`."""
        path = _path("session", session, "form", form, "reply")
        await self._request("POST", path, body={"answer": dict(answers)})

    async def decline_form(self, session: str, form: str, message: str) -> None:
        await self._request("DELETE", _path("session", session, "form", form), query={"message": message})
