"""The transcript's screen: it follows one session at a time, pages through its history and searches it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from goaltui.dashboard.state.board import Board
from goaltui.dashboard.state.link import Reach
from goaltui.dashboard.transcript.pane import Spot, TranscriptPane
from goaltui.dashboard.transcript.rows import load_lexers
from goaltui.dashboard.transcript.window import NEWER, OLDER, Window
from goaltui.dashboard.widgets import keys, styles, summary
from goaltui.dashboard.widgets.feedback import spawn, tell
from goaltui.dashboard.widgets.lines import Page
from goaltui.dashboard.widgets.search import Search
from goaltui.dashboard.widgets.view import View
from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Goal
from goaltui.opencode.service.transcript import Entry
from goaltui.text import one_line

FRAME_SECONDS = 0.1
RETRY_SECONDS = 2
MARGIN = 30  # The next page is fetched when the cursor is this many entries from the window's edge.


class Transcript(View):
    AUTO_FOCUS = "#transcript"
    BINDINGS = [*keys.TRANSCRIPT, keys.FOLLOW]

    def __init__(self, board: Board, goal: Goal) -> None:
        super().__init__(board, goal.workspace.root)
        self.goal = goal
        self.pane = TranscriptPane(Window(board.link, goal.session))
        self.tabs = Page(self._tab_row, name="sessions", classes="bar")
        self.tabs.can_focus = False
        self.search = Search("Search this session, from the cursor back", self.pane)
        self._sessions = {goal.session: "Main"}  # Their titles.
        self._trouble = ""
        self._frame_due = self._sliding = False

    def body(self) -> ComposeResult:
        yield self.tabs
        yield self.pane
        yield self.search

    def on_mount(self) -> None:
        self._open(self.goal.session)
        spawn(self, self._follow_sessions, group="watch sessions")

    def catch_up(self) -> None:
        goal, pane = self.board.goals.get(self.goal.id, self.goal), self.pane
        pane.notice = self._trouble or ("Nothing has been said yet." if pane.window.loaded else "Loading…")
        mode = (
            "not live: OpenCode doesn't answer" if self._trouble else "f follows" if pane.cursor else "live"
        )
        pane.set_title(
            f"Transcript: {summary.title(goal)}", f"/{pane.sought} · {mode}" if pane.sought else mode
        )
        self.tabs.display = len(self._sessions) > 1

    def _tab_row(self, width: int) -> list[Content]:
        """Names the sessions. Where they don't all fit, the row starts just before the one shown."""
        shown = list(self._sessions).index(self.pane.window.session)
        tabs = [
            styles.line((f" {one_line(title, 28)} ", "bold reverse" if index == shown else styles.MUTED))
            for index, title in enumerate(self._sessions.values())
        ]
        count = styles.line((f"{shown + 1} of {len(tabs)} ", styles.MUTED))
        fits = sum(tab.cell_length for tab in tabs[: shown + 1]) < width - count.cell_length - 3
        first = 0 if fits else max(0, shown - (width >= 80))
        return [styles.spread(styles.line(" ", *tabs[first:]), count, width)]

    def _open(self, session: str) -> None:
        self._sessions.setdefault(session, "Subagent")
        self.workers.cancel_group(self, "slide")
        self.pane.window, self._sliding = Window(self.board.link, session), False
        self.pane.place(None)
        spawn(self, partial(self._follow, self.pane.window), group="watch entries")

    async def _follow_sessions(self) -> None:
        while True:
            with suppress(GoaltuiError):  # `_follow` meets the same trouble, and shows it.
                children = await self.board.link.children(self.goal.session)
                if children.items() - self._sessions.items():
                    self._sessions |= children
                    self.sync()
            await asyncio.sleep(RETRY_SECONDS)

    async def _follow(self, window: Window) -> None:
        while True:
            try:
                async with aclosing(self.board.link.follow(window.session)) as stream:
                    async for item in stream:
                        self._trouble = ""
                        if isinstance(item, Entry):
                            await load_lexers([item])
                            window.take(item)
                        else:
                            await load_lexers(item.entries)
                            window.begin(item)
                        self._draw_soon()
            except GoaltuiError as error:
                self._trouble = self._explained(error)
                self._draw_soon()
            await asyncio.sleep(RETRY_SECONDS)

    def _explained(self, error: GoaltuiError) -> str:
        if self.board.standalone and self.board.connection.reach is not Reach.CONNECTED:
            return "OpenCode runs standalone, so the transcript is only in its own window."
        return f"The transcript comes from OpenCode. {error}"

    def _draw_soon(self) -> None:
        """Draws at most once a frame, however many events arrive."""
        window = self.pane.window
        if window.overflows and (self.pane.cursor or window.has_more(NEWER)):
            window.stop_growing()
        elif window.overflows and not self._sliding:
            self._slide(partial(window.jump, NEWER))
        if not self._frame_due:
            self._frame_due = True
            self.set_timer(FRAME_SECONDS, self._draw)

    def _draw(self) -> None:
        self._frame_due = False
        self.catch_up()
        self.pane.redraw()

    def _slide(self, move: Callable[[], Awaitable[None]]) -> None:
        """Moves the window, in place of any move that is under way."""

        async def slide() -> None:
            try:
                await move()
            except GoaltuiError:
                self._sliding = False
                raise
            self._sliding = False
            self.on_transcript_pane_moved()

        self._sliding = True
        spawn(self, slide, group="slide")

    def on_transcript_pane_moved(self) -> None:
        pane, window = self.pane, self.pane.window
        self.sync()
        room = {OLDER: pane.index, NEWER: len(window.entries) - 1 - pane.index}
        for way, entries in room.items():
            wanted = entries < MARGIN and window.has_more(way)
            if wanted and not self._sliding and window.can_spare(way, pane.index):
                self._slide(partial(window.extend, way))

    def on_transcript_pane_edge(self, message: TranscriptPane.Edge) -> None:
        self._slide(partial(self._jump, message.way))

    async def _jump(self, way: int) -> None:
        window = self.pane.window
        if window.has_more(way):
            await window.jump(way)
        self.pane.place(Spot(window.entries[0].id) if way == OLDER and window.entries else None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "session":
            return len(self._sessions) > 1
        return action != "match" or bool(self.pane.sought)

    def action_follow(self) -> None:
        if self.pane.cursor:
            self.pane.action_edge(NEWER)
        else:
            self.pane.action_step(0)

    def action_session(self, by: int) -> None:
        order = list(self._sessions)
        self._open(order[(order.index(self.pane.window.session) + by) % len(order)])

    def action_unfold(self) -> None:
        if (entry := self.pane.entry) and entry.child:
            self._open(entry.child)
        else:
            self.pane.toggle_fold()

    def action_search(self) -> None:
        self.search.open()

    def on_input_submitted(self) -> None:
        self.pane.sought = self.search.text
        self.search.close()
        if self.pane.sought:
            self._slide(partial(self._find, self.pane.index, OLDER))

    def action_match(self, way: int) -> None:
        self._slide(partial(self._find, self.pane.index + way, way))

    async def _find(self, start: int, way: int) -> None:
        self.pane.set_title(f"Transcript: {summary.title(self.goal)}", "searching…")
        if found := await self.pane.window.find(self.pane.sought, start, way):
            self.pane.show_match(found)
        else:
            tell(self, f"Nothing {'earlier' if way == OLDER else 'later'} mentions “{self.pane.sought}”.")

    def action_back(self) -> None:
        if self.search.display or self.pane.sought:
            self.search.close()
            self.pane.sought = ""
            self.sync()
        else:
            self.dismiss()

    def action_copy(self) -> None:
        if entry := self.pane.entry:
            self.copy(entry.text)

    def action_opencode(self) -> None:
        self.open_opencode(self.pane.window.session)
