"""What a goal is doing at this moment, in one short line."""

from collections.abc import Sequence

from goaltui.guard.model.goal import Goal
from goaltui.guard.wording import views
from goaltui.text import counted, one_line, some_of

FOOTER_CHARACTERS = 48


def doing(goal: Goal, now: float) -> str:
    """Names the command or tool in use. Outside a turn's own work, it gives the goal's situation."""
    if not goal.active or not goal.turn or goal.asks or goal.open_claim:
        return views.situation(goal, now)
    if awaited := [work for work in goal.work if work.foreground]:
        return ("$ " if awaited[-1].kind == "shell" else "» ") + one_line(awaited[-1].label)
    if goal.steps.in_use_since is not None:
        return goal.steps.call
    return f"thinking, after {goal.steps.call}" if goal.steps.call else "thinking"


def effort(goal: Goal) -> str:
    """Counts steps and turns. The opening turn is not charged, and most goals never leave it."""
    counts = (
        counted(number, noun) for number, noun in ((goal.steps.taken, "step"), (goal.turns, "turn")) if number
    )
    return " · ".join(counts)


def changed_since(paths: Sequence[str]) -> str:
    if not paths:
        return ""
    return f"{counted(len(paths), 'file')} changed since it finished: {some_of(paths)}"


def footer(goal: Goal, now: float) -> str:
    """Words the line in OpenCode's footer. It is empty once a final goal has let go of its session."""
    if goal.replaced or (goal.final and not goal.guarded):
        return ""
    if need := views.needs_user(goal):
        words = f"goal needs you: {need}"
    elif not goal.active:
        words = f"goal {goal.label or goal.status}"
    elif goal.turn and not goal.open_claim:
        words = " · ".join(filter(None, ["goal running", effort(goal)]))
    else:
        words = f"goal: {views.situation(goal, now)}"
    return one_line(words, FOOTER_CHARACTERS)
