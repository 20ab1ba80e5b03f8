"""Budget bars, and the night as a strip of time."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from textual.content import Content

from goaltui.dashboard.state.board import roughly
from goaltui.dashboard.state.records import GoalRecords
from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import ACCENT, BAD, FAINT, GOOD, INFO, LABEL_WIDTH, MUTED, WARN, line
from goaltui.dashboard.widgets.trend import LEVELS
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import TimeCategory
from goaltui.guard.wording import views
from goaltui.text import clock_time, compact, counted

PACE_LOOKS = {
    TimeCategory.WORKING: ("■", GOOD),
    TimeCategory.WAITING: ("□", WARN),
    TimeCategory.PROVIDER_DOWN: ("×", BAD),
    TimeCategory.STOPPED: ("·", MUTED),
}
_FIGURE_WIDTH = 17


class _Meter(NamedTuple):
    name: str
    used: float
    cap: float | None
    show: Callable[[Any], str]
    unit: str = ""

    @property
    def reading(self) -> str:
        return self.show(self.used) + ("" if self.cap is None else f" of {self.show(self.cap)}")


def _meters(goal: Goal, now: float) -> list[_Meter]:
    caps, ends_at = goal.caps, goal.caps.ends_at(goal.started)
    allowed = caps.seconds if ends_at is None else ends_at - (goal.started or now)
    return [
        _Meter(
            "Turns", goal.turns, caps.turns, str, " turn" if (caps.turns or goal.turns) == 1 else " turns"
        ),
        _Meter("Tokens", goal.spend.tokens, caps.tokens, compact, " tokens"),
        _Meter("Cost", goal.spend.cost, caps.cost, "${:.2f}".format),
        _Meter("Time", views.elapsed(goal, now), allowed, roughly),
    ]


def usage(goal: Goal, now: float) -> Content:
    return line(" · ".join(meter.reading + meter.unit for meter in _meters(goal, now)))


def budget(goal: Goal, now: float, width: int) -> list[Content]:
    rows, uncapped = [], []
    for meter in _meters(goal, now):
        if meter.cap is None:
            uncapped.append(meter.reading + meter.unit)
        else:
            figure = meter.reading.rjust(_FIGURE_WIDTH)
            bar = _bar(meter.used / meter.cap if meter.cap > 0 else 1, width - LABEL_WIDTH - len(figure))
            rows += styles.labelled(meter.name, [line(bar, figure)])
    if goal.steps.taken:
        uncapped.insert(0, counted(goal.steps.taken, "step"))
    if goal.spend.cached:
        uncapped.append(f"{compact(goal.spend.cached)} cache reads")
    return rows + styles.field("No cap", " · ".join(uncapped), width)


def _bar(share: float, width: int) -> Content:
    filled = min(width, math.ceil(share * width))
    tone = BAD if share >= 1 else WARN if share >= 0.8 else INFO
    return line(("━" * filled, tone), ("─" * (width - filled), FAINT))


def timeline(goal: Goal, records: GoalRecords, now: float, width: int) -> list[Content]:
    start, end = goal.started, now if goal.open else goal.changed
    columns = width - LABEL_WIDTH
    if start is None or end <= start or not records.moments or columns < 2:
        return []
    edges = [start + (end - start) * column / columns for column in range(columns + 1)]
    strip = line(*(PACE_LOOKS[_pace_of(records.paces(*span))] for span in pairwise(edges))).simplify()
    used = [later - earlier for earlier, later in pairwise([0, *map(records.tokens_at, edges[1:])])]
    peak = max(*used, 1)
    spark = "".join(LEVELS[math.ceil(max(0, tokens) / peak * 8)] for tokens in used)
    axis = styles.spread(line((clock_time(start, now), MUTED)), line((clock_time(end, now), MUTED)), columns)
    spent = records.paces(start, end)
    legend = [
        line(PACE_LOOKS[p], (f" {p} {roughly(spent[p])}", MUTED))
        for p in TimeCategory
        if spent.get(p, 0) >= 1
    ]
    return [
        *(styles.labelled("Tokens", [line((spark, ACCENT))]) if any(used) else []),
        *styles.labelled("Loop", [strip, axis, *styles.flowed(legend, columns)]),
    ]


def _pace_of(spent: dict[TimeCategory, float]) -> TimeCategory:
    """Picks the pace that a column shows: the longest, but an outage however short it was."""
    if spent.get(TimeCategory.PROVIDER_DOWN):
        return TimeCategory.PROVIDER_DOWN
    return max(spent, key=spent.__getitem__, default=TimeCategory.STOPPED)
