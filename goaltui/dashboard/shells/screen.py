"""Shells and subagents in flight, with the output of one."""

import asyncio
from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from goaltui.dashboard.state.board import Board
from goaltui.dashboard.state.records import Tail, tail
from goaltui.dashboard.widgets import keys, styles, summary
from goaltui.dashboard.widgets.dialogs import Confirm
from goaltui.dashboard.widgets.feedback import spawn
from goaltui.dashboard.widgets.lines import Lines
from goaltui.dashboard.widgets.picker import Item, Picker
from goaltui.dashboard.widgets.styles import MUTED, line
from goaltui.dashboard.widgets.view import View
from goaltui.guard.engine.actions import Say
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Work
from goaltui.text import compact, duration, one_line

TAIL_BYTES = 32_768
POLL_SECONDS = 0.25


class Output(Lines):
    """The end of a shell's output. Scrolling up holds it still."""

    def __init__(self) -> None:
        super().__init__(name="output")
        self.following = True
        self._work: Work | None = None
        self._tail: Tail | None = None
        self._rows: list[str] = []
        self._folded: tuple[Tail | None, int] = None, 0

    def present(self, work: Work) -> None:
        if self._work is None or work.id != self._work.id:
            self._tail, self.following = None, True
        self._work = work
        spawn(self, partial(self._read, work), group="output")

    async def _read(self, work: Work) -> None:
        if self.following:
            self._tail = await asyncio.to_thread(tail, work, TAIL_BYTES, self._tail)
            self.redraw()
            self.go_to(self.max_scroll_y)
        size = f"{compact(self._tail.size)} bytes · " if self._tail else ""
        self.set_title("Output", size + ("following" if self.following else "f follows"))

    def measure(self) -> int:
        if self._tail is None:
            shell = self._work and self._work.kind == "shell"
            self._rows = [
                "No output yet." if shell else "A subagent's output is in the goal's transcript (w)."
            ]
        elif self._folded != (self._tail, self.columns):
            self._rows = [row for text in self._tail.lines for row in styles.folded(text, self.columns)]
        self._folded = self._tail, self.columns
        return len(self._rows)

    def row(self, index: int) -> Content:
        return line((self._rows[index], "" if self._tail else MUTED))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.following = new_value >= self.max_scroll_y


class Shells(View):
    AUTO_FOCUS = "#work"
    BINDINGS = [*keys.SHELLS, keys.FOLLOW]

    def __init__(self, board: Board, goal: Goal) -> None:
        super().__init__(board)
        self.list = Picker[str](name="work")
        self.list.cursor = goal.work[0].id
        self.output = Output()
        # What has ended stays listed, so that its output can be read and no key lands on its neighbour.
        self._known = {work.id: (goal, work) for work in goal.work}
        self._in_flight: set[str] = set()

    def body(self) -> ComposeResult:
        yield self.list
        yield self.output

    def on_mount(self) -> None:
        self.set_interval(POLL_SECONDS, lambda: self.output.present(self._selected[1]))

    @property
    def _selected(self) -> tuple[Goal, Work]:
        return self._known[self.list.cursor or ""]

    def catch_up(self) -> None:
        running = {work.id: (goal, work) for goal in self.board.goals.values() for work in goal.work}
        self._known = {
            key: pair for key, pair in self._known.items() if key in running or key == self.list.cursor
        } | running
        self._in_flight = set(running)
        self.list.show([Item(key, partial(self._rows, *pair), 2) for key, pair in self._known.items()])
        self.list.set_title("In flight")
        goal, work = self._selected
        self.status.place = goal.workspace.root
        self.output.present(work)

    def _rows(self, goal: Goal, work: Work, width: int) -> list[Content]:
        if work.id not in self._in_flight:
            state, age = line(("ended", styles.WARN)), ""
        else:
            place = "subagent" if work.kind != "shell" else "foreground" if work.foreground else "background"
            state = line((place, styles.INFO))
            age = summary.work_age(work, self.board.tails.get(work.id), self.board.now)
        return [
            styles.spread(summary.work_label(work), state, width),
            styles.spread(line((f"  {summary.title(goal)}", MUTED)), line((age, MUTED)), width),
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        _, work = self._selected
        running = work.id in self._in_flight and work.kind == "shell"
        return {"background": running and work.foreground, "end": running}.get(action, True)

    def on_picker_opened(self) -> None:
        self.set_focus(self.output)

    def action_follow(self) -> None:
        self.output.following = not self.output.following
        self.sync()

    def action_copy(self) -> None:
        self.copy(self._selected[1].label)

    def action_background(self) -> None:
        done = "It runs on in the background, and the model carries on."
        spawn(self, partial(self.board.link.background, self._selected[1]), done=done)

    def action_end(self) -> None:
        goal, work = self._selected

        async def end() -> None:
            await self.board.link.end_shell(goal.directory, work)
            ran = duration(self.board.clock() - work.started)
            # OpenCode itself only tells the model that the shell was not found.
            words = f"I ended the shell `{one_line(work.label)}` after {ran}. Don't run it again as it is."
            # A message would start a turn, which a stopped goal must not have.
            await self.board.act(lambda c: c.goal(goal.id).active and c.apply(goal.id, Say(words)))

        then = partial(spawn, self.app, end, done="The shell was ended.")
        self.app.push_screen(Confirm("End this shell?", f"$ {one_line(work.label, 600)}", "End", then))
