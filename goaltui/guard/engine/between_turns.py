"""The one decision for an active goal whose session is between turns."""

import math

from goaltui.guard.engine import caps, provider, stalling
from goaltui.guard.engine.effects import Wake
from goaltui.guard.engine.states import Move
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Activity, Goal
from goaltui.guard.model.host_state import HostState, Work
from goaltui.guard.model.journal import Kind
from goaltui.guard.wording import prompts, views
from goaltui.text import counted, duration

ANSWER_SECONDS = 10  # For a wake to turn into a model call.
QUERY_RETRY_SECONDS = 2
MOST_PATIENCE = 4  # Check-ins on a job that still prints grow apart, up to 2 ** 4 times the delay.


def decide(step: Step, survey: HostState | None) -> None:
    """Also called while the goal holds, so a hold that goes on must come out the same."""
    goal = step.goal
    cap = caps.reached(goal, step.now)
    if survey and survey.planning:
        _hold(step, Activity.HELD_FOR_PLAN, "the session is under the plan agent; switch agent to go on")
    elif cap and not (survey and survey.running and goal.activity is Activity.HELD_FOR_INPUT):
        step.stop(Move.EXHAUST, cap)
    elif goal.fault and goal.retry_at and goal.retry_at > step.now:
        reason = f"{counted(goal.failures, 'provider error')} in a row ({provider.describe(goal.fault)})"
        _rest(
            step,
            Activity.BACKING_OFF,
            f"provider {goal.fault.kind}, retry",
            goal.retry_at,
            Kind.BACK_OFF,
            reason,
        )
    elif goal.wait_until and goal.wait_until > step.now:
        _rest(
            step,
            Activity.WAITING,
            "waiting, as the model asked, until",
            goal.wait_until,
            Kind.WAIT,
            "goal_wait",
        )
    elif survey is None:
        _skip(step)
    elif survey.queued and not _input_is_stuck(step):
        _hold(step, Activity.HELD_FOR_INPUT, "your message is waiting in the inbox")
    elif survey.running:
        _hold(step, Activity.HELD_FOR_HOST, "the host is busy with the session")
    elif goal.claim:
        _hold(step, Activity.HELD_FOR_GATES, "a claim is going through the gates")
    else:
        _go_on(step, survey)


def _go_on(step: Step, survey: HostState) -> None:
    goal = step.goal
    _note_lost_work(step, survey)
    if goal.wait_until:
        step.tell_next_wake("The wait that you asked for is over.")
        wake(step, "the wait is over")
    elif not goal.urgent and (holding := _holding(goal, survey)):
        _await_work(step, survey, holding)
    elif goal.stalls >= step.options.stall_limit:
        stalling.give_up_or_judge(step)
    else:
        wake(step, _why_wake(goal))


def _why_wake(goal: Goal) -> str:
    if not goal.briefed:
        return "the opening turn"
    if goal.fault:
        return f"trying the provider again after {provider.describe(goal.fault)}"
    if goal.stalls:
        return f"the goal is open; {counted(goal.stalls, 'turn')} without progress"
    return "the goal is open"


def wake(step: Step, reason: str, kind: Kind = Kind.WAKE) -> None:
    goal = step.goal
    write = prompts.wake if goal.briefed else prompts.opening
    goal.wake_id, goal.wake_text = step.message_id(), write(goal, step.options)
    step.effects.append(Wake(goal.wake_id, goal.wake_text, f"Goal: {reason}"))
    step.log(kind, reason)
    goal.notes, goal.wait_until = (), None
    goal.user_spoke = goal.plan_told = False
    step.enter(Activity.WAKING, "waking the model", ANSWER_SECONDS)


def _hold(step: Step, activity: Activity, reason: str) -> None:
    if _is_news(step, activity):
        step.log(Kind.HOLD, reason)
    if activity is Activity.HELD_FOR_PLAN and not step.goal.plan_told:
        step.goal.plan_told = True
        step.notice(f"Goal held: {reason}.")
        step.notify("needs_you", reason)
    watchdog = step.options.watchdog_tick_ms / 1000
    step.enter(
        activity,
        reason,
        min(watchdog, QUERY_RETRY_SECONDS) if activity is Activity.HELD_FOR_HOST else watchdog,
    )


def _rest(step: Step, activity: Activity, doing: str, until: float, kind: Kind, reason: str) -> None:
    """Wait for a set time. With nothing in flight there is no need to look at the host before then."""
    if _is_news(step, activity):
        step.log(kind, f"{reason}; next wake in {duration(until - step.now)}")
    step.enter(activity, doing, step.options.watchdog_tick_ms / 1000 if step.goal.work else math.inf, until)


def _skip(step: Step) -> None:
    goal = step.goal
    if _is_news(step, Activity.SKIPPING):
        step.log(Kind.SKIP, "a host query failed; trying again soon")
    failing_for = step.now - goal.since if goal.activity is Activity.SKIPPING else 0
    delay = min(max(QUERY_RETRY_SECONDS, failing_for), step.options.watchdog_tick_ms / 1000)
    step.enter(Activity.SKIPPING, "OpenCode doesn't answer; trying again", delay)


def _is_news(step: Step, activity: Activity) -> bool:
    return step.signals is not None or step.goal.activity is not activity


def _input_is_stuck(step: Step) -> bool:
    """Esc leaves queued messages in the inbox, and only a new turn delivers them."""
    goal = step.goal
    if goal.activity is Activity.HELD_FOR_INPUT:
        return step.overdue(goal.since, step.options.check_in_delay_sec)
    return goal.urgent and goal.activity is Activity.DECIDING and step.signals is None


def _holding(goal: Goal, survey: HostState) -> tuple[Work, ...]:
    """A shell that has outlived a check-in, such as a dev server, doesn't hold a model that is editing."""
    excused = goal.checked_in if goal.last_turn_edited else ()
    return tuple(work for work in survey.work if work.id not in excused)


def _await_work(step: Step, survey: HostState, holding: tuple[Work, ...]) -> None:
    goal, options = step.goal, step.options
    since = goal.since if goal.activity is Activity.HELD_FOR_WORK else step.now
    delay = options.check_in_delay_sec * 2 ** min(goal.patience, MOST_PATIENCE)
    check_in_at = goal.after_awake(max(since, survey.subagent_heard), delay)
    roster = [views.work_line(work, step.now) for work in survey.work]
    goal.awaited = goal.awaited or survey.work
    if step.now < check_in_at:
        if _is_news(step, Activity.HELD_FOR_WORK):
            step.log(Kind.HOLD, "; ".join(roster))
        doing = f"waiting for {counted(len(holding), 'background job')}, check-in"
        step.enter(Activity.HELD_FOR_WORK, doing, options.watchdog_tick_ms / 1000, check_in_at)
    elif goal.stalls >= options.stall_limit:
        stalling.give_up_or_judge(step)
    else:
        goal.checked_in = tuple(shell.id for shell in survey.shells)
        step.tell_next_wake(prompts.check_in(roster))
        wake(step, f"check-in on {'; '.join(roster)}", Kind.CHECK_IN)


def _note_lost_work(step: Step, survey: HostState) -> None:
    """The host reports the end of background work itself, unless it went down meanwhile."""
    goal = step.goal
    running = {work.id for work in survey.work}
    if lost := [views.work_line(work, step.now) for work in goal.awaited if work.id not in running]:
        step.tell_next_wake(prompts.lost_work(lost))
    goal.awaited = tuple(work for work in goal.awaited if work.id in running)
    goal.checked_in = tuple(shell for shell in goal.checked_in if shell in running)
