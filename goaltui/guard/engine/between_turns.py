"""The one decision for an active goal whose session is between turns."""

import math

from goaltui.guard.engine import stalling
from goaltui.guard.engine.machines import budget, conversation, jobs, loop, models, plateau, results, status
from goaltui.guard.engine.step import Step
from goaltui.guard.model.checks import Measuring
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import HostState
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.moves import Move
from goaltui.guard.model.states import Deciding, Hold
from goaltui.guard.wording import views
from goaltui.text import counted, duration

QUERY_RETRY_SECONDS = 2


def decide(step: Step, host: HostState | None) -> None:
    """Wake, hold or stop. It is called again during a hold, and then changes nothing until the cause does."""
    goal, outage, wait_until = step.goal, step.goal.outage, step.goal.loop.wait_until
    cap = budget.reached(goal, step.now)
    if host and host.planning:
        _hold_for_plan(step)
    elif cap and not (host and host.running and goal.loop.holds_for(Hold.INPUT)):
        status.deactivate(step, Move.EXHAUST, cap)
    elif goal.breakdown:
        delay = max(QUERY_RETRY_SECONDS, step.now - goal.breakdown.since)
        _hold(step, Hold.BREAKDOWN, goal.breakdown.cause, delay)
    elif outage and outage.retry_at and outage.retry_at > step.now:
        reason = f"{counted(outage.failures, 'provider error')} in a row ({views.cause_of(outage.fault)})"
        _rest(step, Hold.PROVIDER, outage.retry_at, Kind.BACK_OFF, reason)
    elif wait_until and wait_until > step.now:
        _rest(step, Hold.WAIT, wait_until, Kind.WAIT, "goal_wait")
    elif host is None:
        delay = max(QUERY_RETRY_SECONDS, step.now - goal.loop.held_since(Hold.NO_ANSWER, step.now))
        _hold(step, Hold.NO_ANSWER, "a host query failed; trying again soon", delay, kind=Kind.SKIP)
    elif host.rival:
        status.deactivate(step, Move.BLOCK, views.RIVAL_GOAL)
    elif host.queued and not _input_is_stuck(step):
        _hold(step, Hold.INPUT, "your message is waiting in the inbox")
    elif host.running:
        _hold(step, Hold.HOST, look_in=QUERY_RETRY_SECONDS)
    elif isinstance(goal.baseline, Measuring):
        _hold(step, Hold.BASELINE)
    elif goal.open_claim:
        _hold(step, Hold.GATES)
    else:
        _go_on(step, host)


def _go_on(step: Step, host: HostState) -> None:
    jobs.note_lost(step, host)
    goal = step.goal
    awaits_work = not (goal.loop.urgent or goal.loop.wait_until) and jobs.holding(goal, host)
    if goal.results.state or (not awaits_work and results.is_due(goal, step.now)):
        results.begin(step)
        _hold(step, Hold.RESULTS)
    elif plateau.ask_if_reached(step):
        _hold(step, Hold.PLATEAU)
    elif goal.loop.wait_until:
        conversation.tell_next_wake(step, "The wait that you asked for is over.")
        _wake(step, "the wait is over")
    elif awaits_work:
        _await_work(step, host)
    elif stalling.is_stuck(step):
        stalling.give_up_or_judge(step)
    else:
        _wake(step, _why_wake(goal))


def _why_wake(goal: Goal) -> str:
    if not goal.conversation.briefed:
        return "the opening turn"
    if goal.conversation.fresh_cause:
        return "a fresh start"
    if goal.outage:
        return f"trying the provider again after {views.cause_of(goal.outage.fault)}"
    if goal.progress.stalls:
        return f"the goal is open; {counted(goal.progress.stalls, 'turn')} without progress"
    return "the goal is open"


def _wake(step: Step, reason: str, kind: Kind = Kind.WAKE) -> None:
    models.choose(step)
    if warning := budget.warn_of_cap(step):
        conversation.tell_next_wake(step, warning)
    loop.wake(step, conversation.write_wake(step), f"Goal: {reason}")
    step.log(kind, reason)


def _hold(
    step: Step,
    why: Hold,
    reason: str = "",
    look_in: float = math.inf,
    *,
    kind: Kind = Kind.HOLD,
    until: float | None = None,
) -> None:
    if not step.goal.loop.holds_for(why):
        step.log(kind, reason or views.HOLDS[why])
    # With a set end and nothing in flight, there is no need to look at the host before then.
    asleep = why in (Hold.PROVIDER, Hold.WAIT) and not step.goal.work
    loop.hold(step, why, math.inf if asleep else min(look_in, step.options.watchdog_tick_ms / 1000), until)


def _hold_for_plan(step: Step) -> None:
    reason = views.HOLDS[Hold.PLAN]
    if not step.goal.loop.told_of_plan:
        step.notice(f"Goal held: {reason}.")
        step.notify("needs_you", reason)
    _hold(step, Hold.PLAN)


def _rest(step: Step, why: Hold, until: float, kind: Kind, reason: str) -> None:
    _hold(step, why, f"{reason}; next wake in {duration(until - step.now)}", kind=kind, until=until)


def _input_is_stuck(step: Step) -> bool:
    """Whether queued messages need a wake. Esc leaves them in the inbox, and only a turn delivers them."""
    if step.goal.loop.holds_for(Hold.INPUT):
        return step.overdue(step.goal.loop.held_since(Hold.INPUT, step.now), step.options.check_in_delay_sec)
    return step.goal.loop.urgent and isinstance(step.before.loop.state, Deciding)


def _await_work(step: Step, host: HostState) -> None:
    silent_since = max(step.goal.loop.held_since(Hold.WORK, step.now), host.subagent_heard)
    check_in_at = step.goal.after_awake(silent_since, jobs.wait_for(step, host))
    roster = "; ".join(views.work_line(work, step.now) for work in host.work)
    if step.now < check_in_at:
        _hold(step, Hold.WORK, roster, until=check_in_at)
    elif stalling.is_stuck(step):
        stalling.give_up_or_judge(step)
    else:
        jobs.check_in(step, host)
        _wake(step, f"check-in on {roster}", Kind.CHECK_IN)
