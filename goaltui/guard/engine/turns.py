"""The start and the end of a model turn."""

from dataclasses import replace

from goaltui.guard.engine import between_turns, caps, provider
from goaltui.guard.engine.events import (
    Compacted,
    ModelCalling,
    ModelSpoke,
    SessionIdle,
    SessionJoined,
    TurnEnded,
)
from goaltui.guard.engine.states import Move
from goaltui.guard.engine.step import Step
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.goal import Activity, Halt, Turn
from goaltui.guard.model.host_state import Fault, HostState
from goaltui.guard.model.journal import Actor, Kind, Signals
from goaltui.guard.wording import prompts
from goaltui.text import clip, duration, one_line

LAST_WORDS_CHARS = 2000


def model_calling(step: Step, event: ModelCalling) -> None:
    goal = step.goal
    if not goal.guarded:
        return
    own = event.session == goal.session
    if own and goal.active and not goal.turn:
        _begin(step)
    caps.enforce(step)
    if not goal.active:
        _keep_stopped(step, own)
    elif own and goal.turn:
        goal.turn = replace(goal.turn, looks_over=False)
        if not goal.briefed and not event.planning:  # The goal was set during this turn.
            goal.briefed = True
            step.steer(goal.session, prompts.opening(goal, step.options))


def _begin(step: Step) -> None:
    goal = step.goal
    goal.turn = Turn(started=step.now, free=goal.free_turn)
    goal.briefed |= bool(goal.wake_id)
    goal.user_spoke &= goal.free_turn  # The host's own wake is a wake too.
    goal.free_turn = goal.urgent = False
    goal.wait_until = goal.retry_at = None
    goal.wake_id = goal.wake_text = ""
    step.work_on()
    # The host wakes a session by itself, with no regard for the turn cap.
    if not goal.turn.free and (cap := caps.reached(goal, step.now)):
        goal.turn = replace(goal.turn, free=True)
        step.stop(Move.EXHAUST, cap)


def _keep_stopped(step: Step, own: bool) -> None:
    goal, turn = step.goal, step.goal.turn
    if turn and turn.steps_left != 0:
        if own and turn.steps_left:
            goal.turn = replace(turn, steps_left=turn.steps_left - 1)
        return
    step.reply = f"The goal is {goal.status}, so goaltui has ended this turn. Write a message to go on."
    step.log(Kind.INTERRUPT, f"ended {'a' if own else 'a subagent’s'} turn, as the goal is {goal.status}")
    if own:
        goal.turn = replace(turn or Turn(started=step.now, free=True), halt=Halt.STOPPED, steps_left=0)
        goal.look_at = step.now + step.options.liveness_check_ms / 1000


def turn_ended(step: Step, event: TurnEnded) -> None:
    goal = step.goal
    if event.time <= goal.settled or (goal.turn and event.time < goal.turn.started):
        return
    goal.settled = event.time
    if goal.turn:
        close(step, event.survey, interrupted=event.interrupted, fault=event.fault)
    elif not goal.active:
        return
    elif event.interrupted:
        _escape(step)
    elif (
        goal.activity is Activity.WAKING and event.fault
    ):  # It failed short of the model: no such model, say.
        _begin(step)
        close(step, event.survey, fault=event.fault)
    elif goal.activity in (Activity.HELD_FOR_HOST, Activity.HELD_FOR_INPUT):
        between_turns.decide(step, event.survey)


def close(
    step: Step, survey: HostState | None, *, interrupted: bool = False, fault: Fault | None = None
) -> None:
    """A boundary: settle the turn's accounts, then decide."""
    goal, turn = step.goal, step.goal.turn
    assert turn
    if turn.halt is Halt.SILENCE:
        silence = duration(step.options.stream_timeout_sec)
        fault = Fault(f"the model was silent for {silence}", provider=True, kind="silence")
    goal.turn, goal.recent_calls = None, {}
    goal.asks = tuple(ask for ask in goal.asks if ask.session != goal.session)
    if goal.claim and not goal.claim.in_background:
        goal.claim = None
    step.signals = _signals(survey)
    if fault and fault.provider and goal.active:
        goal.free_turn |= turn.free
        provider.failed(step, fault)
    else:
        _account(step, turn, survey, fault)
    if not goal.active:
        step.log(Kind.REST, f"the goal is {goal.status}")
    elif interrupted and not turn.halt:
        _escape(step)
    else:
        between_turns.decide(step, survey)


def _account(step: Step, turn: Turn, survey: HostState | None, fault: Fault | None) -> None:
    goal = step.goal
    provider.recovered(step)
    goal.turns += 0 if turn.free else 1
    if turn.halt is not Halt.STOPPED:  # Otherwise the one more turn that a resume granted is still to come.
        goal.waived = ()
    if fault:
        goal.repeated += (f"the turn failed: {one_line(fault.message)}",)
    job_is_alive = _job_is_alive(step, survey)
    if goal.progressed and turn.halt is not Halt.CYCLE:
        goal.stalls, goal.repeated = 0, ()
    elif not (job_is_alive or turn.free or goal.wait_until):
        goal.stalls += 1
    if goal.files_changed or (survey and not survey.work):
        goal.patience = 0
    elif job_is_alive:
        goal.patience += 1
    goal.last_turn_edited, goal.progressed, goal.files_changed = goal.files_changed, False, False
    if survey:
        goal.awaited = survey.work


def _job_is_alive(step: Step, survey: HostState | None) -> bool:
    """Whether a shell that has had its check-in printed more since the last boundary."""
    goal = step.goal
    before = {work.id: work.printed for work in goal.awaited if work.id in goal.checked_in}
    return any(
        shell.printed > before.get(shell.id, shell.printed) for shell in (survey.shells if survey else ())
    )


def _escape(step: Step) -> None:
    step.actor = Actor.USER
    step.stop(Move.PAUSE, "the user pressed Esc")
    step.goal.escaped = True
    step.notice("Goal paused. Your next message, or /goal resume, continues it.")


def _signals(survey: HostState | None) -> Signals:
    if survey is None:
        return Signals()
    foreground = sum(shell.foreground for shell in survey.shells)
    return Signals(
        len(survey.shells) - foreground, foreground, len(survey.subagents), survey.queued, survey.queried
    )


def session_joined(step: Step, event: SessionJoined) -> None:
    goal = step.goal
    goal.meters = {event.session: Spend(), **goal.meters}
    if event.reviewer:
        goal.reviewing = {**goal.reviewing, event.session: event.reviewer}


def session_idle(step: Step, event: SessionIdle) -> None:
    goal = step.goal
    goal.asks = tuple(ask for ask in goal.asks if ask.session != event.session)
    goal.recent_calls = {
        session: calls for session, calls in goal.recent_calls.items() if session != event.session
    }


def model_spoke(step: Step, event: ModelSpoke) -> None:
    step.goal.last_words = clip(event.words.strip(), LAST_WORDS_CHARS) or step.goal.last_words


def compacted(step: Step, event: Compacted) -> None:
    if not step.goal.final:
        step.goal.pinned = prompts.state(step.goal)
        step.log(Kind.NOTE, "compaction: the goal's state was put back in front of the model")
