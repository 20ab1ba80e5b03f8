"""Writes down what the scripted models do, in the form in which OpenCode would report it."""

import asyncio
import difflib
import json
from collections import defaultdict
from collections.abc import AsyncGenerator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from goaltui.guard.runtime.host import ToolResult, ToolUse
from goaltui.guard.simulation.turn import Model, Process, Turn
from goaltui.opencode.service.transcript import Cursor, Entry, HistoryPage, Patch, Voice


class Transcripts:
    """Holds every session's entries. A demo is short, so its history is one page."""

    def __init__(self) -> None:
        self._entries: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        self._followers: defaultdict[str, list[asyncio.Queue[Entry]]] = defaultdict(list)

    def recording(self, model: Model) -> Model:
        async def play(turn: Turn) -> None:
            recorded = _RecordedTurn(turn, self)
            recorded.add(Voice.NOTICE, turn.prompt.removeprefix("[goal] "))
            await model(recorded)

        return play

    def put(self, session: str, entry: Entry) -> Entry:
        self._entries[session][entry.id] = entry
        for follower in self._followers[session]:
            follower.put_nowait(entry)
        return entry

    def history(self, session: str, cursor: Cursor) -> HistoryPage:
        if cursor.token:
            return HistoryPage((), None, None)
        return HistoryPage(tuple(self._entries[session].values()), Cursor("beyond"), Cursor("beyond"))

    async def follow(self, session: str) -> AsyncGenerator[HistoryPage | Entry, None]:
        self._followers[session].append(follower := asyncio.Queue[Entry]())
        try:
            yield self.history(session, Cursor())
            while True:
                yield await follower.get()
        finally:
            self._followers[session].remove(follower)


class _RecordedTurn(Turn):
    def __init__(self, turn: Turn, transcripts: Transcripts) -> None:
        super().__init__(turn.session, turn.prompt)
        self._transcripts = transcripts

    def add(self, voice: Voice, text: str) -> Entry:
        return self._put(Entry(self._host.new_id("msg"), self._host.now(), voice, text))

    def _put(self, entry: Entry) -> Entry:
        return self._transcripts.put(self._place.session, entry)

    async def say(self, words: str) -> None:
        entry, pieces = self.add(Voice.TEXT, ""), words.split(" ")
        for count in range(1, len(pieces) + 1):
            self._put(replace(entry, text=" ".join(pieces[:count])))
            await asyncio.sleep(self._host.step_seconds / 20)
        await super().say(words)

    async def fail(self, kind: str, message: str, retry_after: float | None = None) -> None:
        self.add(Voice.ERROR, message)
        await super().fail(kind, message, retry_after)

    async def ask(self, kind: Literal["permission", "question"], text: str) -> str:
        entry = self._begin(kind, text)
        answer = await super().ask(kind, text)
        self._put(replace(entry, finished=True, detail=answer))
        return answer

    async def _call(self, use: ToolUse, run: Process) -> str:
        given = json.loads(use.input).values() if use.tool.startswith("goal_") else [use.subject or use.input]
        entry = self._begin(use.tool, " ".join(map(str, given)))
        patches = [await asyncio.to_thread(_patch, use, path) for path in use.writes]
        results: list[ToolResult] = []

        async def watched() -> ToolResult:
            results.append(await run())
            return results[0]

        output = await super()._call(use, watched)
        failure = "failed" if not results else f"exit {results[0].exit}" if results[0].exit else ""
        self._put(replace(entry, finished=True, detail=output, failure=failure, patches=tuple(patches)))
        return output

    def _begin(self, tool: str, subject: str) -> Entry:
        return self._put(Entry(self._host.new_id("msg"), self._host.now(), Voice.TOOL, subject, False, tool))


def _patch(use: ToolUse, path: str) -> Patch:
    file = Path(use.directory, path)
    before = file.read_text("utf-8") if file.exists() else ""
    return Patch(
        path, "\n".join(difflib.unified_diff(before.splitlines(), use.input.splitlines(), lineterm=""))
    )
