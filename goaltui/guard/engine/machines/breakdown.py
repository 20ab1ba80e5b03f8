"""Breakdowns: while a safeguard can't work, the goal stays active and its model may do nothing."""

from goaltui.guard.engine.events import BrokeDown, Repaired, StoreRepaired
from goaltui.guard.engine.machines import claim, clock, loop, progress
from goaltui.guard.engine.step import Step
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Breakdown, Hold
from goaltui.guard.wording import views
from goaltui.text import duration

SECOND_LOOK_SECONDS = 1  # The events that waited for the store are handled within this.


def began(step: Step, event: BrokeDown) -> None:
    earlier = step.goal.breakdown
    if not step.goal.active:
        return
    step.set(breakdown=Breakdown(event.cause, earlier.since if earlier else step.now))
    if not earlier:
        step.log(Kind.PROBLEM, event.cause)
        step.notice(views.breakdown(event.cause))
        step.notify("needs_you", views.breakdown(event.cause))
        claim.drop(step)
        loop.decide_soon(step)


def ended(step: Step, event: Repaired) -> None:
    if breakdown := step.goal.breakdown:
        step.set(breakdown=None)
        step.log(Kind.RECOVERY, f"the safeguards work again, after {duration(step.now - breakdown.since)}")
        loop.hurry(step)
        if step.goal.loop.holds_for(Hold.BREAKDOWN):
            loop.decide_soon(step)


def forget(step: Step) -> None:
    """Drop the breakdown of a goal that has stopped. A resume then tells the user anew if it lasts."""
    if step.goal.breakdown and not step.goal.active:
        step.set(breakdown=None)


def store_repaired(step: Step, event: StoreRepaired) -> None:
    """Record a breakdown of the store, now that this is possible. It counts toward no time-out or stall."""
    step.log(Kind.PROBLEM, event.cause)
    step.log(Kind.RECOVERY, f"the store works again, after {duration(step.now - event.since)}")
    if step.goal.watched:
        clock.slept(step, event.since)
        progress.credit(step)
        loop.look_in(step, SECOND_LOOK_SECONDS)
