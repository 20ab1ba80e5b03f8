"""A goal's task list."""

from dataclasses import replace

from goaltui.guard.engine import inputs
from goaltui.guard.engine.actions import AddTask, UpdateTask
from goaltui.guard.engine.states import RefusedError
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Task
from goaltui.guard.model.journal import Kind


def add(step: Step, action: AddTask) -> None:
    goal = step.goal
    _require_unfinished(step)
    title = " ".join(inputs.required(action.title, "task's title").split())
    task = Task(f"t{len(goal.tasks) + 1}", title)
    goal.tasks += (task,)
    step.log(Kind.TASK, f"added {task.id}: {title}")
    step.reply = f"Added task {len(goal.tasks)} ({task.id}): {title}"


def update(step: Step, action: UpdateTask) -> None:
    goal = step.goal
    _require_unfinished(step)
    wanted = "t" + action.ref.strip().lower().removeprefix("#").removeprefix("t")
    task = next((task for task in goal.tasks if task.id == wanted), None)
    if task is None:
        known = (
            f"Give a number from 1 to {len(goal.tasks)}, or an id." if goal.tasks else "The goal has none."
        )
        raise RefusedError(f"There is no task {action.ref[:40]!r}. {known}")
    if task.status is not action.status:
        goal.tasks = tuple(
            replace(task, status=action.status) if each is task else each for each in goal.tasks
        )
        step.log(Kind.TASK, f"{task.id} is {action.status}: {task.title}")
    step.reply = f"Task {task.id} is {action.status}: {task.title} ({len(goal.open_tasks)} open)"


def _require_unfinished(step: Step) -> None:
    if step.goal.final:
        raise RefusedError(f"The goal is {step.goal.status}, so its tasks can't change.")
