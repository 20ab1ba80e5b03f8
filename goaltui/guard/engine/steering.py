"""Pausing, resuming, stopping and planning, and who may do which."""

from goaltui.guard.engine import actions, caps, inputs, intent
from goaltui.guard.engine.effects import Prompt
from goaltui.guard.engine.events import SessionDeleted, UserWrote
from goaltui.guard.engine.opening import open_phase, require_user_word
from goaltui.guard.engine.states import Move, RefusedError, allows, next_move, status_after
from goaltui.guard.engine.step import Step
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.goal import Activity, Status, Turn
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.wording import views
from goaltui.text import clip, clock_time, one_line

CLOSING_STEPS = 8  # Enough for a blocked model to sum up, and too few to carry on.
INPUT_GRACE_SECONDS = 5
KEPT_MESSAGES = 20
WAIT_MINUTES = (1, 60)


def pause(step: Step, action: actions.Pause) -> None:
    status_after(step.goal, Move.PAUSE)
    require_user_word(step.goal, step.actor, "pause the goal")
    _stop_on_request(step, Move.PAUSE, "paused")
    step.reply = "Goal paused. /goal resume continues it."


def clear(step: Step, action: actions.Clear) -> None:
    goal = step.goal
    status_after(goal, Move.CLEAR)
    require_user_word(goal, step.actor, "clear the goal")
    latest = goal.user_messages[-1] if goal.user_messages else ""
    if step.actor is Actor.MODEL and not intent.asks_to_drop(latest, action.request):
        raise RefusedError(
            "`request` must quote the user's latest message, and that must plainly ask to drop the goal. "
            "If the user wants it dropped, they can type /goal clear."
        )
    _stop_on_request(step, Move.CLEAR, "cleared")
    step.reply = "Goal cleared."


def _stop_on_request(step: Step, move: Move, done: str) -> None:
    if step.actor is Actor.USER:
        step.stop(move, f"{done} by the user")
    else:  # The model is answering the user, so its turn goes on.
        step.stop(move, f"{done} by the model, at the user's word", closing_steps=None)
        step.goal.user_spoke = True


def block(step: Step, action: actions.Block) -> None:
    reason = inputs.required(action.reason, "reason")
    by_model = step.actor is Actor.MODEL
    if by_model:
        require_active(step)
    step.stop(Move.BLOCK, reason, closing_steps=CLOSING_STEPS if by_model else 0)
    step.reply = "Goal blocked. " + (
        "Tell the user what you need, and end your turn."
        if by_model
        else "A message or /goal resume continues it."
    )


def require_active(step: Step) -> None:
    if not step.goal.active:
        raise RefusedError(f"The goal is {step.goal.status}, not active. Leave it, and end your turn.")


def resume(step: Step, action: actions.Resume) -> None:
    goal = step.goal
    status_after(goal, Move.RESUME)
    require_user_word(goal, step.actor, "resume the goal")
    goal.caps = Caps() if action.unbounded else caps.extended(goal, action.allowance, step.now)
    _join_turn(step)
    step.activate(Move.RESUME, f"resumed by the {step.actor}")
    goal.refusals = {}
    _grant_turn(step, free=action.allowance.turns is None)
    step.reply = f"Goal resumed. Caps: {views.caps(goal.caps, step.now)}." + _waiver_note(step)


def retry(step: Step, action: actions.Retry) -> None:
    hint = inputs.optional(action.hint, "hint")
    open_phase(step, Move.RETRY, f"retried: {hint}" if hint else "retried")
    step.tell_next_wake("The goal had stalled, and the user has restarted it. Try a different approach.")
    if hint:
        step.tell_next_wake(f"The user's hint: {hint}")
    _grant_turn(step, free=True)
    step.reply = f"Goal restarted, in phase {step.goal.phase}." + _waiver_note(step)


def _grant_turn(step: Step, *, free: bool) -> None:
    goal = step.goal
    goal.waived = tuple(views.used_up(goal, step.now))
    goal.free_turn = not goal.turn and (free or not goal.briefed)


def _waiver_note(step: Step) -> str:
    return " A cap is still used up, so it runs for one more turn." if step.goal.waived else ""


def _join_turn(step: Step) -> None:
    """The guard doesn't follow the user's own chat, but a tool call proves that a turn is running."""
    if step.actor is Actor.MODEL and not step.goal.turn:
        step.goal.turn = Turn(started=step.now, free=True)


def set_next_step(step: Step, action: actions.SetNextStep) -> None:
    goal = step.goal
    text = inputs.required(action.text, "next step")
    step.reply = "Next step stored."
    if not goal.active:
        status_after(goal, Move.REOPEN)
        require_user_word(goal, step.actor, "reopen the goal")
        _join_turn(step)
        open_phase(step, Move.REOPEN, f"reopened: {one_line(text)}")
        caps.require_allowance(step)
        step.reply = f"Next step stored. The goal is active again, in phase {goal.phase}."
    goal.next_step = text


def wait(step: Step, action: actions.Wait) -> None:
    shortest, longest = WAIT_MINUTES
    if not shortest <= action.minutes <= longest:
        raise inputs.InputError(f"`minutes` must be from {shortest} to {longest}.")
    require_active(step)
    step.goal.wait_until = step.now + action.minutes * 60
    step.reply = (
        f"End your turn now. You will be woken at {clock_time(step.goal.wait_until, step.now)}, "
        "or sooner if background work ends."
    )


def say(step: Step, action: actions.Say) -> None:
    text = inputs.required(action.text, "message", inputs.LONG_TEXT)
    if not step.goal.session:
        raise RefusedError("This goal has no session to write to until it starts.")
    step.effects.append(Prompt(step.message_id(), text))
    step.reply = "The message is on its way."


def reorder(step: Step, action: actions.Reorder) -> None:
    step.goal.place = action.place


def user_wrote(step: Step, event: UserWrote) -> None:
    goal, text = step.goal, clip(event.text, inputs.SHORT_TEXT)
    if goal.replaced or (goal.final and goal.user_spoke and not goal.sealed):
        return
    step.actor = Actor.USER
    if not event.delivered:
        goal.user_messages = (*goal.user_messages[1 - KEPT_MESSAGES :], text)
        step.log(Kind.MESSAGE, one_line(text))
    if goal.status is Status.BLOCKED or goal.escaped:
        _resume_by_message(step)
    goal.user_spoke, goal.sealed = True, False
    goal.stalls = goal.patience = 0
    goal.refusals, goal.wait_until = {}, None
    if not goal.active:
        step.let_go()
    elif goal.turn and not goal.turn.halt:
        goal.progressed |= not goal.turn.free
    else:
        goal.free_turn = True
        if not goal.turn:
            goal.wake_id = goal.wake_text = ""  # A wake that hasn't left yet would land behind the message.
            step.enter(Activity.HELD_FOR_INPUT, "waiting for the turn that you started", INPUT_GRACE_SECONDS)


def _resume_by_message(step: Step) -> None:
    """Past a cap the goal can't go on, and the message is ordinary chat."""
    step.activate(Move.RESUME, "the user wrote")
    if cap := caps.reached(step.goal, step.now, in_turn=True):
        step.stop(Move.EXHAUST, cap)
        step.notice(f"The goal stays stopped: {cap}. {next_move(step.goal)}")


def session_deleted(step: Step, event: SessionDeleted) -> None:
    goal = step.goal
    if allows(goal, Move.CLEAR) and not goal.replaced:
        step.stop(Move.CLEAR, "its session was deleted")
    step.effects.clear()  # There is nowhere to show a notice.
    goal.claim = None
    step.let_go()
