"""Scrolls through a transcript. Only the entries in view are ever drawn, whatever its length."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message

from goaltui.dashboard.transcript import rows
from goaltui.dashboard.transcript.window import NEWER, OLDER, Window
from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.lines import Page
from goaltui.opencode.service.transcript import Entry

MOST_DRAWN = 200


class Spot(NamedTuple):
    entry: str
    row: int = 0


class TranscriptPane(Page):
    class Moved(Message):
        """The cursor has moved, or has begun or ceased to follow."""

    @dataclass
    class Edge(Message):
        """The user wants one end of the session, which may lie outside the window."""

        way: int

    def __init__(self, window: Window) -> None:
        super().__init__(self._view, name="transcript", classes="pane picker")
        self.window = window
        self.cursor: Spot | None = None  # None while it follows the newest row.
        self.sought = ""
        self.notice = ""  # Stands in for an empty transcript.
        self._cursor_y = 0
        self._unfolded: set[str] = set()
        self._drawn: dict[str, tuple[object, list[Content]]] = {}
        self._in_view: list[Spot] = []

    @property
    def index(self) -> int:
        """The index in the window of the cursor's entry, or else of the last one."""
        return self.window.places.get(self.cursor.entry if self.cursor else "", len(self.window.entries) - 1)

    @property
    def entry(self) -> Entry | None:
        return self.window.entries[self.index] if self.window.entries else None

    def place(self, cursor: Spot | None, y: int = 0) -> None:
        self.cursor, self._cursor_y = cursor, y
        self.redraw()
        self.post_message(self.Moved())

    def show_match(self, entry_id: str) -> None:
        """Unfolds an entry, and puts the cursor on its first row with the words sought."""
        self._unfolded.add(entry_id)
        drawn = self._rows_of(self.window.entries[self.window.places[entry_id]])
        found = (number for number, row in enumerate(drawn) if self.sought.casefold() in row.plain.casefold())
        self.place(Spot(entry_id, next(found, 0)), self.size.height // 2)

    def toggle_fold(self) -> None:
        if entry := self.entry:
            self._unfolded ^= {entry.id}
            first_row = int(not self._rows_of(entry)[0])
            self.place(Spot(entry.id, first_row), min(self._y, self.size.height // 2))

    def action_step(self, by: int) -> None:
        if not self.window.entries or not self.columns:
            return
        spots = [spot for spot, _ in islice(self._walk(NEWER if by > 0 else OLDER), abs(by) + 1)]
        if by > 0 and len(spots) <= by and not self.window.has_more(NEWER):
            self.place(None)
        else:
            self.place(spots[-1], max(0, min(self.size.height - 1, self._y + by)))

    def action_edge(self, by: int) -> None:
        self.post_message(self.Edge(by))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._scroll(-3)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._scroll(3)

    def _scroll(self, by: int) -> None:
        if self._in_view and (self.cursor or by < 0):
            y = 0 if by < 0 else len(self._in_view) - 1
            self.cursor, self._cursor_y = self._in_view[y], y
            self.action_step(by)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None and offset.y < len(self._in_view):
            self.place(self._in_view[offset.y], offset.y)
            if event.chain == 2:
                self.toggle_fold()

    @property
    def _y(self) -> int:
        return self._cursor_y if self.cursor else max(0, len(self._in_view) - 1)

    def _rows_of(self, entry: Entry) -> list[Content]:
        inputs = entry, self.columns - 2, entry.id in self._unfolded
        known = self._drawn.pop(entry.id, None)
        self._drawn[entry.id] = known if known and known[0] == inputs else (inputs, rows.rows(*inputs))
        if len(self._drawn) > MOST_DRAWN:
            del self._drawn[next(iter(self._drawn))]
        return self._drawn[entry.id][1]

    def _walk(self, way: int) -> Iterator[tuple[Spot, Content]]:
        """Yields the rows from the cursor's on, one way."""
        entries, start = self.window.entries, self.index
        for index in range(start, len(entries) if way == NEWER else -1, way):
            drawn = self._rows_of(entries[index])
            first = 0 if way == NEWER else len(drawn) - 1
            if index == start:
                first = min(self.cursor.row if self.cursor else len(drawn), len(drawn) - 1)
            for row in range(first, len(drawn) if way == NEWER else -1, way):
                yield Spot(entries[index].id, row), drawn[row]

    def _view(self, width: int) -> list[Content]:
        if not self.window.entries:
            self._in_view = []
            return styles.indented(self.notice, width, styles.MUTED)
        height = max(1, self.size.height)
        wanted = min(self._cursor_y, height - 1) if self.cursor else height - 1
        above = list(islice(self._walk(OLDER), 1, height))
        below = list(islice(self._walk(NEWER), height - min(wanted, len(above))))
        shown = [*reversed(above[: height - len(below)]), *below]
        self._in_view, self._cursor_y = [spot for spot, _ in shown], len(shown) - len(below)
        return [
            self._marked(row, bool(self.cursor) and y == self._cursor_y) for y, (_, row) in enumerate(shown)
        ]

    def _marked(self, row: Content, under_cursor: bool) -> Content:
        if self.sought:
            row = row.highlight_regex(re.compile(re.escape(self.sought), re.IGNORECASE), style="reverse")
        return styles.with_cursor(row, self.columns) if under_cursor else Content.assemble(" ", row)
