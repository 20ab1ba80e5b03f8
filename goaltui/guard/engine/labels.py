"""How far an accepted claim can be trusted."""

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
