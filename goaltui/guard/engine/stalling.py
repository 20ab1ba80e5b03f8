"""The ways out of a rut: a second opinion, a fresh start, and giving up."""

from goaltui.guard.engine.effects import Judge
from goaltui.guard.engine.events import Judged, PlateauJudged
from goaltui.guard.engine.machines import claim, conversation, loop, plateau, progress, provider, status
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Fault
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.moves import Move
from goaltui.guard.model.states import Halt, Hold, Judging
from goaltui.text import counted, one_line

REJECTIONS_BEFORE_A_FRESH_START = 2


def is_stuck(step: Step) -> bool:
    return step.goal.progress.stalls >= step.options.stall_limit


def give_up_or_judge(step: Step) -> None:
    if step.options.judge_enabled and step.goal.progress.judged < step.options.judge_max_per_goal:
        step.effects.append(Judge(progress.count_judgement(step)))
        step.log(Kind.JUDGE, f"{_no_progress(step.goal)}; asking the judge")
        loop.await_judge(step)
    else:
        stall(step)


def judged(step: Step, event: Judged) -> None:
    if not isinstance(step.goal.loop.state, Judging) or event.round != step.goal.progress.judged:
        return  # The user has stepped in since.
    step.log(Kind.JUDGE, f"{event.answer}: {one_line(event.text, 500)}")
    match event.answer:
        case "continue":
            progress.forgive(step)
            conversation.tell_next_wake(step, f"A second opinion on how to go on: {event.text}")
            loop.hurry(step)
            loop.decide_soon(step)
        case "complete":
            claim.begin(step, event.text)
            loop.decide_soon(step)
        case "needs_human":
            status.deactivate(step, Move.BLOCK, event.text)
        case "give_up":
            stall(step, f"the judge gave up: {one_line(event.text)}")


def plateau_judged(step: Step, event: PlateauJudged) -> None:
    reached = step.goal.plateau
    if not (step.goal.active and reached.asked and reached.asked.number == event.number):
        return
    why = one_line(event.why, 500)
    step.log(Kind.JUDGE, f"{'getting' if event.closer else 'not getting'} closer: {why}")
    if event.closer:
        plateau.advance(step)
    elif reached.restarted:
        progress.note_repeat(step, why)
        _stall(step, f"{plateau.describe(reached)}, also after a fresh start: {why}")
    else:
        plateau.note_restart(step)
        start_afresh(step, f"the work was getting no closer ({why})")
    if step.goal.loop.holds_for(Hold.PLATEAU):
        loop.decide_soon(step)


def await_plateau(step: Step) -> None:
    """Take a judgement that doesn't come in time for a no."""
    if (asked := step.goal.plateau.asked) and step.overdue(asked.since, loop.JUDGE_SECONDS):
        plateau_judged(step, PlateauJudged(asked.number, False, "no answer came in time"))


def start_afresh(step: Step, cause: str) -> None:
    """End the running turn, and have the next wake begin a clean context."""
    step.log(Kind.FRESH_START, cause)
    conversation.plan_fresh_start(step, cause)
    progress.forgive(step)
    loop.hurry(step)
    if step.goal.turn:
        loop.halt(step, step.goal.session, Halt.FRESH_START)


def try_without_history(step: Step, fault: Fault) -> None:
    """Give a fresh start a try when the provider keeps calling the request invalid."""
    if fault.kind != "invalid-request":
        return
    rejections = conversation.count_rejection(step)
    if rejections == REJECTIONS_BEFORE_A_FRESH_START:
        start_afresh(step, "the provider rejected it")
        provider.end_back_off(step)
    elif rejections == REJECTIONS_BEFORE_A_FRESH_START + 1:
        step.log(Kind.FRESH_START, "the provider rejects a clean context too, so the history is put back")
        conversation.undo_fresh_start(step)


def stall(step: Step, cause: str = "") -> None:
    _stall(step, "; ".join(filter(None, (_no_progress(step.goal), cause))))


def _stall(step: Step, reason: str) -> None:
    report = progress.write_stall_report(step)
    status.deactivate(step, Move.STALL, reason)
    step.notice(f"{report}\n{status.way_on(step)}")


def _no_progress(goal: Goal) -> str:
    return f"{counted(goal.progress.stalls, 'wake')} in a row without progress"
