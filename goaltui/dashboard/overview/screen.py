"""The first screen: every goal in order of attention, with the detail and decisions of one."""

from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.events import Mount

from goaltui.dashboard.decisions.pane import LogPane
from goaltui.dashboard.overview import goal_actions
from goaltui.dashboard.overview.panes import GoalDetail, GoalList
from goaltui.dashboard.state.board import Board
from goaltui.dashboard.widgets import keys
from goaltui.dashboard.widgets.feedback import explaining
from goaltui.dashboard.widgets.picker import Picker
from goaltui.dashboard.widgets.search import Search
from goaltui.dashboard.widgets.view import View
from goaltui.guard.store.log import LogFilter


class Overview(View):
    """Shows the goals. It imports other screens on first use, which keeps the first frame early."""

    AUTO_FOCUS = "#goals"
    BINDINGS = [*goal_actions.BINDINGS, *keys.OVERVIEW, keys.FOLLOW, *keys.PROBLEM]

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.goals = GoalList(board)
        self.detail = GoalDetail(board)
        self.decisions = LogPane(board, LogFilter(goal=""), name="decisions")
        self.search = Search("Filter by objective, project, status or id", self.goals)

    def body(self) -> ComposeResult:
        yield Container(self.goals, self.detail, id="panes")
        yield self.decisions
        yield self.search

    @on(Mount)
    async def _fill(self) -> None:
        """Has the first frame wait for the decisions, which takes less time than drawing a second."""
        self.sync()
        await self.decisions.settle()

    def catch_up(self) -> None:
        self.goals.fill(self.search.text)
        goal = self.goals.goal
        if goal is None and self.has_class("-opened"):
            self.action_back()
        self.set_class(goal is None, "-empty")
        self.status.place = goal.workspace.repository if goal else ""
        if goal and goal.own_worktree:
            self.status.place += f" · {goal.own_worktree.branch}"
        self.detail.present(goal)
        self.decisions.narrow(LogFilter(goal=goal.id if goal else ""))
        self.decisions.sync()
        self.decisions.set_title("Decisions", self.decisions.mode)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        goal = self.goals.goal
        match action:
            case "goal_key":
                return goal is not None and bool(goal_actions.KEYS[str(parameters[0])].applies(goal))
            case "back":
                return self.focused is not self.goals or self.search.display or self.goals.history
            case "follow":
                return self.decisions.size.height > 0
            case "problem":
                return goal is not None
            case "filter" | "history":
                return bool(self.board.goals) and not self.has_class("-opened")
        return True

    def on_input_changed(self) -> None:
        self.sync()

    def on_picker_opened(self, message: Picker.Opened) -> None:
        from goaltui.dashboard.decisions.screen import explain

        if message.picker is self.decisions:
            explain(self, self.decisions)
        else:
            self.add_class("-opened")
            self.set_focus(self.detail)

    def action_back(self) -> None:
        if self.has_class("-opened") or self.focused in (self.detail, self.decisions):
            self.remove_class("-opened")
            self.set_focus(self.goals)
        elif self.search.display:
            self.search.close()
        else:
            self.goals.history = False
        self.sync()

    def action_goal_key(self, key: str) -> None:
        if goal := self.goals.goal:
            goal_actions.KEYS[key].run(self, goal)

    def action_new(self) -> None:
        from goaltui.dashboard.steering.new_goal import NewGoal

        def select(goal_id: str) -> None:
            self.search.close()
            self.goals.fill("", goal_id)

        with explaining(self):
            self.app.push_screen(NewGoal(self, self.goals.goal, select))

    def action_log(self, problem: int = 0) -> None:
        from goaltui.dashboard.decisions.screen import LogScreen

        self.app.push_screen(LogScreen(self.board, self.goals.cursor, problem))

    def action_problem(self, direction: int) -> None:
        if self.decisions.size.height:
            self.set_focus(self.decisions)
            self.decisions.jump_to_problem(direction)
        else:
            self.action_log(direction)

    def action_follow(self) -> None:
        self.decisions.toggle_following()
        self.sync()

    def action_filter(self) -> None:
        self.search.open()

    def action_history(self) -> None:
        self.goals.history = not self.goals.history
        self.sync()
