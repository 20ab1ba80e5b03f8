"""A list with a cursor that follows an item's key, wherever the item moves."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

from textual import events
from textual.content import Content
from textual.message import Message

from goaltui.dashboard.widgets import keys, styles
from goaltui.dashboard.widgets.lines import Lines

K = TypeVar("K")


class Item(NamedTuple, Generic[K]):
    key: K | None  # None for a heading, which the cursor skips.
    draw: Callable[[int], Sequence[Content]]
    height: int = 1


class Picker(Lines, Generic[K]):
    BINDINGS = [keys.OPEN]

    class Moved(Message):
        """The cursor is on another item."""

    @dataclass
    class Opened(Message):
        picker: Lines

    def __init__(self, *, name: str, opens: bool = True) -> None:
        super().__init__(name=name, classes="pane picker")
        self.cursor: K | None = None
        self._opens = opens
        self.placeholder: Callable[[int], Sequence[Content]] = lambda width: ()
        self._items: Sequence[Item[K]] = ()
        self._stand_in: Sequence[Content] = ()
        self._tops = [0]
        self._places: dict[K, int] = {}
        self._drawn: dict[tuple[int, int], Sequence[Content]] = {}  # By place and width.

    def show(self, items: Sequence[Item[K]], cursor: K | None = None) -> None:
        """Replaces the items. If the cursor's item is gone, the cursor moves to the one in its place."""
        before, old_place, old_top = self.cursor, self._place, self._tops[self._place]
        self._items, self._drawn = items, {}
        self._tops = [0, *accumulate(item.height for item in items)]
        self._places = {item.key: index for index, item in enumerate(items) if item.key is not None}
        if cursor in self._places:
            self.cursor = cursor
        elif self.cursor not in self._places:
            later = (key for key, index in self._places.items() if index >= old_place)
            self.cursor = next(later, next(reversed(self._places), None))
        self.redraw()
        shift = self._tops[self._place] - old_top
        if shift and self.scroll_y and self.cursor == before:
            self.go_to(self.scroll_y + shift)
        if shift or self.cursor != before:
            self._reveal()
        if self.cursor != before and self.shows_cursor:
            self.post_message(self.Moved())

    def select(self, key: K) -> None:
        if key != self.cursor:
            self.cursor = key
            self.redraw()
            self.post_message(self.Moved())
        self._reveal()

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def _place(self) -> int:
        return 0 if self.cursor is None else self._places.get(self.cursor, 0)

    def _reveal(self) -> None:
        if self.cursor in self._places and self.size.height:
            place = self._place
            under_heading = place and self._items[place - 1].key is None
            top, bottom = self._tops[place - 1 if under_heading else place], self._tops[place + 1]
            self.go_to(max(min(self.scroll_y, top), bottom - self.size.height))

    def resized(self) -> None:
        self._reveal()

    def measure(self) -> int:
        self._stand_in = () if self._items else self.placeholder(self.columns - 1)
        return self._tops[-1] or len(self._stand_in)

    def row(self, index: int) -> Content:
        if not self._items:
            return Content.assemble(" ", *self._stand_in[index : index + 1])
        place = min(bisect_right(self._tops, index), len(self._items)) - 1
        item = self._items[place]
        if (rows := self._drawn.get((place, self.columns))) is None:
            rows = self._drawn[place, self.columns] = item.draw(self.columns - 1)
        content = next(iter(rows[index - self._tops[place] :]), styles.BLANK)
        if item.key is None or item.key != self.cursor or not self.shows_cursor:
            return Content.assemble(" ", content)
        return styles.with_cursor(content, self.columns, self.has_focus)

    def action_step(self, by: int) -> None:
        if self.cursor is not None and self.cursor in self._places:
            order = list(self._places)
            self.select(order[max(0, min(len(order) - 1, order.index(self.cursor) + by))])

    def action_page(self, by: int) -> None:
        if self._items:
            self.action_step(by * max(1, (self.size.height - 1) // self._items[self._place].height))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or (self._opens and self.cursor is not None)

    def action_open(self) -> None:
        if self.cursor is not None:
            self.post_message(self.Opened(self))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        place = bisect_right(self._tops, self.scroll_offset.y + offset.y) - 1
        if place < len(self._items) and (key := self._items[place].key) is not None:
            self.select(key)
            if event.chain == 2:
                self.action_open()
