"""What a simulated model can do in a turn. Each method is one model step."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from goaltui.guard.engine import events
from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.host_state import Ask, Fault, Work
from goaltui.guard.model.proof import CallState
from goaltui.guard.runtime.host import Role, ToolResult, ToolUse

if TYPE_CHECKING:
    from goaltui.guard.simulation.session import Session

Model = Callable[["Turn"], Awaitable[None]]
Process = Callable[[], Coroutine[Any, Any, ToolResult]]


class ProviderError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Turn:
    def __init__(self, session: Session, prompt: str) -> None:
        self.session, self.prompt = session, prompt
        self._host, self._place = session.host, session.place

    async def think(self, seconds: float | None = None) -> None:
        host, session = self._host, self.session
        session.call_heard = host.heard[self._place.root] = host.now()
        if await self._call_is_refused():
            session.interrupt()
        await asyncio.sleep(host.step_seconds if seconds is None else seconds)
        session.call_heard = None
        session.spend += host.step_spend
        await self._tell(events.Metered(self._place.session, session.spend))

    async def say(self, words: str) -> None:
        await self.think()
        if self._place.role is Role.MAIN:
            await self._tell(events.ModelSpoke(words))

    async def fail(self, kind: str, message: str, retry_after: float | None = None) -> None:
        """Have the provider refuse, which ends the turn."""
        await self._call_is_refused()
        await asyncio.sleep(self._host.step_seconds)
        raise ProviderError(Fault(message, True, kind, retry_after))

    async def tool(self, name: str, **arguments: object) -> str:
        """Call one of the guard's own tools."""

        async def run() -> ToolResult:
            return ToolResult(output=await self._host.supervisor.requests.tool(self._place, name, arguments))

        return await self._call(self._use(name, json.dumps(arguments)), run)

    async def other_tool(self, name: str, given: str, output: str) -> str:
        """Call one of the host's tools, which answers with `output`."""
        return await self._call(self._use(name, given), lambda: asyncio.sleep(0, ToolResult(output=output)))

    async def write(self, path: str, text: str) -> str:
        async def run() -> ToolResult:
            await asyncio.to_thread(Path(self._place.directory, path).write_text, text, "utf-8")
            return ToolResult(output=f"Wrote {path}", files=(path,))

        return await self._call(replace(self._use("write", text), subject=path, writes=(path,)), run)

    async def shell(
        self, command: str, process: Process | None = None, *, background: bool = False, file: str = ""
    ) -> str:
        """Really run the command, unless a `process` stands in for it. `file` is where it prints."""

        async def really() -> ToolResult:
            finished = await Execution(Path(self._place.directory)).run(command)
            return ToolResult(output=finished.output, exit=finished.exit)

        work = self._work("shell", self._host.new_id("sh"), self._place.session, command, file)
        use = replace(self._use("shell", command), is_shell=True)
        return await self._call(use, lambda: self._see_through(work, process or really, background))

    async def subagent(self, title: str, model: Model, *, background: bool = False) -> str:
        child = self._host.open_child(self.session, Role.SUBAGENT, model)

        async def process() -> ToolResult:
            await self._host.play(child, title)
            return ToolResult(output=f"{title} is over")

        work = self._work("subagent", child.place.session, child.place.session, title, "")
        return await self._call(
            self._use("subagent", title), lambda: self._see_through(work, process, background)
        )

    async def ask(self, kind: Literal["permission", "question"], text: str) -> str:
        """Wait until the host's `answer` is called, or the guard declines."""
        await self.think()
        host = self._host
        ask = Ask(kind=kind, id=host.new_id("ask"), session=self._place.session, text=text, time=host.now())
        answer = self.session.asks[ask] = asyncio.Future[str]()
        try:
            await self._tell(events.Asked(ask))
            return await answer
        finally:
            self.session.asks.pop(ask, None)

    async def _call_is_refused(self) -> bool:
        session = self.session
        clearance = await self._host.supervisor.loop.model_calling(
            self._place, session.spend, planning=session.planning, model=session.model_name
        )
        return bool(clearance.refusal)

    async def _see_through(self, work: Work, process: Process, background: bool) -> ToolResult:
        job = self.session.start_job(work, process)
        if background:
            self.session.release()
        try:
            either: list[asyncio.Future[Any]] = [job.task, job.released]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if not job.released.done():
                job.task.cancel()
                self.session.forget(job)
        if job.released.done():
            return ToolResult(output="", state=CallState.RUNNING, shell=work.id)
        return job.task.result()

    async def _call(self, use: ToolUse, run: Process) -> str:
        self.session.calls[use.id] = use.tool
        try:
            await self.think()
            return await self._guarded(use, run)
        finally:
            del self.session.calls[use.id]

    async def _guarded(self, use: ToolUse, run: Process) -> str:
        calls = self._host.supervisor.calls
        if refusal := (await calls.before(self._place, use)).refusal:
            calls.refused(self._place, refusal)
            return refusal
        result = await run()
        note = await calls.note_on(self._place, use, result)
        await calls.after(self._place, use, result)
        return result.output + note

    async def _tell(self, event: events.Event) -> None:
        self._host.heard[self._place.root] = self._host.now()
        await self._host.supervisor.loop.tell(self._place, event)

    def _use(self, tool: str, given: str) -> ToolUse:
        return ToolUse(id=self._host.new_id("call"), tool=tool, input=given, directory=self._place.directory)

    def _work(
        self, kind: Literal["shell", "subagent"], name: str, session: str, label: str, file: str
    ) -> Work:
        started = self._host.now()
        return Work(
            kind=kind, id=name, session=session, label=label, started=started, foreground=True, file=file
        )
