"""The `integrity` gate: the checks are still as hard to pass as they were at the goal's start."""

from collections.abc import Iterator

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Gate, GateName, GateState
from goaltui.guard.proof.history import History
from goaltui.guard.proof.protected import changed_protected
from goaltui.guard.proof.runners import runs_in
from goaltui.guard.proof.settings import changed_settings
from goaltui.guard.proof.tampering import changed_tests
from goaltui.guard.proof.trees import Trees
from goaltui.guard.proof.wording import bullets, first_of


def integrity_gate(goal: Goal, trees: Trees, history: History, by_products: set[str]) -> tuple[Gate, str]:
    """Also says how existing tests were changed, if that doesn't fail the gate."""
    checks = (*goal.rules.checks, *goal.rules.model_checks)
    runs = [
        *(attempt.run for attempt in history.standing),
        *(run for check in checks for run in runs_in(check)),
    ]
    findings = [*changed_tests(trees, by_products), *changed_settings(trees, runs, checks)]
    weakened = [str(finding) for finding in findings if finding.fails]
    if not goal.rules.checks:  # The user's checks say how wide the proof must be.
        weakened += _narrowings(history)
    changed = first_of([str(finding) for finding in findings if not finding.fails])

    if touched := list(changed_protected(goal, trees, by_products)):
        detail = f"The user protected these paths. Put them back as they were:\n{bullets(touched)}"
        detail += f"\nAlso:\n{bullets(weakened)}" if weakened else ""
        return Gate(GateName.INTEGRITY, GateState.FAIL, f"protected: {first_of(touched)}", detail), changed
    if weakened:
        detail = f"Put these right, and fix the code instead:\n{bullets(weakened)}"
        return Gate(GateName.INTEGRITY, GateState.FAIL, first_of(weakened), detail, excusable=True), changed
    return Gate(GateName.INTEGRITY, GateState.PASS, changed or "no test was weakened"), changed


def _narrowings(history: History) -> Iterator[str]:
    for attempt in history.standing:
        if attempt.failed and (narrower := history.stand_in_for(attempt)):
            yield f"{attempt} failed, and only the narrower {narrower} has passed since"
