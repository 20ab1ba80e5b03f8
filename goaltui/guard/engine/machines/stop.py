"""The stop: what may still happen in the session of a goal that is no longer active."""

from goaltui.guard.engine.step import Step
from goaltui.guard.model.states import Closing, Released, Replaced, Sealed

CLOSING_STEPS = 8  # Enough for the model to sum up, and too few to carry on.


def begin(step: Step, closing_steps: int | None) -> None:
    """Take control of the session. Call it before the status changes."""
    goal = step.goal
    if goal.replaced:
        return
    if not (goal.guarded and goal.session):
        step.set(stop=Released())
    else:
        step.set(stop=Closing(closing_steps) if goal.turn and closing_steps != 0 else Sealed())


def take_step(step: Step) -> None:
    """Count one model call of the closing turn."""
    if isinstance(stop := step.goal.stop, Closing) and stop.steps_left:
        step.set(stop=Closing(stop.steps_left - 1) if stop.steps_left > 1 else Sealed())


def seal(step: Step) -> None:
    """Allow the closing turn no further model call."""
    if isinstance(step.goal.stop, Closing):
        step.set(stop=Sealed())


def seal_by_esc(step: Step) -> None:
    step.set(stop=Sealed(by_esc=True))


def release(step: Step, *, replaced: bool = False) -> None:
    step.set(stop=Replaced() if replaced or step.goal.replaced else Released())


def lift(step: Step) -> None:
    step.set(stop=None)
