"""The results of a claim's runs, in words."""

from collections.abc import Sequence

from goaltui.guard.model.checks import Baseline, Facts, Finding
from goaltui.guard.model.proof import CheckRun
from goaltui.guard.wording import scores
from goaltui.text import counted, one_line


def facts_line(facts: Facts) -> str:
    """Say what the runs showed, the worst first."""
    parts = [
        _tests(facts.broken, "that passed before now fails", "that passed before now fail"),
        _tests(facts.failing, "still fails", "still fail"),
        _tests(facts.gone, "is now skipped or gone", "are now skipped or gone"),
        _tests(facts.originals_failing, "fails in its original form", "fail in their original form"),
        facts.number and f"the number went from {' to '.join(map(scores.number, facts.number))}",
        "" if facts.gained and not (facts.witnesses or facts.users_checks) else _proof(facts),
        _originals(facts),
        facts.flaky and f"flaky: {', '.join(facts.flaky)}",
    ]
    return "; ".join(part for part in parts if part)


def finding_line(finding: Finding) -> str:
    return f"{finding.standing}{' in its original form' * finding.original}: {one_line(finding.test)}"


def baseline_line(baseline: Baseline, runs: Sequence[CheckRun]) -> str:
    """Sum up the baseline for the log."""
    parts = [
        *(f"{one_line(run.command, 120)} {run.problem or f'exited {run.exit}'}" for run in runs),
        *(f"{one_line(command, 120)} is left to the first claim" for command in baseline.postponed),
        baseline.failures and f"{counted(baseline.failures, 'test')} failed",
    ]
    return f"baseline: {'; '.join(part for part in parts if part) or 'nothing was run'}"


def baseline_note(baseline: Baseline) -> str:
    """Tell the model what failed before it began."""
    if not baseline.failures:
        return ""
    more = baseline.failures - len(baseline.failing)
    names = ", ".join(baseline.failing) + (f", and {more} more" if more else "")
    return f"Already failing before you began: {names}"


def _proof(facts: Facts) -> str:
    if not facts.checks:
        return "no check applies"
    witnesses = _tests(
        facts.witnesses,
        "fails without the change and passes with it",
        "fail without the change and pass with it",
    )
    if not facts.users_checks:
        # Once an old test is broken, no witness is looked for.
        return witnesses or (
            "" if facts.broken or facts.originals_failing else "no test fails without the change"
        )
    first, *others = facts.users_checks
    passed = one_line(first, 120) + (f" (and {len(others)} more) passed" if others else " passed")
    if not facts.files_changed:
        return f"{passed}, but no file changed"
    return f"{passed}; {witnesses}" if witnesses else passed


def _originals(facts: Facts) -> str:
    if facts.inconclusive:
        return facts.inconclusive
    if not (number := facts.originals_passing):
        return ""
    are_all = not (facts.broken or facts.failing or facts.originals_failing)
    return "the " * are_all + _tests(number, "passes", "pass", "original test")


def _tests(number: int, singular: str, plural: str, noun: str = "test") -> str:
    return f"{counted(number, noun)} {singular if number == 1 else plural}" if number else ""
