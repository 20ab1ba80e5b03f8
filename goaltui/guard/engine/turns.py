"""The start and the end of a model turn."""

from goaltui.guard import prompts
from goaltui.guard.engine import between_turns, events, stalling
from goaltui.guard.engine.machines import (
    asking,
    budget,
    claim,
    conversation,
    files,
    jobs,
    loop,
    models,
    plateau,
    progress,
    provider,
    status,
    steps,
    stop,
)
from goaltui.guard.engine.step import Step
from goaltui.guard.model.host_state import Fault, HostState
from goaltui.guard.model.journal import Actor, Kind, Signals
from goaltui.guard.model.moves import Move
from goaltui.guard.model.states import Closing, Halt, Hold, InTurn, Waking
from goaltui.guard.wording import views
from goaltui.text import duration, one_line


def model_calling(step: Step, event: events.ModelCalling) -> None:
    if not step.goal.guarded:
        return
    own = event.session == step.goal.session
    if breakdown := step.goal.breakdown:
        _refuse_call(step, f"{views.breakdown(breakdown.cause)} /goal pause frees the session.", own=own)
        return
    if own and step.goal.active and not step.goal.turn:
        _begin(step)
    if not event.priced and step.goal.active:
        _meet_unpriced(step, event.model, own=own)
    status.enforce_caps(step)
    if not step.goal.active:
        _keep_stopped(step, own=own)
    elif own:
        loop.doubt_turn(step, looks_over=False)
        models.called(step, event.model)
        if warning := budget.warn_of_cap(step):
            step.steer(event.session, f"[goal] {warning}")
        if not step.goal.conversation.briefed and not event.planning:  # The goal was set during this turn.
            conversation.mark_briefed(step)
            step.steer(event.session, prompts.opening(step.goal, step.options))
    if step.goal.turn and not step.reply:
        files.may_change(step)
        steps.count(step)
    if step.goal.active and not step.goal.open_claim:
        plateau.ask_if_reached(step)
        plateau.count_call(step)


def _begin(step: Step) -> None:
    free = step.goal.loop.next_turn_free
    if isinstance(step.goal.loop.state, Waking):
        conversation.mark_briefed(step)
    loop.begin_turn(step)
    provider.end_back_off(step)
    if free:
        return
    # The host also wakes a session by itself. That is no word from the user, and it ignores the turn cap.
    conversation.set_user_spoke(step, spoke=False)
    if cap := budget.reached(step.goal, step.now):
        loop.join_turn(step, free=True)
        status.deactivate(step, Move.EXHAUST, cap)


def _keep_stopped(step: Step, *, own: bool) -> None:
    goal = step.goal
    if isinstance(goal.stop, Closing):
        if own:
            stop.take_step(step)
        return
    step.log(Kind.INTERRUPT, f"ended {'a' if own else 'a subagent’s'} turn, as the goal is {goal.status}")
    reply = f"The goal is {goal.status}, so goaltui has ended this turn. Write a message to go on."
    _refuse_call(step, reply, own=own)


def _refuse_call(step: Step, reply: str, *, own: bool) -> None:
    goal = step.goal
    step.reply = reply
    if own:
        loop.join_turn(step, free=not goal.turn or goal.turn.free)
        loop.expect_halt(step, Halt.BREAKDOWN if goal.active else Halt.STOPPED)


def _meet_unpriced(step: Step, model: str, *, own: bool) -> None:
    if own and step.goal.caps.only_cost:
        way_on = f"{step.command('resume')} with another cap, such as --for 8h, continues it"
        status.deactivate(step, Move.BLOCK, f"{views.no_price(model)}. {way_on}")
    else:
        models.warn_of_no_price(step, model)


def host_retrying(step: Step, event: events.HostRetrying) -> None:
    turn = step.goal.turn
    if not (step.goal.active and turn and not turn.halt and provider.host_waits(step, event.fault, event.at)):
        return
    if models.has_fallback(step, event.fault):
        loop.halt(step, step.goal.session, Halt.PROVIDER)
    else:
        provider.tell_of_long_wait(step)


