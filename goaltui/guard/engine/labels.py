"""How far an accepted claim can be trusted."""

from goaltui.guard.model.proof import Examination, Gate, GateState, Label
from goaltui.guard.wording.facts import facts_line


def label(examination: Examination, review: Gate) -> tuple[Label, str]:
    """The label, and its reason in one line."""
    facts, reviewed = examination.facts, review.state is GateState.PASS
    reason = facts_line(facts) + f"; review: {review.summary}" * reviewed
    has_exceptions = any(gate.refuses for gate in examination.gates)
    has_proof = facts.witnesses or facts.gained or (facts.users_checks and facts.files_changed)
    if has_proof and not has_exceptions and not facts.inconclusive:
        return Label.VERIFIED, reason
    if facts.broken:
        return Label.UNVERIFIED, reason
    return (Label.REVIEWED, reason) if reviewed else (Label.UNVERIFIED, f"{reason}, and nobody reviewed it")
