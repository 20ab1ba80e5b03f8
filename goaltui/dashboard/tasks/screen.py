"""A goal's task list, to edit."""

from functools import partial

from textual.app import ComposeResult

from goaltui.dashboard.state.board import Board
from goaltui.dashboard.widgets import keys, styles, summary
from goaltui.dashboard.widgets.dialogs import Prompt
from goaltui.dashboard.widgets.picker import Item, Picker
from goaltui.dashboard.widgets.view import View
from goaltui.guard.engine.actions import AddTask, UpdateTask
from goaltui.guard.model.goal import Goal, TaskStatus

_FOLLOWING = {
    TaskStatus.TODO: TaskStatus.DOING,
    TaskStatus.DOING: TaskStatus.DONE,
    TaskStatus.DONE: TaskStatus.TODO,
}


class Tasks(View):
    BINDINGS = [*keys.TASKS]

    def __init__(self, board: Board, goal: Goal) -> None:
        super().__init__(board, goal.workspace.root)
        self.goal = goal
        self.list = Picker[str](name="tasks", opens=False)
        self.list.placeholder = lambda width: [styles.line(("No tasks yet. n adds one.", styles.MUTED))]

    def body(self) -> ComposeResult:
        yield self.list

    def catch_up(self) -> None:
        goal = self.goal = self.board.goals.get(self.goal.id, self.goal)
        self.list.show([Item(task.id, partial(summary.task_row, task, most=1)) for task in goal.tasks])
        self.list.set_title(f"Tasks: {summary.title(goal)}", f"{len(goal.open_tasks)} open")

    def action_cycle(self) -> None:
        if task := next((task for task in self.goal.tasks if task.id == self.list.cursor), None):
            self.submit(self.goal, UpdateTask(task.id, _FOLLOWING[task.status]), "")

    def action_add(self) -> None:
        async def add(title: str) -> None:
            await self.apply(self.goal, AddTask(title), "")
            self.list.action_edge(1)

        self.app.push_screen(Prompt("New task", "", add, "What is to be done"))
