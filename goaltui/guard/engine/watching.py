"""What the guard looks at when a deadline comes, and how it picks up after a gap."""

from dataclasses import replace

from goaltui.guard.engine import asking, between_turns, caps, stalling, turns
from goaltui.guard.engine.effects import Background, Resubscribe, Wake
from goaltui.guard.engine.events import Noted, Recovered, Slept, Tick, WorkEnded, WorkSeen
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Activity, Goal, Halt
from goaltui.guard.model.host_state import HostState, Work
from goaltui.guard.model.journal import Kind
from goaltui.text import duration, one_line

SECOND_LOOK_SECONDS = 1  # For an end-of-turn event that is still on its way.
RESTART_SECONDS = 3  # For a restarted host to resume the turn by itself.
KEPT_NAPS = 20


def tick(step: Step, event: Tick) -> None:
    goal, survey = step.goal, event.survey
    caps.enforce(step)
    if not goal.watched:
        return
    if survey:
        goal.work = survey.work
        asking.compare(step, survey)
        _end_silent_calls(step, survey)
        _release_shells(step, survey)
    asking.decline_overdue(step, by_message=bool(survey and survey.queried))
    if goal.turn:
        _watch_turn(step, survey)
    elif goal.activity is Activity.WAKING:
        _await_answer(step, survey)
    elif goal.activity is not Activity.JUDGING:
        between_turns.decide(step, survey)
    elif step.overdue(goal.since, stalling.JUDGE_SECONDS):
        stalling.stall(step, "the judge didn't answer in time")
    else:
        goal.look_at = goal.after_awake(goal.since, stalling.JUDGE_SECONDS)


def _watch_turn(step: Step, survey: HostState | None) -> None:
    goal, turn, options = step.goal, step.goal.turn, step.options
    assert turn
    goal.look_at = step.now + options.liveness_check_ms / 1000
    if survey is None:
        return
    quiet = not goal.claim and not goal.asks and not any(shell.foreground for shell in survey.shells)
    if quiet and step.overdue(max(survey.heard, goal.resubscribed, turn.started), options.liveness_ms / 1000):
        goal.resubscribed = step.now
        step.effects.append(Resubscribe())
        step.log(Kind.RECOVERY, f"no events for {duration(options.liveness_ms / 1000)}; resubscribed")
    if survey.running:
        goal.turn = replace(turn, looks_over=False)
    elif turn.looks_over:
        goal.settled = step.now
        step.log(Kind.RECOVERY, "the session is idle, and the end of its turn was never reported")
        turns.close(step, survey)
    else:
        goal.turn, goal.look_at = replace(turn, looks_over=True), step.now + SECOND_LOOK_SECONDS


def _await_answer(step: Step, survey: HostState | None) -> None:
    goal = step.goal
    if goal.look_at and step.now < goal.look_at:
        return
    goal.look_at = step.now + between_turns.ANSWER_SECONDS
    if survey is None or survey.running:
        return
    if goal.wake_text:
        # The same id again: if the host did get the first, it ignores this one.
        step.effects.append(Wake(goal.wake_id, goal.wake_text, "Goal: continuing"))
        step.log(Kind.RECOVERY, "no turn followed the wake; sent it again")
        goal.wake_text = ""
    else:
        goal.stalls += 1
        goal.repeated += ("a wake led to no turn that the guard could see",)
        step.log(Kind.RECOVERY, "the wake's turn was never reported")
        between_turns.decide(step, survey)


def _end_silent_calls(step: Step, survey: HostState) -> None:
    timeout = step.options.stream_timeout_sec
    for call in survey.calls:
        if step.overdue(call.heard, timeout):
            step.log(Kind.INTERRUPT, f"a model call was silent for {duration(timeout)}")
            step.halt(call.session, Halt.SILENCE)


def _release_shells(step: Step, survey: HostState) -> None:
    goal, limit = step.goal, step.options.foreground_shell_background_ms / 1000
    goal.backgrounded = tuple(shell.id for shell in survey.shells if shell.id in goal.backgrounded)
    for shell in survey.shells:
        if shell.foreground and shell.id not in goal.backgrounded and step.overdue(shell.started, limit):
            goal.backgrounded += (shell.id,)
            _release(step, shell, limit, can_move=survey.queried)


def _release(step: Step, shell: Work, limit: float, *, can_move: bool) -> None:
    chars = step.options.foreground_notice_command_chars
    command = f" ({one_line(shell.label, chars)})" if chars else ""
    facts = (
        f"Shell {shell.id}{command} ran for {duration(step.now - shell.started)} in the foreground, "
        f"past the limit of {duration(limit)},"
    )
    if can_move:
        text = f"{facts} and was moved to the background."
        step.effects.append(Background(shell.session))
    else:  # Only the service can move a shell, and a hung one mustn't take the night.
        text = f"{facts} and was ended."
        step.tell_next_wake(f"{text} Run long commands in the background.")
        step.halt(shell.session, Halt.HUNG_SHELL)
    step.log(Kind.BACKGROUND, text)
    step.notice(text)


def work_seen(step: Step, event: WorkSeen) -> None:
    goal = step.goal
    if goal.guarded or goal.open:
        goal.work = event.work
    if (
        goal.activity is Activity.HELD_FOR_WORK and not goal.work
    ):  # The host wakes only the work's own session.
        goal.look_at = step.now + RESTART_SECONDS


def work_ended(step: Step, event: WorkEnded) -> None:
    goal = step.goal
    goal.awaited = tuple(work for work in goal.awaited if work.id != event.id)
    goal.wait_until = None
    if goal.activity is Activity.WAITING:  # The host's own wake should follow. Make sure that it does.
        goal.look_at = step.now + RESTART_SECONDS


def recovered(step: Step, event: Recovered) -> None:
    goal = step.goal
    if not goal.watched:
        return
    step.log(
        Kind.RECOVERY, "OpenCode restarted, or another took over" if event.new_host else "the guard restarted"
    )
    if event.new_host:
        goal.asks = goal.work = ()
        if goal.claim and not goal.claim.in_background:
            goal.claim = None
    goal.look_at = step.now + (RESTART_SECONDS if event.new_host else SECOND_LOOK_SECONDS)
    if goal.turn:
        goal.turn = replace(goal.turn, looks_over=False)


def slept(step: Step, event: Slept) -> None:
    goal = step.goal
    if event.since > step.now:
        _set_back(goal, event.since - step.now)
        step.log(Kind.RECOVERY, f"the clock was set back by {duration(event.since - step.now)}")
    else:
        since = max([event.since, *(end for _, end in goal.naps)])
        goal.naps = (*goal.naps[1 - KEPT_NAPS :], (since, step.now))
        step.log(Kind.RECOVERY, f"the machine slept for {duration(step.now - event.since)}")


def _set_back(goal: Goal, seconds: float) -> None:
    """Waits keep their length, and what happens from here on is not taken for old news."""
    goal.settled, goal.naps, goal.resubscribed = 0, (), 0
    goal.turn = goal.turn and replace(goal.turn, started=0)
    goal.since -= seconds
    goal.asks = tuple(replace(ask, time=ask.time - seconds) for ask in goal.asks)
    timers = (goal.look_at, goal.until, goal.retry_at, goal.wait_until)
    goal.look_at, goal.until, goal.retry_at, goal.wait_until = (timer and timer - seconds for timer in timers)


def noted(step: Step, event: Noted) -> None:
    step.log(event.kind, event.reason)
