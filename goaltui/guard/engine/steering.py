"""Pausing, resuming, stopping and planning, and who may do which."""

from goaltui.guard import prompts
from goaltui.guard.engine import actions, inputs, intent, stalling
from goaltui.guard.engine.effects import Prompt
from goaltui.guard.engine.events import SessionDeleted, Superseded, UserWrote
from goaltui.guard.engine.machines import (
    budget,
    claim,
    conversation,
    files,
    jobs,
    loop,
    plateau,
    progress,
    proof,
    status,
    tasks,
    worktree,
)
from goaltui.guard.engine.machines.stop import CLOSING_STEPS
from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.goal import Goal, Status, TaskStatus
from goaltui.guard.model.journal import Actor
from goaltui.guard.model.moves import Move, allows
from goaltui.guard.model.states import Hold, Sealed
from goaltui.guard.wording import views
from goaltui.text import clip, clock_time, one_line

INPUT_GRACE_SECONDS = 5
WAIT_MINUTES = (1, 60)
ASKED_FOR = "the user asked for a fresh start"


def _require(step: Step, move: Move) -> None:
    """Refuse a move that the status doesn't allow, or that the model wants without a word from the user."""
    status.require(step, move)
    conversation.require_user_word(step.goal, step.actor, f"{move} the goal")


def pause(step: Step, action: actions.Pause) -> None:
    _require(step, Move.PAUSE)
    _stop_on_request(step, Move.PAUSE, "paused")
    step.reply = f"Goal paused. {status.way_on(step)}"


def clear(step: Step, action: actions.Clear) -> None:
    _require(step, Move.CLEAR)
    latest = "".join(step.goal.conversation.user_messages[-1:])
    if step.actor is Actor.MODEL and not intent.asks_to_drop(latest, action.request):
        raise RefusedError(
            "`request` must quote the user's latest message, and that must plainly ask to drop the goal. "
            "If the user wants it dropped, they can type /goal clear."
        )
    _stop_on_request(step, Move.CLEAR, "cleared")
    step.reply = "Goal cleared."


def _stop_on_request(step: Step, move: Move, done: str) -> None:
    if step.actor is Actor.USER:
        status.deactivate(step, move, f"{done} by the user")
    else:  # The model is answering the user, so its turn goes on.
        status.deactivate(step, move, f"{done} by the model, at the user's word", closing_steps=None)
        conversation.set_user_spoke(step, spoke=True)


def block(step: Step, action: actions.Block) -> None:
    reason = inputs.required(action.reason, "reason")
    if step.actor is Actor.MODEL:
        status.require_active(step)
        if _has_untried_tasks(step.goal):
            conversation.ask_to_go_on(step)
            open_tasks = map(views.task_line, step.goal.open_tasks[: views.TASKS_IN_VIEW])
            step.reply = views.paragraph(
                "Not blocked yet. Do the tasks that this doesn't hold up first. If none can be done, "
                "call goal_block again.",
                views.section("Open tasks", open_tasks),
            )
            return
        status.deactivate(step, Move.BLOCK, reason, closing_steps=CLOSING_STEPS)
        step.reply = "Goal blocked. Tell the user what you need, and end your turn."
    else:
        status.deactivate(step, Move.BLOCK, reason)
        step.reply = f"Goal blocked. A message or {step.command('resume')} continues it."


def _has_untried_tasks(goal: Goal) -> bool:
    untried = any(task.status is TaskStatus.TODO for task in goal.open_tasks)
    return untried and len(goal.open_tasks) > 1 and not goal.conversation.asked_to_go_on


def resume(step: Step, action: actions.Resume) -> None:
    _require(step, Move.RESUME)
    budget.grant(step, action.allowance, unbounded=action.unbounded)
    _join_models_turn(step)
    status.activate(step, Move.RESUME, f"resumed by the {step.actor}")
    proof.forgive_refusals(step)
    note = _grant_turn(step, free=action.allowance.turns is None)
    step.reply = f"Goal resumed. Caps: {views.caps(step.goal.caps, step.now)}.{note}"


def retry(step: Step, action: actions.Retry) -> None:
    hint = inputs.optional(action.hint, "hint")
    if action.fresh and step.goal.status is not Status.STALLED and not step.goal.final:
        _refresh(step, hint)
        return
    completed = step.goal.status is Status.COMPLETED
    if action.catch_up:
        _open_phase(step, Move.REOPEN, f"sent back: {one_line(hint)}")
        files.forget_base(step)
        worktree.fall_behind(step, action.catch_up)
        conversation.tell_next_wake(step, prompts.sent_back(hint))
    elif completed and not hint and allows(step.goal, Move.RETRY):
        raise RefusedError("Can't retry a goal that is completed without a hint. Say what is left to do.")
    else:
        _open_phase(step, Move.RETRY, f"retried: {hint}" if hint else "retried")
        conversation.tell_next_wake(step, prompts.retried(completed=completed))
        if hint:
            conversation.tell_next_wake(step, f"The user's hint: {hint}")
        if completed:
            conversation.add_user_message(step, hint)  # The reviewers must know what was asked for.
    if completed and step.goal.turn:  # It is still summing up, and has been told to change nothing more.
        step.steer(step.goal.session, f"[goal] The user has reopened the goal: {hint}")
    if action.fresh:
        stalling.start_afresh(step, ASKED_FOR)
    note = _grant_turn(step, free=True)
    step.reply = f"Goal restarted, in phase {step.goal.phase}.{note}"


