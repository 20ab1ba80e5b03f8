"""A goal's report, as `goaltui report` prints it."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Markdown
from textual.widgets.markdown import MarkdownFence

from goaltui import report
from goaltui.dashboard.state.board import Board
from goaltui.dashboard.widgets import keys
from goaltui.dashboard.widgets.feedback import spawn
from goaltui.dashboard.widgets.lines import Scrolling
from goaltui.dashboard.widgets.styles import printable
from goaltui.dashboard.widgets.view import View
from goaltui.guard.model.goal import Goal


class Sheet(VerticalScroll, Scrolling, inherit_bindings=False):
    BINDINGS = [*keys.MOVING]


class Verbatim(MarkdownFence):
    """Shows the model's words as they are, where Textual would guess a language and colour them."""

    @classmethod
    def highlight(cls, code: str, language: str, ansi: bool = False, dark: bool = False) -> Content:
        return Content(code)


class Document(Markdown):
    BLOCKS = {**Markdown.BLOCKS, "code_block": Verbatim}


class Report(View):
    BINDINGS = [*keys.REPORT]

    def __init__(self, board: Board, goal: Goal) -> None:
        super().__init__(board, goal.workspace.root)
        self.goal = goal
        self.document = Document("Gathering the report…", open_links=False)

    def body(self) -> ComposeResult:
        sheet = Sheet(self.document, id="report", classes="pane")
        sheet.border_title = "Report"
        yield sheet

    def on_mount(self) -> None:
        spawn(self, self._write)

    async def _write(self) -> None:
        goal, now = self.goal, self.board.now
        text = await self.board.read_slowly(lambda store: report.markdown(report.build(store, goal, now)))
        await self.document.update(printable(text))

    def action_copy(self) -> None:
        self.copy(self.document.source, f"the report. goaltui report {self.goal.id} prints it too.")
