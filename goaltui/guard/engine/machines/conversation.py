"""The conversation: what the user and the model last said, and what the model has yet to be told."""

from dataclasses import replace

from goaltui.guard import prompts
from goaltui.guard.engine.events import Compacted, ModelSpoke
from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, Kind
from goaltui.text import clip, one_line

KEPT_MESSAGES = 200
KEPT_TURNS = 8
KEPT_MARKERS = 3
KEPT_NOTES = 10
LAST_WORDS_CHARS = 6000  # Enough for a summary with its tables.


def add_user_message(step: Step, text: str) -> None:
    talk = step.goal.conversation
    messages = (*talk.user_messages[1 - KEPT_MESSAGES :], text)
    step.set(conversation=replace(talk, user_messages=messages, asked_to_go_on=False))
    step.log(Kind.MESSAGE, one_line(text))


def set_user_spoke(step: Step, *, spoke: bool) -> None:
    step.set(conversation=replace(step.goal.conversation, user_spoke=spoke))


def require_user_word(goal: Goal, actor: Actor, wish: str) -> None:
    """Refuse a wish of the model's that it may have only in answer to the user."""
    if actor is Actor.MODEL and not goal.conversation.user_spoke:
        if goal.active:
            way_on = "If you need a person, call goal_block with the reason."
        else:
            way_on = "The goal has stopped (goal_block is for an active one), so end your turn."
        raise RefusedError(
            f"You can {wish} only in answer to the user, who hasn't written since the last wake or stop. "
            + way_on
        )


def mark_briefed(step: Step) -> None:
    step.set(conversation=replace(step.goal.conversation, briefed=True))


def tell_next_wake(step: Step, note: str) -> None:
    talk = step.goal.conversation
    if note not in talk.notes:
        step.set(conversation=replace(talk, notes=(*talk.notes[1 - KEPT_NOTES :], note)))


def tell_soon(step: Step, note: str) -> None:
    """Tell the model at its next step or, between turns, in the next wake."""
    if step.goal.turn:
        step.steer(step.goal.session, f"[goal] {note}")
    else:
        tell_next_wake(step, note)


def write_wake(step: Step) -> str:
    """Return the text of a wake, which uses up the notes and the user's last word."""
    talk = step.goal.conversation
    if talk.fresh_cause:
        marker = f"[goal] Fresh start {step.goal.id}-{step.next_serial()}."
        text = prompts.fresh_start(step.goal, step.options, marker)
        talk = replace(talk, fresh_markers=(*talk.fresh_markers[1 - KEPT_MARKERS :], marker), pinned="")
    else:
        text = (prompts.wake if talk.briefed else prompts.opening)(step.goal, step.options)
    step.set(conversation=replace(talk, notes=(), user_spoke=False, fresh_cause=""))
    return text


def plan_fresh_start(step: Step, cause: str) -> None:
    step.set(conversation=replace(step.goal.conversation, fresh_cause=cause))


def undo_fresh_start(step: Step) -> None:
    talk = step.goal.conversation
    step.set(conversation=replace(talk, fresh_markers=talk.fresh_markers[:-1]))


def count_rejection(step: Step) -> int:
    talk = step.goal.conversation
    step.set(conversation=replace(talk, rejections=talk.rejections + 1))
    return talk.rejections + 1


def note_answer(step: Step) -> None:
    """Note that the provider has accepted a request."""
    step.set(conversation=replace(step.goal.conversation, rejections=0))


def note_turn(step: Step) -> None:
    """Keep what the model said of a turn that has ended, for a fresh start."""
    talk, words = step.goal.conversation, one_line(step.goal.conversation.last_words)
    tried = (*(each for each in talk.tried if each != words), words)[-KEPT_TURNS:] if words else talk.tried
    step.set(conversation=replace(talk, tried=tried, rejections=0))


def ask_to_go_on(step: Step) -> None:
    step.set(conversation=replace(step.goal.conversation, asked_to_go_on=True))


def model_spoke(step: Step, event: ModelSpoke) -> None:
    if words := clip(event.words.strip(), LAST_WORDS_CHARS):
        step.set(conversation=replace(step.goal.conversation, last_words=words))


def compacted(step: Step, event: Compacted) -> None:
    if not step.goal.final:
        step.set(conversation=replace(step.goal.conversation, pinned=prompts.state(step.goal)))
        step.log(Kind.NOTE, "compaction: the goal's state was put back in front of the model")


def repin(step: Step) -> None:
    """Bring the state that is kept in front of the model up to date, if there is any."""
    if step.goal.conversation.pinned:
        step.set(conversation=replace(step.goal.conversation, pinned=prompts.state(step.goal)))
