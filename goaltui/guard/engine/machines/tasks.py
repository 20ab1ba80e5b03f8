"""The model's plan: the task list, and its next step."""

from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.engine import inputs
from goaltui.guard.engine.actions import AddTask, UpdateTask
from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.goal import Task
from goaltui.guard.model.journal import Kind

MOST_PLANNED = 500


def add(step: Step, action: AddTask) -> None:
    goal = step.goal
    _require_unfinished(step)
    title = " ".join(inputs.required(action.title, "task's title").split())
    task = Task(f"t{len(goal.tasks) + 1}", title)
    step.set(tasks=(*goal.tasks, task))
    step.log(Kind.TASK, f"added {task.id}: {title}")
    step.reply = f"Added task {len(step.goal.tasks)} ({task.id}): {title}"


def planned(known: Sequence[Task], titles: Sequence[str]) -> tuple[Task, ...]:
    """Add a plan's tasks to those that are known, less any that are there already."""
    if len(titles) > MOST_PLANNED:
        raise inputs.InputError(f"The plan has {len(titles)} open tasks, and the limit is {MOST_PLANNED}.")
    cleaned = (" ".join(inputs.optional(title, "task's title").split()) for title in titles)
    taken = {task.title for task in known}
    new = [title for title in cleaned if title and title not in taken]
    return (*known, *(Task(f"t{number}", title) for number, title in enumerate(new, len(known) + 1)))


def add_planned(step: Step, titles: Sequence[str]) -> None:
    step.set(tasks=planned(step.goal.tasks, titles))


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
        changed = replace(task, status=action.status)
        step.set(tasks=tuple(changed if each is task else each for each in goal.tasks))
        step.log(Kind.TASK, f"{task.id} is {action.status}: {task.title}")
    step.reply = f"Task {task.id} is {action.status}: {task.title} ({len(step.goal.open_tasks)} open)"


def set_next_step(step: Step, text: str) -> None:
    step.set(next_step=text)


def _require_unfinished(step: Step) -> None:
    if step.goal.final:
        raise RefusedError(f"The goal is {step.goal.status}, so its tasks can't change.")
