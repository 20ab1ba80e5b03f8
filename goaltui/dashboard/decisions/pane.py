"""A window on the decision log, which slides as the cursor nears its edge."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from textual import events
from textual.content import Content
from textual.worker import WorkerCancelled

from goaltui.dashboard.decisions import entries
from goaltui.dashboard.state.board import Board
from goaltui.dashboard.widgets import styles, summary
from goaltui.dashboard.widgets.feedback import explaining, spawn, tell
from goaltui.dashboard.widgets.picker import Item, Picker
from goaltui.guard.model.journal import PROBLEMS, Decision
from goaltui.guard.store.log import Log, LogFilter

PAGE = 150
MARGIN = 60
TYPING_SECONDS = 0.06


class LogPane(Picker[int]):
    def __init__(self, board: Board, matching: LogFilter, *, name: str) -> None:
        super().__init__(name=name)
        self.board = board
        self.matching = matching
        self.following = True
        self.placeholder = self._nothing
        self._window: list[Decision] = []
        self._seen: int | None = None  # While following: the last id that was looked at, matching or not.
        self._more_before = self._more_after = self._busy = False

    @property
    def decision(self) -> Decision | None:
        return next((each for each in self._window if each.id == self.cursor), None)

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus or not self.following

    @property
    def mode(self) -> str:
        return "following" if self.following else "f follows"

    def narrow(self, matching: LogFilter) -> None:
        if matching != self.matching:
            self.matching = matching
            self._window = []
            self.follow()

    def follow(self) -> None:
        self.following, self._seen = True, None
        self._start(self._catch_up)

    def toggle_following(self) -> None:
        if self.following:
            self._stop_following()
        else:
            self.follow()

    def sync(self) -> None:
        if self.following and not self._busy:
            self._start(self._catch_up)

    async def settle(self) -> None:
        """Waits for the reading that is under way."""
        for worker in [each for each in self.workers if each.node is self]:
            with suppress(WorkerCancelled):
                await worker.wait()

    def jump_to_problem(self, direction: int) -> None:
        self._start(partial(self._find_problem, direction))

    def select(self, key: int) -> None:
        if key != self.cursor:
            self._stop_following()
        super().select(key)
        ids = [each.id for each in self._window]
        near_edge = (self._more_before and key in ids[:MARGIN]) or (self._more_after and key in ids[-MARGIN:])
        if near_edge and not self.following and not self._busy:
            self._start(partial(self._centre_on, key, move=False))

    def action_edge(self, by: int) -> None:
        if by > 0:
            self.follow()
        else:
            self._stop_following()
            self._start(partial(self._centre_on, 0, move=True))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.prevent_default().stop()
        self.action_step(-3)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.prevent_default().stop()
        self.action_step(3)

    def _stop_following(self) -> None:
        if self.following:
            self.following, self._more_after, self._busy = False, True, False
            self.workers.cancel_group(self, "log")
            self.post_message(self.Moved())

    def _start(self, job: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            with explaining(self):
                await job()
            self._busy = False

        self._busy = True
        spawn(self, run, group="log")

    async def _read(self, query: Callable[[Log], list[Decision]], *, scans: bool = False) -> list[Decision]:
        """Runs a query, on a connection of its own if it may pass over the whole log."""
        if scans or self.matching.text or self.matching.kinds:
            await asyncio.sleep(TYPING_SECONDS)  # The next letter can cancel this, but not the thread.
            return await self.board.read_slowly(lambda store: query(store.log))
        return await self.board.read(lambda store: query(store.log))

    async def _catch_up(self) -> None:
        while (newest := await self.board.read(lambda store: store.log.newest())) != self._seen:
            seen, matching = self._seen or 0, self.matching
            found = await self._read(
                partial(Log.between, after=seen, until=newest, matching=matching, limit=PAGE)
            )
            self._seen = newest
            if found or not seen:
                self._window = [*(self._window if seen else []), *found][-PAGE:]
                self._more_before = len(self._window) == PAGE
                self._present(self._window[-1].id if self._window else None)

    async def _centre_on(self, position: int, move: bool) -> None:
        matching = self.matching
        self._window = await self._read(
            lambda log: log.before(position, matching, PAGE) + log.after(position - 1, matching, PAGE)
        )
        later = [each.id for each in self._window if each.id >= position]
        self._more_before, self._more_after = len(self._window) - len(later) == PAGE, len(later) == PAGE
        self._present(later[0] if move and later else None)

    async def _find_problem(self, direction: int) -> None:
        """Moves to the next or previous problem. From the end of a followed log, both mean the latest."""
        kinds = PROBLEMS.intersection(self.matching.kinds or PROBLEMS)
        problems, here = replace(self.matching, kinds=kinds), None if self.following else self.cursor

        def search(log: Log) -> list[Decision]:
            if direction > 0 and here is not None:
                return log.after(here, problems, 1) or log.after(0, problems, 1)
            return log.before(here, problems, 1) or log.before(None, problems, 1)

        if kinds and (found := await self._read(search, scans=True)):
            self.following = False
            await self._centre_on(found[0].id, move=True)
            self.post_message(self.Moved())
        else:
            tell(self, "No problems in this log.")

    def _present(self, cursor: int | None) -> None:
        self.show([Item(each.id, partial(self._draw, each)) for each in self._window], cursor)
        if cursor is not None:
            self.select(cursor)

    def _draw(self, decision: Decision, width: int) -> list[Content]:
        owner = None if self.matching.goal is not None else self.owner(decision)
        return [entries.row(decision, self.board.now, width, owner)]

    def owner(self, decision: Decision) -> str:
        goal = self.board.goals.get(decision.goal)
        return summary.title(goal) if goal else decision.goal or "the guard"

    def _nothing(self, width: int) -> list[Content]:
        filtered = self.matching.text or self.matching.kinds
        return [styles.hint("No matches. `esc` clears the filter." if filtered else "No decisions yet.")]
