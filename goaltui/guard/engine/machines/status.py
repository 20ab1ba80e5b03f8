"""The status: what each change of it means for the other machines."""

from goaltui.guard.engine.machines import (
    asking,
    budget,
    clock,
    conversation,
    files,
    jobs,
    loop,
    plateau,
    progress,
    provider,
    stop,
)
from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.model.moves import TRANSITIONS, Move, allows
from goaltui.guard.wording import views

_WORTH_A_NOTIFICATION = (Status.BLOCKED, Status.BUDGET_LIMITED, Status.COMPLETED, Status.STALLED)


def require(step: Step, move: Move) -> None:
    if allows(step.goal, move):
        return
    if step.goal.replaced:
        raise RefusedError(f"Can't {move} this goal: a later one has taken over its session.")
    raise RefusedError(f"Can't {move} a goal that is {step.goal.status}. {way_on(step)}")


def require_active(step: Step) -> None:
    if not step.goal.active:
        raise RefusedError(f"The goal is {step.goal.status}, not active. Leave it, and end your turn.")


def way_on(step: Step) -> str:
    """Tell the user what they can do with a goal in this status."""
    goal, resume = step.goal, step.command("resume")
    return {
        Status.ACTIVE: "It is already under way.",
        Status.PAUSED: f"{resume} continues it.",
        Status.BLOCKED: f"A message to the model, or {resume}, continues it.",
        Status.BUDGET_LIMITED: f"{resume} continues it, with an allowance such as "
        f"{views.allowance(goal, goal.changed)}.",
        Status.STALLED: f"{step.command('retry')} opens a new phase.",
        Status.COMPLETED: f"{step.command('retry')} sends it back, and {step.command('set')} starts anew.",
        Status.QUEUED: f"It {views.situation(goal, step.now)}.",
    }.get(goal.status, f"{step.command('set')} starts a new one.")


def activate(step: Step, move: Move, reason: str) -> None:
    _move(step, move, reason)
    if step.goal.started is None:
        step.set(started=step.now)
    stop.lift(step)
    progress.restart(step)
    plateau.advance(step)
    provider.recovered(step)
    clock.forget_sleep(step)
    loop.start(step)


def open_phase(step: Step, move: Move, reason: str) -> None:
    """Activate the goal in a new phase. After a completion, its usage starts from nothing."""
    if step.goal.status is Status.COMPLETED:
        step.set(started=step.now)
        budget.start_afresh(step)
        files.reopen(step)
    activate(step, move, reason)
    step.set(phase=step.goal.phase + 1, phase_started=step.now)


def deactivate(step: Step, move: Move, reason: str, *, closing_steps: int | None = 0) -> None:
    """Stop the goal. A running turn may call the model `closing_steps` more times; None lets it finish."""
    stop.begin(step, closing_steps)
    _move(step, move, reason)
    loop.end(step)
    budget.end_waiver(step)
    provider.end_back_off(step)
    conversation.set_user_spoke(step, spoke=False)
    if step.actor is not Actor.USER:
        step.notice(f"Goal {views.status_word(step.goal)}: {reason}")
        if step.goal.status in _WORTH_A_NOTIFICATION:
            step.notify(step.goal.status, _labelled(step.goal))


def relabel(step: Step, reason: str) -> None:
    """Tell the user that a completed goal's label has changed."""
    step.set(reason=reason)
    step.log(Kind.COMPLETED, _labelled(step.goal))
    step.notice(f"Goal completed, {step.goal.label} after all: {reason}")
    step.notify(step.goal.status, _labelled(step.goal))


def enforce_caps(step: Step) -> None:
    """Stop the whole tree of sessions if a cap that holds inside a turn has been reached."""
    if budget.binding(step.goal) and (cap := budget.reached(step.goal, step.now, in_turn=True)):
        if allows(step.goal, Move.EXHAUST):
            deactivate(step, Move.EXHAUST, cap)
        loop.halt_tree(step)


def let_go(step: Step, *, replaced: bool = False) -> None:
    """Stop following the session of a goal that has stopped."""
    stop.release(step, replaced=replaced)
    files.turn_over(step)
    loop.end(step, let_go=True)
    asking.forget(step)
    jobs.set_running(step, ())


def _move(step: Step, move: Move, reason: str) -> None:
    require(step, move)
    step.set(status=TRANSITIONS[move][1], reason=reason, changed=step.now)
    step.log(Kind(step.goal.status), _labelled(step.goal) if move is Move.COMPLETE else reason)


def _labelled(goal: Goal) -> str:
    return f"{goal.label}: {goal.reason}" if goal.label else goal.reason
