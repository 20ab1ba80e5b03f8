"""Panes that draw only the rows in view, and only when those change."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.segment import Segment
from textual.content import Content, Span
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from goaltui.dashboard.widgets import keys, styles


class Scrolling(Widget):
    """Carries out the keys of `keys.MOVING`."""

    def go_to(self, y: float) -> None:
        self.scroll_to(y=y, animate=False, force=True)

    def action_step(self, by: int) -> None:
        self.go_to(self.scroll_y + by)

    def action_page(self, by: int) -> None:
        self.action_step(by * max(1, self.size.height - 1))

    def action_edge(self, by: int) -> None:
        self.action_step(by * self.virtual_size.height)


class Lines(ScrollView, Scrolling, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False
    BINDINGS = [*keys.MOVING]

    def __init__(self, *, name: str, classes: str = "pane") -> None:
        super().__init__(id=name, classes=classes)
        self.auto_links = False
        self._shown: dict[int, Content] = {}
        self._titles = ("", "")
        self._strip = lru_cache(maxsize=256)(self._render_row)  # Rows that scroll are not rendered again.
        self.columns = 0  # The width at the last redraw, kept because Textual is slow to work it out.

    def measure(self) -> int:
        """Brings the rows up to date, and counts them."""
        raise NotImplementedError

    def row(self, index: int) -> Content:
        raise NotImplementedError

    def set_title(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = styles.line(title), styles.line(subtitle)

    def redraw(self) -> None:
        self.columns = self.scrollable_content_region.width
        if self.columns <= 0:
            return
        self.virtual_size = Size(self.columns, self.measure())
        top = self.scroll_offset.y
        for y, shown in self._shown.items():
            if not shown.is_same(self._row_or_blank(top + y)):
                self.refresh_line(top + y)

    def _row_or_blank(self, index: int) -> Content:
        return self.row(index) if index < self.virtual_size.height else styles.BLANK

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.columns != self.scrollable_content_region.width:
            self.on_resize()  # The event itself comes only after a frame, which would be empty or torn.
        self._base = self.visual_style  # Textual is slow to work this out, and each row needs it.
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        content = self._shown[y] = self._row_or_blank(self.scroll_offset.y + y)
        return self._strip(content.plain, tuple(content.spans), self.size.width, self._base)

    def _render_row(self, text: str, spans: tuple[Span, ...], width: int, base: Style) -> Strip:
        content = styles.fit(Content(text, list(spans)), self.columns)
        parts = content.render(base, "", self.app.stylesheet.parse_style)
        strip = Strip([Segment(part, style.rich_style) for part, style in parts])
        return strip.adjust_cell_length(width, base.rich_style)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strip.cache_clear()

    def on_resize(self) -> None:
        self._shown.clear()
        self._strip.cache_clear()
        self.redraw()
        self.refresh()
        self.resized()

    def resized(self) -> None:
        """Lets a subclass update whatever else depends on the size."""


class Page(Lines):
    """Scrolls through what `draw` makes for a width."""

    def __init__(self, draw: Callable[[int], Sequence[Content]], *, name: str, classes: str = "pane") -> None:
        super().__init__(name=name, classes=classes)
        self._draw = draw
        self._rows: Sequence[Content] = ()

    def measure(self) -> int:
        beside_scrollbar = 1 if self.has_class("pane") else 0
        self._rows = self._draw(self.columns - beside_scrollbar)
        return len(self._rows)

    def row(self, index: int) -> Content:
        return self._rows[index] if index < len(self._rows) else styles.BLANK
