"""The loop: what the guard is doing with the goal's session.

Every state but `Idle` comes with a time to look at the host again, which rules out a silent stall.
"""

import math
from dataclasses import replace

from goaltui.guard.engine.effects import Interrupt, Resubscribe, Wake
from goaltui.guard.engine.machines import stop
from goaltui.guard.engine.step import Step
from goaltui.guard.model.states import Deciding, Halt, Held, Hold, Idle, InTurn, Judging, LoopState, Waking

ANSWER_SECONDS = 10  # A wake should turn into a model call within this.
JUDGE_SECONDS = 180


def _enter(step: Step, state: LoopState, look_in: float) -> None:
    step.set(loop=replace(step.goal.loop, state=state, look_at=step.now + look_in))


def look_in(step: Step, seconds: float) -> None:
    _enter(step, step.goal.loop.state, seconds)


def start(step: Step) -> None:
    """Take up a goal that has just become active."""
    loop = step.goal.loop
    step.set(
        loop=replace(loop, urgent=True, last_turn_end=loop.last_turn_end if step.goal.turn else step.now)
    )
    decide_soon(step)


def end(step: Step, *, let_go: bool = False) -> None:
    """Stop waking the model. A running turn is still followed to its end, unless it is let go."""
    state = Idle() if let_go else step.goal.turn or Idle()
    step.set(loop=replace(step.goal.loop, state=state, wait_until=None))


def decide_soon(step: Step) -> None:
    """Leave the next move to a fresh look at the host, or to the end of the running turn."""
    if not step.goal.turn:
        _enter(step, Deciding(), 0)


def hold(step: Step, why: Hold, look_in: float = math.inf, until: float | None = None) -> None:
    """Put off the next wake. A hold that goes on keeps the time at which it began."""
    since = step.goal.loop.held_since(why, step.now)
    _enter(step, Held(why, since, until), look_in if until is None else min(look_in, until - step.now))
    if why is Hold.PLAN:
        step.set(loop=replace(step.goal.loop, told_of_plan=True))


def wake(step: Step, text: str, caption: str) -> None:
    waking = Waking(step.message_id(), text)
    step.effects.append(Wake(waking.id, text, caption))
    step.set(loop=replace(step.goal.loop, wait_until=None, told_of_plan=False))
    _enter(step, waking, ANSWER_SECONDS)


def wake_again(step: Step, waking: Waking) -> None:
    """Repeat a wake under the same id, which the host ignores if it did get the first."""
    step.effects.append(Wake(waking.id, waking.text, "Goal: continuing"))
    _enter(step, replace(waking, text=""), ANSWER_SECONDS)


def await_judge(step: Step) -> None:
    _enter(step, Judging(step.now), JUDGE_SECONDS)


def begin_turn(step: Step) -> None:
    loop = step.goal.loop
    step.set(loop=replace(loop, next_turn_free=False, urgent=False, wait_until=None))
    join_turn(step, free=loop.next_turn_free)


def join_turn(step: Step, *, free: bool = True) -> None:
    """Follow a running turn. By default it is one that no wake began, so it is free."""
    turn = replace(step.goal.turn, free=free) if step.goal.turn else InTurn(started=step.now, free=free)
    _enter(step, turn, step.options.liveness_check_ms / 1000)


def doubt_turn(step: Step, *, looks_over: bool) -> None:
    """Note whether the host calls the session idle although no event has ended the turn."""
    if turn := step.goal.turn:
        step.set(loop=replace(step.goal.loop, state=replace(turn, looks_over=looks_over)))


def end_turn(step: Step, time: float) -> None:
    """Leave the running turn, if there is one. The caller decides what follows."""
    loop = step.goal.loop
    state = (Deciding() if step.goal.active else Idle()) if step.goal.turn else loop.state
    step.set(loop=replace(loop, state=state, last_turn_end=time))
    stop.seal(step)


def expect_halt(step: Step, why: Halt) -> None:
    """Record why the goal's own turn is about to be interrupted."""
    if turn := step.goal.turn:
        step.set(loop=replace(step.goal.loop, state=replace(turn, halt=why)))
        stop.seal(step)


def halt(step: Step, session: str, why: Halt) -> None:
    """End the turn of one session in the tree."""
    if session == step.goal.session:
        expect_halt(step, why)
    step.effects.append(Interrupt((session,)))


def halt_tree(step: Step) -> None:
    """End every turn in the tree. Interrupting a session leaves its subagents and reviewers running."""
    goal = step.goal
    if goal.turn:
        halt(step, goal.session, Halt.STOPPED)
    if others := tuple(session for session in goal.budget.meters if session != goal.session):
        step.effects.append(Interrupt(others))


def price_next_turn(step: Step, *, free: bool) -> None:
    """Decide whether the next turn counts toward the cap on turns."""
    step.set(loop=replace(step.goal.loop, next_turn_free=free))


def hurry(step: Step) -> None:
    """Have the next wake go out even beside background work."""
    step.set(loop=replace(step.goal.loop, urgent=True))


def wait_until(step: Step, moment: float | None) -> None:
    step.set(loop=replace(step.goal.loop, wait_until=moment))


def resubscribe(step: Step) -> None:
    step.set(loop=replace(step.goal.loop, resubscribed=step.now))
    step.effects.append(Resubscribe())


def set_back(step: Step, seconds: float) -> None:
    """Follow the clock backwards, so that waits keep their length and new events aren't taken for old."""
    loop, state = step.goal.loop, step.goal.loop.state
    match state:
        case InTurn():
            state = replace(state, started=0)
        case Held():
            state = Held(state.why, state.since - seconds, state.until and state.until - seconds)
        case Judging():
            state = Judging(state.since - seconds)
    look_at, waited = (timer and timer - seconds for timer in (loop.look_at, loop.wait_until))
    step.set(
        loop=replace(loop, state=state, look_at=look_at, wait_until=waited, last_turn_end=0, resubscribed=0)
    )
