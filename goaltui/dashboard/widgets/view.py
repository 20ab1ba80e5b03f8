"""What all full screens share: the bars, and the way to act on a goal."""

import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import App, ComposeResult, SuspendNotSupported
from textual.screen import Screen

from goaltui.dashboard.state.board import Board
from goaltui.dashboard.state.link import Reach
from goaltui.dashboard.widgets import keys
from goaltui.dashboard.widgets.bars import KeyBar, StatusBar
from goaltui.dashboard.widgets.feedback import spawn, tell
from goaltui.dashboard.widgets.lines import Lines
from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import NEED_A_GUARD, Goal
from goaltui.text import one_line, plain

if TYPE_CHECKING:
    from goaltui.guard.engine.actions import Action
    from goaltui.guard.engine.step import Outcome

WIDTHS = [(0, "-narrow"), (100, "-wide")]
HEIGHTS = [(0, "-tiny"), (18, "-short"), (30, "-medium"), (44, "-tall")]


class View(Screen[None]):
    BINDINGS = [keys.BACK, keys.PANE]

    def __init__(self, board: Board, place: str = "") -> None:
        super().__init__()
        self.board = board
        self.status = StatusBar(board, place)
        self.key_bar = KeyBar()

    def compose(self) -> ComposeResult:
        # Textual would add these only after a first frame in the wrong layout.
        for extent, breakpoints in zip(self.app.size, (WIDTHS, HEIGHTS), strict=True):
            self.add_class([name for least, name in breakpoints if least <= extent][-1])
        yield self.status
        yield from self.body()
        yield self.key_bar

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def catch_up(self) -> None:
        """Brings the panes in line with the board."""

    def sync(self) -> None:
        if self.key_bar.is_attached:
            self.catch_up()
            for pane in self.query(Lines):
                pane.redraw()

    def on_mount(self) -> None:
        self.sync()

    def on_screen_resume(self) -> None:
        self.sync()

    def on_picker_moved(self) -> None:
        self.sync()

    def on_descendant_focus(self) -> None:
        self.sync()

    def action_back(self) -> None:
        self.dismiss()

    def submit(self, goal: Goal, action: "Action", done: str | None = None) -> None:
        """Applies an action in the background, and shows a refusal as a toast."""
        spawn(self.app, lambda: self.apply(goal, action, done))

    async def apply(self, goal: Goal, action: "Action", done: str | None = None) -> None:
        self.announce(await self.board.act(lambda control: control.apply(goal.id, action)), done)

    def announce(self, outcome: "Outcome", done: str | None = None) -> None:
        """Shows what an action did, and sees to it that a guard is there to follow it up."""
        board, message = self.board, outcome.reply if done is None else done
        if outcome.effects or outcome.goal.status in NEED_A_GUARD:
            if board.connection.reach is Reach.CONNECTED:
                spawn(self.app, lambda: board.link.load(outcome.goal.directory))
            elif message and board.alarm:
                message += "\nThis is stored, and OpenCode acts on it once it runs."
        if message:
            tell(self, message)

    def open_opencode(self, session: str) -> None:
        """Hands the terminal to OpenCode's own interface, until the user leaves it."""

        async def hand_over() -> None:
            if self.board.standalone and self.board.connection.reach is not Reach.CONNECTED:
                raise GoaltuiError("OpenCode runs standalone, so this session is only in its own window.")
            _run_in_terminal(self.app, await self.board.link.terminal_command(session))

        spawn(self, hand_over, group="opencode")

    def copy(self, text: str, shown: str = "") -> None:
        """Copies text, and shows it too, since some terminals ignore the request."""
        self.app.copy_to_clipboard(plain(text))
        tell(self, f"Copied {shown or one_line(text, 400)}")


def _run_in_terminal(app: App[object], command: Sequence[str]) -> None:
    """Runs a program in the terminal. It blocks, since the dashboard must draw nothing meanwhile."""
    try:
        with app.suspend():
            try:
                status = subprocess.call(command, cwd=Path.home())
            except OSError as error:  # Textual would not take the terminal back after an exception.
                status = error.errno or 1
    except SuspendNotSupported:
        raise GoaltuiError(f"This terminal can't be handed over. Run: {shlex.join(command)}") from None
    if status:
        raise GoaltuiError(f"OpenCode ended with status {status}. To see why, run: {shlex.join(command)}")
