"""Reads what is kept beside a goal: its timeline, its checks and its shells' output."""

import os
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from goaltui.dashboard.state.trends import Trend, read_trend
from goaltui.guard.model.checks import Standing
from goaltui.guard.model.host_state import Work
from goaltui.guard.model.journal import Decision, Moment, TimeCategory
from goaltui.guard.model.proof import Call
from goaltui.guard.store.log import LogFilter
from goaltui.guard.store.store import Store
from goaltui.text import plain

CHECKS_SHOWN = 6
LINE_CHARACTERS = 1000


@dataclass(frozen=True, eq=False)
class GoalRecords:
    goal_id: str
    moments: Sequence[Moment] = ()
    stretches: Sequence[Moment] = ()  # The moments at which the pace changed.
    checks: Sequence[Call] = ()
    latest: Sequence[Decision] = ()
    standings: Mapping[Standing, int] = field(default_factory=dict)  # How many tests stand in each way.
    trend: Trend | None = None

    def updated(self, store: Store) -> "GoalRecords":
        """Reads the records again. Of the timeline, only what is new is read."""
        new, stretches = store.timeline.of(self.goal_id, skip=len(self.moments)), list(self.stretches)
        for moment in new:
            if not stretches or stretches[-1].pace is not moment.pace:
                stretches.append(moment)
        checks = store.ledger.calls(self.goal_id, checks_only=True, last=CHECKS_SHOWN)
        latest = store.log.before(matching=LogFilter(goal=self.goal_id), limit=10)
        goal, standings = store.goals.get(self.goal_id), store.test_runs.standings(self.goal_id)
        trend = read_trend(store, goal) if goal else None
        return GoalRecords(self.goal_id, [*self.moments, *new], stretches, checks, latest, standings, trend)

    def tokens_at(self, time: float) -> int:
        index = bisect_right(self.moments, time, key=lambda moment: moment.time)
        return self.moments[index - 1].tokens if index else 0

    def paces(self, start: float, end: float) -> dict[TimeCategory, float]:
        """The seconds spent at each pace between two times."""
        spent: dict[TimeCategory, float] = {}
        first = max(0, bisect_right(self.stretches, start, key=lambda moment: moment.time) - 1)
        for index in range(first, len(self.stretches)):
            stretch = self.stretches[index]
            if stretch.time >= end:
                break
            until = self.stretches[index + 1].time if index + 1 < len(self.stretches) else end
            spent[stretch.pace] = spent.get(stretch.pace, 0) + min(until, end) - max(stretch.time, start)
        return spent


@dataclass(frozen=True)
class Tail:
    lines: list[str]
    size: int
    written: float


def tails(work: Sequence[Work], known: Mapping[str, Tail]) -> dict[str, Tail]:
    return {each.id: found for each in work if (found := tail(each, 2048, known.get(each.id)))}


def tail(work: Work, limit: int, known: Tail | None) -> Tail | None:
    """Reads the lines in the last `limit` bytes of a shell's output, unless `known` has them."""
    try:
        with Path(work.file).open("rb") as file:
            status = os.fstat(file.fileno())
            if known and (known.size, known.written) == (status.st_size, status.st_mtime):
                return known
            start = file.seek(max(0, status.st_size - limit))
            text = file.read(limit).decode(errors="replace")
    except OSError:
        return known
    lines = plain(text).rstrip().split("\n")
    if start and len(lines) > 1:
        del lines[0]  # Its beginning was cut off.
    # A progress bar redraws its line after a carriage return.
    shown = [line.rstrip("\r").rpartition("\r")[2][:LINE_CHARACTERS] for line in lines]
    return Tail(shown, status.st_size, status.st_mtime) if status.st_size else None
