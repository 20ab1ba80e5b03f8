"""Asks: permission requests and questions that wait for a user who may be asleep."""

from dataclasses import replace

from goaltui.guard.engine.effects import Decline
from goaltui.guard.engine.events import Answered, Asked
from goaltui.guard.engine.machines import conversation, loop
from goaltui.guard.engine.step import Step
from goaltui.guard.model.host_state import Ask
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Halt
from goaltui.text import duration

KEPT_DECLINED = 100


def asked(step: Step, event: Asked) -> None:
    goal, ask = step.goal, event.ask
    if goal.watched and all(known.id != ask.id for known in goal.asks + goal.declined):
        step.set(asks=(*goal.asks, ask))
        step.log(Kind.ASK, f"{ask.kind}: {ask.text}")
        step.notify("needs_you", f"{ask.kind}: {ask.text}")


def answered(step: Step, event: Answered) -> None:
    for ask in step.goal.asks:
        if ask.id == event.id:
            step.log(Kind.NOTE, f"the {ask.kind} was answered: {ask.text}")
    step.set(asks=tuple(ask for ask in step.goal.asks if ask.id != event.id))


def forget(step: Step, session: str | None = None) -> None:
    """Drop the asks of one session, or of all."""
    step.set(asks=tuple(ask for ask in step.goal.asks if session not in (ask.session, None)))


def compare(step: Step, waiting: tuple[Ask, ...]) -> None:
    """Take the host's word for what waits, in case events were lost."""
    step.set(asks=tuple(ask for ask in step.goal.asks if any(ask.id == each.id for each in waiting)))
    for ask in waiting:
        asked(step, Asked(ask))


def deadlines(step: Step) -> list[float]:
    timeout = step.options.ask_timeout_sec
    return [step.goal.after_awake(ask.time, timeout) for ask in step.goal.asks if timeout]


def decline_overdue(step: Step, *, by_message: bool) -> None:
    timeout = step.options.ask_timeout_sec
    for ask in [ask for ask in step.goal.asks if step.overdue(ask.time, timeout)]:
        step.set(
            asks=tuple(other for other in step.goal.asks if other is not ask),
            declined=(*step.goal.declined[1 - KEPT_DECLINED :], ask),
        )
        step.log(Kind.DECLINED, f"no answer in {duration(timeout)} to the {ask.kind}: {ask.text}")
        message = (
            f"The user is away and hasn't answered ({ask.text}). That is not consent. Go on without it if "
            "you safely can; otherwise call goal_block."
        )
        if by_message:
            step.effects.append(Decline(ask, message))
        else:
            conversation.tell_next_wake(step, message)
            loop.halt(step, ask.session, Halt.UNANSWERED)


def set_back(step: Step, seconds: float) -> None:
    step.set(asks=tuple(replace(ask, time=ask.time - seconds) for ask in step.goal.asks))
