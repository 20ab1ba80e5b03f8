"""The two gates that go by runs: `checks` for the final suite, and `integrity` for the original one."""

import hashlib
from collections.abc import Sequence

from goaltui.guard.model.checks import Facts, Finding, Standing
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import CheckRun, Gate, GateName, GateState
from goaltui.guard.proof.checker import Report
from goaltui.guard.proof.gates.wording import bullets, ending, first_of
from goaltui.text import one_line

NAMED_FLAKY = 5
REMEMBERED_OBJECTIONS = 100
SHOWN_OUTPUTS = 2
_UNRUNNABLE = "the original tests can't run in a scratch view"


def facts_of(goal: Goal, report: Report, *, files_changed: bool) -> Facts:
    def count(standing: Standing) -> int:
        return sum(not finding.original for finding in report.having(standing))

    telling = (check for check in goal.rules.checks if not report.final[check].last.empty)
    return Facts(
        checks=tuple(report.final),
        users_checks=() if report.failing_checks else tuple(telling),
        files_changed=files_changed,
        witnesses=0 if report.failing_checks else count(Standing.TURNED_GREEN),
        originals_passing=sum(trial.originals_passing for trial in report.trials),
        originals_failing=sum(finding.original for finding in report.findings),
        broken=count(Standing.BROKEN),
        failing=count(Standing.FAILING),
        gone=count(Standing.GONE),
        flaky=tuple(one_line(finding.test) for finding in report.having(Standing.FLAKY)[:NAMED_FLAKY]),
        inconclusive=_UNRUNNABLE if any(trial.inconclusive for trial in report.trials) else "",
    )


def checks_gate(report: Report) -> Gate:
    failing = [*report.having(Standing.BROKEN), *report.having(Standing.FAILING)]
    failing = [finding for finding in failing if not finding.original]
    if failed := [run for run in report.runs if run.command in report.failing_checks]:
        named = bullets([_described(finding) for finding in failing if finding.test != finding.check])
        outputs = (
            f"{_how_it_failed(run)}. It must exit 0. {ending(run.output)}" for run in failed[:SHOWN_OUTPUTS]
        )
        detail = "\n".join(filter(None, [named, *outputs]))
        return Gate(GateName.CHECKS, GateState.FAIL, first_of(list(map(_how_it_failed, failed))), detail)
    if report.moved:
        remedy = (
            "Let nothing edit the project, and claim again. If a check itself rewrites a file each time, "
            "the user must name that file in --ignore."
        )
        summary = f"{first_of(report.moved)} kept changing while the checks ran"
        return Gate(GateName.CHECKS, GateState.STALE, summary, remedy)
    if failing:
        return _objection(GateName.CHECKS, "The guard ran the checks on the final files. Fix these:", failing)
    if not report.runs:
        return Gate(GateName.CHECKS, GateState.NONE, "no check applies")
    return Gate(GateName.CHECKS, GateState.PASS, f"{first_of([run.command for run in report.runs])} passed")


def integrity_gate(report: Report, protected: Sequence[str]) -> Gate:
    """Judge the original tests, and the protected paths. `protected` says how each of those changed."""
    if protected:
        detail = f"The user protected these paths. Put them back as they were:\n{bullets(protected)}"
        return Gate(GateName.INTEGRITY, GateState.FAIL, f"protected: {first_of(protected)}", detail)
    if weakened := [each for each in report.findings if each.original or each.standing is Standing.GONE]:
        lead = "The guard ran the original tests, with their set-up, on the final code:"
        weakened.sort(key=lambda each: each.original)  # A removal is often why the others fail.
        return _objection(GateName.INTEGRITY, lead, weakened)
    if report.failing_checks:
        return Gate(GateName.INTEGRITY, GateState.PENDING, "the original tests run once the checks pass")
    if any(trial.inconclusive for trial in report.trials):
        return Gate(GateName.INTEGRITY, GateState.NONE, _UNRUNNABLE)
    if not report.trials:
        return Gate(GateName.INTEGRITY, GateState.NONE, "no old tests were run")
    return Gate(GateName.INTEGRITY, GateState.PASS, "no test was weakened")


def _objection(name: GateName, lead: str, findings: Sequence[Finding]) -> Gate:
    """Build a refusal that `exceptions`, or a second claim, may get past."""
    lines = list(map(_described, findings))
    shown = [finding for finding in findings if finding.output][:SHOWN_OUTPUTS]
    outputs = (f"`{one_line(finding.test)}` failed. {ending(finding.output)}" for finding in shown)
    digests = (hashlib.sha256(line.encode()).hexdigest()[:6] for line in lines[:REMEMBERED_OBJECTIONS])
    detail = "\n".join([lead, bullets(lines), *outputs])
    return Gate(name, GateState.FAIL, first_of(lines), detail, objections=tuple(digests))


def _described(finding: Finding) -> str:
    name = f"`{one_line(finding.test, 160)}`"
    if finding.standing is Standing.GONE:
        return f"{name} passed before, and is now skipped or gone"
    if finding.original:
        return f"{name}, as it was at the start, does not pass on the final code"
    return f"{name} passed before, and now fails" if finding.standing is Standing.BROKEN else f"{name} fails"


def _how_it_failed(run: CheckRun) -> str:
    return f"`{one_line(run.command, 120)}` {run.problem or f'exited {run.exit}'}"
