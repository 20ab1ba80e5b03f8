"""Draws a trend as columns: one row in the detail, or a chart with axes."""

import math

from textual.content import Content

from goaltui.dashboard.state.trends import Point, Trend
from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import BAD, FAINT, GOOD, INFO, MUTED, line
from goaltui.guard.wording import scores
from goaltui.text import clock_time

LEVELS = " ▁▂▃▄▅▆▇█"
_WIDEST_COLUMN = 4


def spark(trend: Trend, width: int) -> Content:
    """Draws the latest points in one row, before the first and the present figure."""
    kept = [point for point in trend.points if not point.dropped] or trend.points
    first, last = scores.number(kept[0].value), scores.number(kept[-1].value)
    words = (last if first == last else f"{first} → {last}") + (f" {trend.unit}" if trend.unit else "")
    shown = trend.points[-max(1, width - len(words) - 2) :]
    bars = [(LEVELS[_height(trend, point, 1)], _tone(point)) for point in shown]
    return line(*bars, "  ", words) if len(trend.points) > 1 else line(words)


class Chart:
    """Lays a trend out for a size. If the points don't all fit, it shows those around the chosen one."""

    def __init__(self, trend: Trend, chosen: int, width: int, height: int) -> None:
        self._trend, self._chosen, self._height = trend, chosen, max(1, height - 2)
        count, self._ends = len(trend.points), [scores.number(bound) for bound in reversed(trend.bounds)]
        self._left = max(map(len, self._ends)) + 2
        self._room = max(1, width - self._left)
        self._step = max(1, min(_WIDEST_COLUMN, self._room // count))
        fitting = self._room // self._step
        first = max(0, min(chosen - fitting // 2, count - fitting))
        self._shown = range(first, min(count, first + fitting))

    def index_at(self, x: int) -> int | None:
        index = self._shown.start + (x - self._left) // self._step
        return index if index in self._shown else None

    def rows(self, now: float) -> list[Content]:
        points, bar = self._trend.points, max(1, self._step - 1)
        heights = {index: _height(self._trend, points[index], self._height) for index in self._shown}
        labels = {0: self._ends[1], self._height - 1: self._ends[0]}
        rows = []
        for level in reversed(range(self._height)):
            columns = [
                (
                    (LEVELS[max(0, min(8, eighths - 8 * level))] * bar).ljust(self._step),
                    INFO if index == self._chosen else _tone(points[index]),
                )
                for index, eighths in heights.items()
            ]
            rows.append(line((labels.get(level, "").rjust(self._left - 2), MUTED), (" │", FAINT), *columns))
        marks = [(self._mark(index).center(bar).ljust(self._step), INFO) for index in self._shown]
        return [*rows, line(" " * self._left, *marks), line(" " * self._left, self._times(now))]

    def _mark(self, index: int) -> str:
        return "▲" if index == self._chosen else "×" if self._trend.points[index].dropped else ""

    def _times(self, now: float) -> Content:
        ends = [self._trend.points[self._shown[end]] for end in (0, -1)]
        first, last = (line((clock_time(point.time, now), MUTED)) for point in ends)
        width = max(len(self._shown) * self._step - 1, first.cell_length + last.cell_length + 2)
        return styles.spread(first, last, width)


def _height(trend: Trend, point: Point, rows: int) -> int:
    """Measures a column in eighths of a row. The lowest point keeps one, so that it can be seen."""
    low, high = trend.bounds
    return 8 * rows if high == low else 1 + math.floor((point.value - low) / (high - low) * (8 * rows - 1))


def _tone(point: Point) -> str:
    return f"{BAD} 60%" if point.dropped else GOOD
