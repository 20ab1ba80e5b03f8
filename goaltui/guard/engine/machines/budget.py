"""The budget: counting what a goal uses, and granting it more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Closing
from goaltui.guard.wording import views

N = TypeVar("N", int, float)
LANDING_SHARE = 0.9
LANDING = (
    "This goal will soon be stopped by one of its caps. Finish or undo the edit in hand, keep the project in "
    "working order from here on, and record what is left to do with goal_next_step. Don't claim a completion "
    "that isn't one."
)


def reached(goal: Goal, now: float, *, in_turn: bool = False) -> str:
    """The cap that stops the goal, in words; empty if none. Turns count only before a charged turn."""
    aside = (*goal.budget.waived, "turns") if in_turn or goal.loop.next_turn_free else goal.budget.waived
    names = (name for name in goal.budget.used_up(goal.started, now) if name not in aside)
    return next((views.cap_reached(goal, name, now) for name in names), "")


def binding(goal: Goal) -> bool:
    """Whether the caps hold now. They also hold for the closing turn of a goal that has stopped."""
    return goal.status in (Status.ACTIVE, Status.QUEUED) or isinstance(goal.stop, Closing)


def time_limit(goal: Goal) -> float | None:
    in_force = replace(goal.caps, **dict.fromkeys(goal.budget.waived))
    return in_force.ends_at(goal.started) if binding(goal) else None


def require_allowance(step: Step) -> None:
    """Refuse a goal that the model opens past a cap, since its turn would be cut short at once."""
    if cap := reached(step.goal, step.now, in_turn=True):
        raise RefusedError(f"Nothing was changed: {cap}. Only the user can grant more. Go on without a goal.")


def add_meters(step: Step, readings: Mapping[str, Spend]) -> None:
    """Start counting these sessions from these readings."""
    budget = step.goal.budget
    step.set(budget=replace(budget, meters={**budget.meters, **readings}))


def join(step: Step, session: str) -> None:
    """Start counting a new session of the tree, unless it is known."""
    if session not in step.goal.budget.meters:
        add_meters(step, {session: Spend()})


def meter(step: Step, session: str, reading: Spend) -> None:
    budget = step.goal.budget
    if (last := budget.meters.get(session)) and not step.goal.replaced:
        added = reading.beyond(last)
        meters = {**budget.meters, session: last + added}
        step.set(budget=replace(budget, meters=meters, spend=budget.spend + added))


def warn_of_cap(step: Step) -> str:
    """Return a warning for the model, once, when nine tenths of a token, cost or time cap are used."""
    goal, budget = step.goal, step.goal.budget
    started = step.now if goal.started is None else goal.started
    ends_at = goal.caps.ends_at(started)
    uses = (
        (goal.spend.tokens, goal.caps.tokens),
        (goal.spend.cost, goal.caps.cost),
        (step.now - started, ends_at and ends_at - started),
    )
    # Within a turn the warning reaches the model one step later, so an average step is allowed for.
    share = LANDING_SHARE * (1 - 1 / goal.steps.taken if goal.turn and goal.steps.taken > 1 else 1)
    if budget.landing or not any(cap and share * cap <= used < cap for used, cap in uses):
        return ""
    step.set(budget=replace(budget, landing=True))
    step.log(Kind.NUDGE, "a cap is near; asked the model to leave things in working order")
    return LANDING


def charge_turn(step: Step) -> None:
    step.set(budget=replace(step.goal.budget, turns=step.goal.turns + 1))


def start_afresh(step: Step) -> None:
    step.set(budget=replace(step.goal.budget, turns=0, spend=Spend(), landing=False))


def waive_used_up(step: Step) -> None:
    """Set the caps that have been reached aside, until `end_waiver`."""
    budget = step.goal.budget
    step.set(budget=replace(budget, waived=budget.used_up(step.goal.started, step.now)))


def end_waiver(step: Step) -> None:
    step.set(budget=replace(step.goal.budget, waived=()))


def set_caps(step: Step, caps: Caps) -> None:
    step.set(budget=replace(step.goal.budget, caps=caps, waived=(), landing=False))


def grant(step: Step, allowance: Caps, *, unbounded: bool) -> None:
    caps = Caps() if unbounded else _extended(step.goal, allowance, step.now)
    step.set(budget=replace(step.goal.budget, caps=caps, landing=False))


def _extended(goal: Goal, allowance: Caps, now: float) -> Caps:
    """The caps with more granted: on top of the old cap, or of what is used if that is more."""
    caps = goal.caps
    elapsed = 0 if goal.started is None else now - goal.started
    # A new time limit supersedes one of the other kind that has already run out.
    new_time = allowance.seconds is not None or allowance.until is not None
    seconds = None if new_time and caps.seconds is not None and caps.seconds <= elapsed else caps.seconds
    until = None if new_time and caps.until is not None and caps.until <= now else caps.until
    return Caps(
        turns=_more(caps.turns, goal.turns, allowance.turns),
        tokens=_more(caps.tokens, goal.spend.tokens, allowance.tokens),
        cost=_more(caps.cost, goal.spend.cost, allowance.cost),
        seconds=_more(seconds, elapsed, allowance.seconds),
        until=allowance.until or until,
    )


def _more(cap: N | None, used: N, granted: N | None) -> N | None:
    return cap if granted is None else max(cap or 0, used) + granted
