"""The baseline: how the goal's checks stood before the work began.

    Measuring -> Baseline

The opening wake and the model's tool calls wait while it is measured. A goal without checks has none.
"""

from dataclasses import replace

from goaltui.guard.engine.effects import TakeBaseline
from goaltui.guard.engine.events import BaselineTaken
from goaltui.guard.engine.machines import conversation, loop, proof
from goaltui.guard.engine.step import Step
from goaltui.guard.model.checks import Baseline, Measuring
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Hold
from goaltui.guard.wording.facts import baseline_line, baseline_note

# The runs end themselves after five minutes. The rest is for the user, who may be asked for a permission.
MEASURING_SECONDS = 15 * 60


def require(step: Step) -> None:
    """Have the checks run on the files that the goal starts from."""
    rules = step.goal.rules
    step.set(baseline=Measuring() if rules.all_checks or rules.project_checks else None)


def taken(step: Step, event: BaselineTaken) -> None:
    if not (step.goal.measuring and step.goal.measuring.number == event.number):
        return
    baseline = event.baseline
    step.set(baseline=baseline)
    proof.set_runs(step, event.runs)
    step.log(Kind.NOTE, baseline_line(baseline, event.runs))
    for refusal in event.refusals:
        step.log(Kind.DENIAL, refusal)
        step.notice(refusal)
    if problem := baseline.unstartable:
        step.alert(problem, f"{problem}\nThe goal goes on, but can't complete until that check passes.")
    if note := baseline_note(baseline):
        conversation.tell_soon(step, note)
    if step.goal.loop.holds_for(Hold.BASELINE):
        loop.decide_soon(step)


def deadline(step: Step) -> float | None:
    measuring = step.goal.measuring
    return step.goal.after_awake(measuring.since, MEASURING_SECONDS) if measuring else None


def set_back(step: Step, seconds: float) -> None:
    if measuring := step.goal.measuring:
        step.set(baseline=replace(measuring, since=measuring.since - seconds))


def follow(step: Step) -> None:
    """Bring the baseline into line with the rest of the goal, at the end of every step."""
    before, goal, baseline = step.before, step.goal, step.goal.baseline
    if isinstance(baseline, Baseline):
        user_wrote = before.conversation.user_messages != goal.conversation.user_messages
        ran_again = before.baseline == baseline and before.proof.runs != goal.proof.runs
        if baseline.unstartable and (user_wrote or ran_again):
            step.set(baseline=replace(baseline, unstartable=""))
    elif baseline and not goal.active:
        step.set(baseline=Measuring())
    elif baseline and not baseline.number:
        number = step.next_serial()
        step.set(baseline=Measuring(number, step.now))
        step.effects.append(TakeBaseline(number))
    elif baseline and step.now >= (deadline(step) or 0):
        step.log(Kind.PROBLEM, "the baseline was not taken in time, and is left to the first claim")
        taken(step, BaselineTaken(baseline.number, Baseline()))
