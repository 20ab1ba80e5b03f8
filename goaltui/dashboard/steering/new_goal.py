"""The dialog that starts or queues a goal."""

import os
from collections.abc import Callable
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Checkbox, Input, Label

from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.dialogs import Prompt
from goaltui.dashboard.widgets.search import PRINTABLE
from goaltui.dashboard.widgets.view import View
from goaltui.errors import GoaltuiError
from goaltui.guard.commands import flags
from goaltui.guard.control import Control
from goaltui.guard.engine.step import Outcome
from goaltui.guard.model.goal import Goal
from goaltui.text import plain

_EXAMPLE = 'Make the tests pass --check "npm test" --until 07:00'
_FLAGS = (
    "An objective, then any flags: --check --turns --tokens --cost --for --until --protect --review --file"
)


class Tick(Checkbox):
    """A checkbox that shows an x, since Textual's own tells on from off by colour alone."""

    BUTTON_INNER = " "

    def on_checkbox_changed(self) -> None:
        self.BUTTON_INNER = "x" if self.value else " "
        self.refresh()


class NewGoal(Prompt):
    hints = "enter starts · tab moves · esc cancels"

    def __init__(self, view: View, beside: Goal | None, then: Callable[[str], None]) -> None:
        super().__init__(
            "New goal", lambda width: styles.wrapped(_FLAGS, width, styles.MUTED), self._start, _EXAMPLE
        )
        self._view, self._started = view, then
        folder = plain(styles.folder(beside.origin_directory if beside else str(Path.cwd())))
        self._folder = Input(folder, compact=True, restrict=PRINTABLE, id="folder")
        self._queue = Tick("Queue it behind other goals", compact=True)

    def controls(self) -> ComposeResult:
        yield from super().controls()
        yield Horizontal(Label("In"), self._folder, id="place")
        yield self._queue

    async def _start(self, text: str) -> None:
        folder, queued = self._folder.value.strip().strip("\"'"), self._queue.value

        def start(control: Control) -> Outcome:
            directory = flags.absolute(folder, Path())
            if not os.path.isdir(directory):  # noqa: PTH112 - `Path.is_dir` raises for a name that is too long
                raise GoaltuiError(f"{directory} is not a folder. Name the project's folder.")
            request = flags.from_this_terminal(flags.parse_request(text, control.clock(), Path(directory)))
            return control.enqueue(request, directory) if queued else control.start(request, directory)

        outcome = await self._view.board.act(start)
        self._view.announce(outcome)
        self._started(outcome.goal.id)
