"""Giving up on a goal that gets nowhere, after asking the judge if there is one."""

from collections import Counter

from goaltui.guard.engine import claims
from goaltui.guard.engine.effects import Judge
from goaltui.guard.engine.events import Judged
from goaltui.guard.engine.states import Move
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Activity, Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.wording import views
from goaltui.text import counted, one_line

JUDGE_SECONDS = 180


def give_up_or_judge(step: Step) -> None:
    goal, options = step.goal, step.options
    if options.judge_enabled and goal.judged < options.judge_max_per_goal:
        goal.judged += 1
        step.effects.append(Judge(goal.judged))
        step.log(Kind.JUDGE, f"{_no_progress(goal)}; asking the judge")
        step.enter(Activity.JUDGING, "asking the judge until", JUDGE_SECONDS, step.now + JUDGE_SECONDS)
    else:
        stall(step)


def judged(step: Step, event: Judged) -> None:
    goal = step.goal
    if goal.activity is not Activity.JUDGING or event.round != goal.judged:
        return  # The user has stepped in since.
    step.log(Kind.JUDGE, f"{event.answer}: {one_line(event.text, 500)}")
    match event.answer:
        case "continue":
            goal.stalls, goal.urgent = 0, True
            step.tell_next_wake(f"A second opinion on how to go on: {event.text}")
            step.decide_soon()
        case "complete":
            claims.open_claim(step, event.text, in_background=True)
            step.decide_soon()
        case "needs_human":
            step.stop(Move.BLOCK, event.text)
        case "give_up":
            stall(step, f"the judge gave up: {one_line(event.text)}")


def stall(step: Step, cause: str = "") -> None:
    goal = step.goal
    repeats = [f"{call} ({times}×)" for call, times in Counter(goal.repeated).most_common(5)]
    goal.stall_report = views.paragraph(
        "Stall report",
        f"Objective: {one_line(goal.objective, 500)}",
        views.section("Tasks", views.task_lines(goal)),
        f"Last words: {one_line(goal.last_words, 500) or 'none'}",
        views.section("What repeated", repeats) or "What repeated: turns without a tool call",
    )
    step.stop(Move.STALL, "; ".join(filter(None, (_no_progress(goal), cause))))
    step.notice(f"{goal.stall_report}\n/goal retry [hint] opens a new phase.")


def _no_progress(goal: Goal) -> str:
    return f"{counted(goal.stalls, 'wake')} in a row without progress"