def _refresh(step: Step, hint: str) -> None:
    """Give a goal that has not stalled a fresh start, resuming it if need be."""
    if not step.goal.active:
        resume(step, actions.Resume())
    if hint:
        conversation.tell_next_wake(step, f"The user's hint: {hint}")
    stalling.start_afresh(step, ASKED_FOR)
    loop.decide_soon(step)
    step.reply = "The model goes on with a clean context."


def _open_phase(step: Step, move: Move, reason: str) -> None:
    proof.open_phase(step, keep_verdicts=step.goal.status is not Status.COMPLETED)
    status.open_phase(step, move, reason)


def _grant_turn(step: Step, *, free: bool) -> str:
    """Let the goal have one turn even past its caps. Return what the user should know about that."""
    budget.waive_used_up(step)
    loop.price_next_turn(step, free=not step.goal.turn and (free or not step.goal.conversation.briefed))
    return " A cap is still used up, so it runs for one more turn." if step.goal.budget.waived else ""


def _join_models_turn(step: Step) -> None:
    """Follow the turn in which the model called the tool. Until now it was the user's own chat."""
    if step.actor is Actor.MODEL and not step.goal.turn:
        loop.join_turn(step)


def set_next_step(step: Step, action: actions.SetNextStep) -> None:
    text = inputs.required(action.text, "next step")
    step.reply = "Next step stored."
    if not step.goal.active:
        _require(step, Move.REOPEN)
        _join_models_turn(step)
        _open_phase(step, Move.REOPEN, f"reopened: {one_line(text)}")
        budget.require_allowance(step)
        step.reply += f" The goal is active again, in phase {step.goal.phase}."
    tasks.set_next_step(step, text)


def wait(step: Step, action: actions.Wait) -> None:
    shortest, longest = WAIT_MINUTES
    if not shortest <= action.minutes <= longest:
        raise inputs.InputError(f"`minutes` must be from {shortest} to {longest}.")
    status.require_active(step)
    until = step.now + action.minutes * 60
    loop.wait_until(step, until)
    at = clock_time(until, step.now)
    step.reply = f"End your turn now. You will be woken at {at}, or sooner if background work ends."


def say(step: Step, action: actions.Say) -> None:
    text = inputs.required(action.text, "message", inputs.LONG_TEXT)
    if not step.goal.session:
        raise RefusedError("This goal has no session to write to until it starts.")
    step.effects.append(Prompt(step.message_id(), text))
    step.reply = "The message is on its way."


def user_wrote(step: Step, event: UserWrote) -> None:
    goal = step.goal
    if goal.replaced or (goal.final and goal.conversation.user_spoke and not goal.guarded):
        return
    step.actor = Actor.USER
    if not event.delivered:
        conversation.add_user_message(step, clip(event.text, inputs.SHORT_TEXT))
    if goal.status is Status.BLOCKED or goal.stop == Sealed(by_esc=True):
        _resume_by_message(step)
    conversation.set_user_spoke(step, spoke=True)
    progress.forgive(step)
    plateau.advance(step)
    proof.forgive_refusals(step)
    jobs.lose_patience(step)
    loop.wait_until(step, None)
    turn = step.goal.turn
    if not step.goal.active:
        status.let_go(step)
    elif not turn:
        loop.price_next_turn(step, free=True)
        loop.hold(step, Hold.INPUT, INPUT_GRACE_SECONDS)  # A wake would land behind the message.
    elif turn.halt:
        loop.price_next_turn(step, free=True)
    elif not turn.free:
        progress.credit(step)


def _resume_by_message(step: Step) -> None:
    """Continue the goal. Past a cap it can't go on, and the message is ordinary chat."""
    status.activate(step, Move.RESUME, "the user wrote")
    if cap := budget.reached(step.goal, step.now, in_turn=True):
        status.deactivate(step, Move.EXHAUST, cap)
        step.notice(f"The goal stays stopped: {cap}. {status.way_on(step)}")


def superseded(step: Step, event: Superseded) -> None:
    status.let_go(step, replaced=True)


def session_deleted(step: Step, event: SessionDeleted) -> None:
    if allows(step.goal, Move.CLEAR) and not step.goal.replaced:
        status.deactivate(step, Move.CLEAR, "its session was deleted")
    claim.drop(step)
    step.effects.clear()  # There is nowhere to show a notice.
    status.let_go(step)
