"""Permission requests and questions that wait for a user who may be asleep."""

from goaltui.guard.engine.effects import Decline
from goaltui.guard.engine.events import Answered, Asked
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Halt
from goaltui.guard.model.host_state import HostState
from goaltui.guard.model.journal import Kind
from goaltui.text import duration

KEPT_DECLINED = 100


def asked(step: Step, event: Asked) -> None:
    goal, ask = step.goal, event.ask
    if goal.watched and all(known.id != ask.id for known in goal.asks + goal.declined):
        goal.asks += (ask,)
        step.log(Kind.ASK, f"{ask.kind}: {ask.text}")
        step.notify("needs_you", f"{ask.kind}: {ask.text}")


def answered(step: Step, event: Answered) -> None:
    goal = step.goal
    for ask in goal.asks:
        if ask.id == event.id:
            step.log(Kind.NOTE, f"the {ask.kind} was answered: {ask.text}")
    goal.asks = tuple(ask for ask in goal.asks if ask.id != event.id)


def compare(step: Step, survey: HostState) -> None:
    """Make up for lost events."""
    if survey.asks is None:
        return
    waiting = {ask.id for ask in survey.asks}
    step.goal.asks = tuple(ask for ask in step.goal.asks if ask.id in waiting)
    for ask in survey.asks:
        asked(step, Asked(ask))


def decline_overdue(step: Step, *, by_message: bool) -> None:
    goal, timeout = step.goal, step.options.ask_timeout_sec
    for ask in [ask for ask in goal.asks if step.overdue(ask.time, timeout)]:
        goal.asks = tuple(other for other in goal.asks if other is not ask)
        goal.declined = (*goal.declined[1 - KEPT_DECLINED :], ask)
        step.log(Kind.DECLINED, f"no answer in {duration(timeout)} to the {ask.kind}: {ask.text}")
        message = (
            f"The user is away and hasn't answered ({ask.text}). That is not consent. Go on without it if "
            "you safely can; otherwise call goal_block."
        )
        if by_message:
            step.effects.append(Decline(ask, message))
        else:
            step.tell_next_wake(message)
            step.halt(ask.session, Halt.UNANSWERED)
