"""The decision log browser."""

from dataclasses import replace
from functools import partial
from typing import Any

from textual.app import ComposeResult

from goaltui.dashboard.decisions import entries
from goaltui.dashboard.decisions.pane import LogPane
from goaltui.dashboard.state.board import Board
from goaltui.dashboard.widgets import keys, styles, summary
from goaltui.dashboard.widgets.dialogs import Choose, Dialog
from goaltui.dashboard.widgets.search import Search
from goaltui.dashboard.widgets.view import View
from goaltui.guard.model.journal import PROBLEMS, Kind
from goaltui.guard.store.log import LogFilter

_PROBLEMS = "problems"


def explain(view: View, pane: LogPane) -> None:
    if decision := pane.decision:
        page = partial(entries.explained, decision, pane.owner(decision))
        view.app.push_screen(Dialog(f"Decision {decision.id}: {decision.kind}", page))


class LogScreen(View):
    AUTO_FOCUS = "#log"
    BINDINGS = [*keys.LOG, keys.FILTER]

    def __init__(self, board: Board, goal_id: str | None, problem: int = 0) -> None:
        super().__init__(board)
        self.pane = LogPane(board, LogFilter(goal=goal_id), name="log")
        self.search = Search("Filter by any part of a reason or kind", self.pane)
        self._problem = problem

    def body(self) -> ComposeResult:
        yield self.pane
        yield self.search

    def on_mount(self) -> None:
        if self._problem:
            self.call_after_refresh(self.action_problem, self._problem)

    def catch_up(self) -> None:
        matching = self.pane.matching
        goal = self.board.goals.get(matching.goal or "")
        kinds = _PROBLEMS if set(matching.kinds) == PROBLEMS else ", ".join(sorted(matching.kinds))
        self.status.place = goal.workspace.root if goal else ""
        self.pane.set_title(
            f"Decisions: {summary.title(goal) if goal else 'all goals'}",
            f"only {kinds} · {self.pane.mode}" if kinds else self.pane.mode,
        )
        self.pane.sync()

    def _narrow(self, **changes: Any) -> None:
        self.pane.narrow(replace(self.pane.matching, **changes))
        self.sync()

    def on_input_changed(self) -> None:
        self._narrow(text=self.search.text)

    def on_picker_opened(self) -> None:
        explain(self, self.pane)

    def action_back(self) -> None:
        if self.search.display or self.pane.matching.kinds:
            self.search.close()
            self._narrow(text="", kinds=())
        else:
            self.dismiss()

    def action_filter(self) -> None:
        self.search.open()

    def action_follow(self) -> None:
        self.pane.toggle_following()
        self.sync()

    def action_problem(self, direction: int) -> None:
        self.pane.jump_to_problem(direction)

    def action_owner(self) -> None:
        options = {"": "All goals"} | {goal.id: summary.title(goal) for _, goal in self.board.ranked}
        self.app.push_screen(
            Choose("Whose decisions?", "", options, lambda ids: self._narrow(goal=ids[0] or None))
        )

    def action_kinds(self) -> None:
        def chosen(names: list[str]) -> None:
            kinds = (kind for kind in Kind if kind in names or (kind in PROBLEMS and _PROBLEMS in names))
            self._narrow(kinds=tuple(sorted(kinds)))

        options = {_PROBLEMS: styles.line(("! all problems", styles.BAD))} | {
            str(kind): styles.line(entries.kind_label(kind), " ", (entries.MEANINGS[kind], styles.MUTED))
            for kind in sorted(Kind)
        }
        ticked = [str(kind) for kind in self.pane.matching.kinds]
        self.app.push_screen(Choose("Which kinds? With none ticked, all", "", options, chosen, ticked))

    def action_copy(self) -> None:
        if decision := self.pane.decision:
            self.copy(f"{decision.kind}: {decision.reason}")
