"""The link to the user's own OpenCode service."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from goaltui.dashboard.state.link import Connection, Reach
from goaltui.errors import GoaltuiError
from goaltui.guard.model.host_state import Ask, Work
from goaltui.opencode.service import discovery

if TYPE_CHECKING:
    from goaltui.opencode.service.client import Client
    from goaltui.opencode.service.records import Answer, FormField, PermissionDecision
    from goaltui.opencode.service.transcript import Cursor, Entry, HistoryPage

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 8.0
# Without a message, OpenCode would end the model's turn.
REJECTED = "The user rejected this. Find another way, or block the goal if there is none."
DECLINED = "The user chose not to answer. Use your own judgement, or block the goal if you can't."


class ServiceLink:
    def __init__(self) -> None:
        self._recheck = asyncio.Event()

    async def connections(self) -> AsyncIterator[Connection]:
        # httpx takes long enough to load that a keystroke would wait for it.
        await asyncio.to_thread(importlib.import_module, "goaltui.opencode.service.client")
        bridged, patience = False, FIRST_RETRY_SECONDS
        while True:
            self._recheck.clear()
            bridged = bridged or await asyncio.to_thread(_is_bridged)
            try:
                async with await _client() as client:
                    await client.verify()
                    yield Connection(Reach.CONNECTED, "", bridged, client.service.version, client.service.pid)
                    hurried = await self._wait(client, None if bridged else patience)
            except discovery.ServiceError as error:
                yield Connection(await asyncio.to_thread(_reach_after, error), str(error), bridged)
                hurried = await self._wait(None, patience)
            patience = FIRST_RETRY_SECONDS if hurried else min(patience * 2, LAST_RETRY_SECONDS)

    async def _wait(self, client: Client | None, patience: float | None) -> bool:
        """Whether something suggested, in that time, that the connection has changed."""
        over = asyncio.Event()  # Cancelling a watcher would wait for its thread's next time-out.
        signs = [self._recheck.wait(), _service_file_changed(over), *([_hung_up(client)] if client else [])]
        tasks = [asyncio.create_task(sign) for sign in signs]
        try:
            done, _ = await asyncio.wait(tasks, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            return bool(done)
        finally:
            over.set()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def start_service(self) -> None:
        await asyncio.to_thread(discovery.start_service)
        self._recheck.set()

    async def install_bridge(self) -> None:
        from goaltui.setup.install import install

        await asyncio.to_thread(install)
        self._recheck.set()

    async def load(self, directory: str) -> None:
        async with await _client() as client:
            await client.load(directory)

    async def background(self, shell: Work) -> None:
        async with await _client() as client:
            await client.background(shell.session)

    async def end_shell(self, directory: str, shell: Work) -> None:
        async with await _client() as client:
            await client.kill_shell(directory, shell.id)

    async def children(self, session: str) -> Mapping[str, str]:
        async with await _client() as client:
            return await client.children(session)

    async def history(self, session: str, cursor: Cursor) -> HistoryPage:
        async with await _client() as client:
            return await client.history(session, cursor)

    async def follow(self, session: str) -> AsyncGenerator[HistoryPage | Entry, None]:
        async with await _client() as client, contextlib.aclosing(client.follow(session)) as stream:
            async for item in stream:
                yield item

    async def terminal_command(self, session: str) -> Sequence[str]:
        if program := await asyncio.to_thread(discovery.find_opencode):
            return str(program), "--session", session
        raise GoaltuiError("`opencode` is not on PATH, so it can't be opened from here.")

    async def questions(self, ask: Ask) -> Sequence[FormField]:
        async with await _client() as client:
            for form in await client.forms(ask.session):
                if form.id == ask.id:
                    return form.fields
        raise GoaltuiError("That question is no longer open: it was answered elsewhere, or timed out.")

    async def answer(self, ask: Ask, answers: Mapping[str, Answer]) -> None:
        async with await _client() as client:
            await client.answer_form(ask.session, ask.id, answers)

    async def permit(self, ask: Ask, decision: PermissionDecision) -> None:
        async with await _client() as client:
            await client.reply_permission(
                ask.session, ask.id, decision, REJECTED if decision == "reject" else None
            )

    async def decline(self, ask: Ask) -> None:
        async with await _client() as client:
            await client.decline_form(ask.session, ask.id, DECLINED)


async def _client() -> Client:
    from goaltui.opencode.service.client import Client

    return Client(await asyncio.to_thread(discovery.read_service))


def _reach_after(error: discovery.ServiceError) -> Reach:
    if not isinstance(error, discovery.ServiceMissingError | discovery.ServiceDownError):
        return Reach.UNUSABLE
    return Reach.DOWN if discovery.find_opencode() else Reach.MISSING


def _is_bridged() -> bool:
    from goaltui.guard.workspace.project import project_root
    from goaltui.setup.install import InstallError, State, installed

    try:
        return (
            installed().state is not State.MISSING
            or installed(project_root(Path())).state is not State.MISSING
        )
    except (InstallError, OSError):
        return False  # Installing it then names the cause.


async def _hung_up(client: Client) -> None:
    """A killed service leaves its file behind, but its event stream ends at once."""
    with contextlib.suppress(discovery.ServiceError):
        await client.hung_up()
    await asyncio.sleep(0.2)  # A stream that can't be opened at all must not make a busy loop.


async def _service_file_changed(over: asyncio.Event) -> None:
    from watchfiles import awatch

    file = discovery.service_file()
    try:
        changes = awatch(
            file.parent,
            watch_filter=lambda _, path: Path(path).name == file.name,
            recursive=False,
            step=250,
            stop_event=over,
        )
        async with contextlib.aclosing(changes):
            await anext(changes, None)
    except OSError:  # OpenCode has yet to make the folder. The other signs will do.
        await over.wait()
