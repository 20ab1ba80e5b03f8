"""A goal's report, as `goaltui report` prints it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.widgets import Markdown

from goaltui import report
from goaltui.dashboard import keys
from goaltui.dashboard.board import Board
from goaltui.dashboard.drawing.ink import printable
from goaltui.dashboard.screens.view import View
from goaltui.dashboard.widgets.feedback import spawn
from goaltui.guard.model.goal import Goal


class Sheet(VerticalScroll, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.MOVING]

    def action_step(self, by: int) -> None:
        self.scroll_relative(y=by, animate=False)

    def action_leaf(self, by: int) -> None:
        self.action_step(by * (self.size.height - 1))

    def action_edge(self, by: int) -> None:
        self.action_step(by * self.virtual_size.height)


class Report(View):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.REPORT]

    def __init__(self, board: Board, goal: Goal) -> None:
        super().__init__(board, goal.project)
        self.goal = goal
        self.document = Markdown(open_links=False)

    def body(self) -> ComposeResult:
        sheet = Sheet(self.document, id="report", classes="pane")
        sheet.border_title = "Report"
        yield sheet

    def on_mount(self) -> None:
        spawn(self, self._write)

    async def _write(self) -> None:
        goal, now = self.goal, self.board.now
        text = await self.board.read(lambda store: report.markdown(report.build(store, goal, now)))
        await self.document.update(printable(text))

    def action_copy(self) -> None:
        self.copy(self.document.source, f"the report. goaltui report {self.goal.id} prints it too.")