def tool_called(step: Step, event: events.ToolCalled) -> None:
    steps.tool_ended(step, event.summary)
    conversation.note_answer(step)
    progress.tool_called(step, event)


def metered(step: Step, event: events.Metered) -> None:
    budget.meter(step, event.session, event.reading)
    if step.goal.spend != step.before.spend:
        if step.goal.turn and event.session == step.goal.session:
            provider.answered(step)
        status.enforce_caps(step)


def turn_ended(step: Step, event: events.TurnEnded) -> None:
    goal = step.goal
    if event.time <= goal.loop.last_turn_end or (goal.turn and event.time < goal.turn.started):
        return
    if isinstance(goal.loop.state, Waking) and event.fault and not event.interrupted:
        _begin(step)  # It failed short of the model, as when there is no such model.
    if turn := step.goal.turn:
        close(step, turn, event)
        return
    loop.end_turn(step, event.time)
    if goal.active and event.interrupted:
        _pause_for_esc(step)
    elif goal.loop.holds_for(Hold.HOST, Hold.INPUT):
        between_turns.decide(step, event.host)


def close(step: Step, turn: InTurn, end: events.TurnEnded) -> None:
    """Settle the accounts of a turn that has ended, and decide what follows."""
    fault = end.fault
    if turn.halt is Halt.SILENCE:
        silence = duration(step.options.stream_timeout_sec)
        fault = Fault(f"the model was silent for {silence}", provider=True, kind="silence")
    elif turn.halt is Halt.PROVIDER and step.goal.outage:
        fault = step.goal.outage.fault
    files.turn_over(step)
    claim.turn_over(step)
    loop.end_turn(step, end.time)
    progress.forget_calls(step)
    asking.forget(step, step.goal.session)
    if fault and fault.provider and step.goal.active:
        loop.price_next_turn(step, free=turn.free or step.goal.loop.next_turn_free)
        loop.hurry(step)
        provider.failed(step, fault, models.failed(step, fault))
        stalling.try_without_history(step, fault)
    else:
        _account(step, turn, end.host, fault)
    step.signals = _signals(end.host)
    if not step.goal.active:
        step.log(Kind.REST, f"the goal is {step.goal.status}")
    elif end.interrupted and not turn.halt:
        _pause_for_esc(step)
    else:
        between_turns.decide(step, end.host)


def _account(step: Step, turn: InTurn, host: HostState | None, fault: Fault | None) -> None:
    provider.recovered(step)
    conversation.note_turn(step)
    if not turn.free:
        budget.charge_turn(step)
        plateau.count_turn(step)
    if turn.halt is not Halt.STOPPED:  # Otherwise the one more turn that a resume granted is still to come.
        budget.end_waiver(step)
    if fault:
        progress.note_repeat(step, f"the turn failed: {one_line(fault.message)}")
    job_is_alive = jobs.weigh_turn(step, host)
    excused = job_is_alive or turn.free or turn.halt is Halt.BREAKDOWN or bool(step.goal.loop.wait_until)
    progress.weigh_turn(step, turn, excused=excused)


def _pause_for_esc(step: Step) -> None:
    step.actor = Actor.USER
    status.deactivate(step, Move.PAUSE, "the user pressed Esc")
    stop.seal_by_esc(step)
    step.notice("Goal paused. Your next message, or /goal resume, continues it.")


def _signals(host: HostState | None) -> Signals:
    if host is None:
        return Signals()
    foreground = sum(shell.foreground for shell in host.shells)
    return Signals(len(host.shells) - foreground, foreground, len(host.subagents), host.queued, host.queried)


def session_idle(step: Step, event: events.SessionIdle) -> None:
    asking.forget(step, event.session)
    progress.forget_calls(step, event.session)
