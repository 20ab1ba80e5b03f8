"""Budgets: counting, granting and enforcing."""

from dataclasses import replace
from typing import TypeVar

from goaltui.guard.engine.events import Metered
from goaltui.guard.engine.states import Move, RefusedError, allows
from goaltui.guard.engine.step import Step
from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.goal import Goal
from goaltui.guard.wording import views

N = TypeVar("N", int, float)


def reached(goal: Goal, now: float, *, in_turn: bool = False) -> str:
    """The cap that stops the goal, in words; empty if none. Turns count only before a charged turn."""
    aside = (*goal.waived, "turns") if in_turn or goal.free_turn else goal.waived
    return next((words for name, words in views.used_up(goal, now).items() if name not in aside), "")


def binding(goal: Goal) -> bool:
    """Caps also hold for the closing turn of a goal that the model stopped."""
    return allows(goal, Move.EXHAUST) or bool(goal.sealed and goal.turn and goal.turn.steps_left != 0)


def time_limit(goal: Goal) -> float | None:
    in_force = replace(goal.caps, **dict.fromkeys(goal.waived))
    return in_force.ends_at(goal.started) if binding(goal) else None


def require_allowance(step: Step) -> None:
    """For a goal that the model opens, whose turn would otherwise be cut short at once."""
    if cap := reached(step.goal, step.now, in_turn=True):
        raise RefusedError(f"Nothing was changed: {cap}. Only the user can grant more. Go on without a goal.")


def enforce(step: Step) -> bool:
    """Stop the whole tree if a cap that holds inside a turn has been reached. Tell whether one has."""
    goal = step.goal
    if not binding(goal) or not (cap := reached(goal, step.now, in_turn=True)):
        return False
    if allows(goal, Move.EXHAUST):
        step.stop(Move.EXHAUST, cap)
    step.halt_tree()
    return True


def metered(step: Step, event: Metered) -> None:
    goal = step.goal
    if event.session not in goal.meters or goal.replaced:
        return
    last = goal.meters[event.session]
    added = event.reading.beyond(last)
    if added != Spend():
        goal.meters = {**goal.meters, event.session: last + added}
        goal.spend += added
        enforce(step)


def extended(goal: Goal, allowance: Caps, now: float) -> Caps:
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
