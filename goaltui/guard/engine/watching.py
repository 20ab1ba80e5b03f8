"""What the guard looks at when a deadline comes, and how it picks up after a gap."""

from goaltui.guard.engine import between_turns, stalling, turns
from goaltui.guard.engine.events import BaseLost, Recovered, Slept, Tick, TurnEnded
from goaltui.guard.engine.machines import (
    asking,
    baseline,
    claim,
    clock,
    files,
    jobs,
    loop,
    plateau,
    progress,
    provider,
    results,
    status,
)
from goaltui.guard.engine.step import Step
from goaltui.guard.model.host_state import HostState
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.moves import Move
from goaltui.guard.model.states import Halt, InTurn, Judging, Waking
from goaltui.text import duration

SECOND_LOOK_SECONDS = 1  # An end-of-turn event that is still on its way arrives within this.


def tick(step: Step, event: Tick) -> None:
    host = event.host
    status.enforce_caps(step)
    claim.tick(step)
    stalling.await_plateau(step)
    if not step.goal.watched:
        return
    if host:
        jobs.set_running(step, host.work)
        if host.asks is not None:
            asking.compare(step, host.asks)
        _end_silent_calls(step, host)
        jobs.release_hung_shells(step, host)
    asking.decline_overdue(step, by_message=bool(host and host.queried))
    match state := step.goal.loop.state:
        case InTurn():
            _watch_turn(step, state, host)
        case Waking():
            _await_answer(step, state, host)
        case Judging() if step.overdue(state.since, loop.JUDGE_SECONDS):
            stalling.stall(step, "the judge didn't answer in time")
        case Judging():
            loop.look_in(step, step.goal.after_awake(state.since, loop.JUDGE_SECONDS) - step.now)
        case _:
            between_turns.decide(step, host)


def _watch_turn(step: Step, turn: InTurn, host: HostState | None) -> None:
    goal, liveness = step.goal, step.options.liveness_ms / 1000
    loop.look_in(step, step.options.liveness_check_ms / 1000)
    if host is None:
        return
    quiet = not goal.open_claim and not goal.asks and not any(shell.foreground for shell in host.shells)
    if quiet and step.overdue(max(host.heard, goal.loop.resubscribed, turn.started), liveness):
        loop.resubscribe(step)
        step.log(Kind.RECOVERY, f"no events for {duration(liveness)}; resubscribed")
    if host.running:
        loop.doubt_turn(step, looks_over=False)
    elif turn.looks_over:
        step.log(Kind.RECOVERY, "the session is idle, and the end of its turn was never reported")
        turns.close(step, turn, TurnEnded(step.now, host))
    else:
        loop.doubt_turn(step, looks_over=True)
        loop.look_in(step, SECOND_LOOK_SECONDS)


def _await_answer(step: Step, waking: Waking, host: HostState | None) -> None:
    if step.now < (step.goal.loop.look_at or 0):
        return
    if host is None or host.running:
        loop.look_in(step, loop.ANSWER_SECONDS)
    elif waking.text:
        loop.wake_again(step, waking)
        step.log(Kind.RECOVERY, "no turn followed the wake; sent it again")
    else:
        progress.add_stall(step)
        progress.note_repeat(step, "a wake led to no turn that the guard could see")
        step.log(Kind.RECOVERY, "the wake's turn was never reported")
        between_turns.decide(step, host)


def _end_silent_calls(step: Step, host: HostState) -> None:
    timeout = step.options.stream_timeout_sec
    for call in host.calls:
        if step.overdue(call.heard, timeout):
            step.log(Kind.INTERRUPT, f"a model call was silent for {duration(timeout)}")
            loop.halt(step, call.session, Halt.SILENCE)


def recovered(step: Step, event: Recovered) -> None:
    if not step.goal.watched:
        return
    step.log(
        Kind.RECOVERY, "OpenCode restarted, or another took over" if event.new_host else "the guard restarted"
    )
    if event.new_host:
        asking.forget(step)
        jobs.set_running(step, ())
        claim.turn_over(step)
    loop.doubt_turn(step, looks_over=False)
    # A restarted host resumes a running turn by itself, which takes a moment.
    loop.look_in(step, jobs.HOST_WAKE_SECONDS if event.new_host else SECOND_LOOK_SECONDS)


def slept(step: Step, event: Slept) -> None:
    if event.since <= step.now:
        clock.slept(step, event.since)
        step.log(Kind.RECOVERY, f"the machine slept for {duration(step.now - event.since)}")
        return
    clock.forget_sleep(step)
    for machine in (loop, baseline, claim, results, plateau, provider, asking):
        machine.set_back(step, event.since - step.now)
    step.log(Kind.RECOVERY, f"the clock was set back by {duration(event.since - step.now)}")


def base_lost(step: Step, _: BaseLost) -> None:
    """Block the goal, since no claim can be judged now. Resuming it records a new starting point."""
    if not step.goal.final:
        files.forget_base(step)
    if step.goal.active:
        reason = "its first checkpoint is lost, so its changes can't be told or undone. Resuming starts anew"
        status.deactivate(step, Move.BLOCK, f"{reason} from the present files")
