"""The proof's screen: a chart whose points open their checkpoints, over the tests that are worth a look."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from goaltui.dashboard.state.board import Board
from goaltui.dashboard.state.trends import Trend, read_trend
from goaltui.dashboard.widgets import keys, styles, summary, trend
from goaltui.dashboard.widgets.dialogs import Dialog
from goaltui.dashboard.widgets.feedback import spawn, tell
from goaltui.dashboard.widgets.lines import Page
from goaltui.dashboard.widgets.picker import Item, Picker
from goaltui.dashboard.widgets.styles import BLANK, MUTED, line
from goaltui.dashboard.widgets.view import View
from goaltui.guard.model.checks import Finding
from goaltui.guard.model.goal import Goal
from goaltui.guard.wording import scores
from goaltui.text import clock_time, one_line


class ChartPane(Page):
    BINDINGS = [*keys.CHART]

    def __init__(self, board: Board, open_diff: Callable[[int], object]) -> None:
        super().__init__(self._view, name="chart")
        self.trend: Trend | None = None
        self._board, self._open_diff = board, open_diff
        self._chosen: int | None = None  # None stays with the newest point.

    def _index(self, shown: Trend) -> int:
        return len(shown.points) - 1 if self._chosen is None else min(self._chosen, len(shown.points) - 1)

    def _chart(self, shown: Trend) -> trend.Chart:
        return trend.Chart(shown, self._index(shown), self.columns - 1, self.size.height - 2)

    def _view(self, width: int) -> list[Content]:
        if not self.trend:
            return []
        point, now = self.trend.points[self._index(self.trend)], self._board.now
        where = "" if point.checkpoint is None else f" · checkpoint {point.checkpoint}"
        heading = line(
            (scores.number(point.value), styles.KEY), (f"  {clock_time(point.time, now)}{where}", MUTED)
        )
        return [*self._chart(self.trend).rows(now), heading, line(one_line(point.note))]

    def action_step(self, by: int) -> None:
        if self.trend:
            index = max(0, self._index(self.trend) + by)
            self._chosen = index if index < len(self.trend.points) - 1 else None
            self.redraw()

    def action_edge(self, by: int) -> None:
        self.action_step(by * len(self.trend.points) if self.trend else 0)

    def action_diff(self) -> None:
        number = self.trend.points[self._index(self.trend)].checkpoint if self.trend else None
        if number is None:
            tell(self, "No checkpoint has these files.")
        else:
            self._open_diff(number)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if self.trend and offset and (index := self._chart(self.trend).index_at(offset.x)) is not None:
            self.action_step(index - self._index(self.trend))
            if event.chain == 2:
                self.action_diff()


class Output(Dialog):
    """Shows what a test printed, as wide as the terminal."""


class ProofScreen(View):
    AUTO_FOCUS = "#tests"
    BINDINGS = [*keys.PROOF]

    def __init__(self, board: Board, goal: Goal, open_diff: Callable[[int], object]) -> None:
        super().__init__(board, goal.workspace.root)
        self.goal = goal
        self.chart = ChartPane(board, open_diff)
        self.chart.display = False
        self.tests = Picker[Finding](name="tests")
        self._version = -1

    def body(self) -> ComposeResult:
        yield self.chart
        yield self.tests

    def catch_up(self) -> None:
        if self._version != self.board.version:
            self._version, self.goal = self.board.version, self.board.goals.get(self.goal.id, self.goal)
            spawn(self, self._load, group="proof")

    async def _load(self) -> None:
        goal = self.goal
        findings, self.chart.trend = await self.board.read(
            lambda store: (store.test_runs.findings(goal.id), read_trend(store, goal))
        )
        if self.chart.trend:
            self.chart.set_title(self.chart.trend.title)
            if not self.chart.display and not findings:
                self.call_after_refresh(self.chart.focus)
            self.chart.display = True
        items: list[Item[Finding]] = []
        for standing, (_, tone) in summary.TEST_LOOKS.items():
            if group := [each for each in findings if each.standing is standing]:
                items.append(Item(None, partial(_heading, standing.upper(), len(group), tone)))
                items += [Item(each, partial(_row, each)) for each in group]
        nothing = "Every test stands as it did at the start." if goal.proof.runs else "No tests have run yet."
        self.tests.placeholder = lambda width: styles.wrapped(nothing, width, MUTED)
        self.tests.show(items)
        self.tests.set_title(f"Proof: {summary.title(goal)}", "against the goal's start")
        self.sync()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "point" or self.chart.display

    def action_point(self, by: int) -> None:
        self.set_focus(self.chart)
        self.chart.action_step(by)

    def on_picker_opened(self) -> None:
        if finding := self.tests.cursor:
            self.app.push_screen(Output(finding.standing.capitalize(), partial(_output, finding)))


def _heading(title: str, count: int, tone: str, width: int) -> list[Content]:
    return [styles.rule(title, width, str(count), tone)]


def _row(finding: Finding, width: int) -> list[Content]:
    mark, tone = summary.TEST_LOOKS[finding.standing]
    note = line(("as first written" if finding.original else "", MUTED))
    name = styles.end_of(one_line(finding.test, 1000), width - note.cell_length - 4)
    return [styles.spread(line((f"{mark} ", tone), name), note, width)]


def _output(finding: Finding, width: int) -> list[Content]:
    printed = styles.printable(finding.output).strip("\n").split("\n") if finding.output else []
    return [
        *styles.wrapped(finding.test, width, styles.BOLD, 6),
        *styles.wrapped(f"$ {finding.check}", width, MUTED, 3),
        BLANK,
        *(
            [line(row) for text in printed for row in styles.folded(text, width)]
            or [styles.hint("It printed nothing.")]
        ),
    ]
