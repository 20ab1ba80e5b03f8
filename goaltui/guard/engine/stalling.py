"""Giving up on a goal that gets nowhere, after asking the judge if there is one."""

from goaltui.guard.engine.effects import Judge
from goaltui.guard.engine.events import Judged
from goaltui.guard.engine.machines import claim, conversation, loop, progress, status
from goaltui.guard.engine.machines.status import Move
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Judging
from goaltui.text import counted, one_line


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


def stall(step: Step, cause: str = "") -> None:
    report = progress.write_stall_report(step)
    status.deactivate(step, Move.STALL, "; ".join(filter(None, (_no_progress(step.goal), cause))))
    step.notice(f"{report}\n{status.way_on(step)}")


def _no_progress(goal: Goal) -> str:
    return f"{counted(goal.progress.stalls, 'wake')} in a row without progress"
