"""How far an accepted claim can be trusted."""

from goaltui.guard.engine.step import Step
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.proof import Examination, Gate, GateState, Label


def label(examination: Examination, review: Gate) -> tuple[Label, str]:
    """The label, and its reason in one line."""
    reviewed = review.state is GateState.PASS
    if excused := [
        f"the {gate.name} gate still fails: {gate.summary}" for gate in examination.gates if gate.refuses
    ]:
        return Label.UNVERIFIED, "; ".join(excused)
    if examination.proof and not examination.tests_changed:
        return Label.VERIFIED, examination.proof + (f"; review: {review.summary}" if reviewed else "")
    doubt = examination.tests_changed or "no check applies"
    if reviewed:
        return Label.REVIEWED, f"{doubt}; review: {review.summary}"
    return Label.UNVERIFIED, f"{doubt}, and nobody reviewed it"


def withdraw(step: Step) -> None:
    """Files have changed. If that was in a completed goal's closing turn, they aren't those that passed."""
    goal = step.goal
    if goal.label in (Label.VERIFIED, Label.REVIEWED):
        goal.label, goal.reason = (
            Label.UNVERIFIED,
            "files changed in the same turn, after the gates had passed",
        )
        step.log(Kind.COMPLETED, f"{goal.label}: {goal.reason}")
        step.notice(f"Goal completed, {goal.label} after all: {goal.reason}")
        step.notify(goal.status, f"{goal.label}: {goal.reason}")
