"""Decides which runs a check needs at a claim, and makes them.

With the baseline, an honest claim costs at most five runs of a suite.
"""

import re
from dataclasses import replace

from goaltui.guard.model.checks import Standing
from goaltui.guard.proof.judging import Attempts, Trial, has_new_failure
from goaltui.guard.proof.recognition import Kind, checks_in
from goaltui.guard.proof.runner import Runner
from goaltui.guard.proof.testrun import Outcome, Results
from goaltui.guard.proof.versions.mixing import Versions

_RUNS_ELSEWHERE = re.compile(r"\b(?:docker|podman|kubectl|ssh|vagrant)\b")


async def try_users_check(runner: Runner, baseline: Results, final: Attempts, versions: Versions) -> Trial:
    """Complete the runs of a `--check` that has passed on the final files."""
    original_tests = await _original_tests(runner, baseline, versions, final.runs)
    trial = Trial(baseline=baseline, final=final, original_tests=original_tests, changed=versions.changed)
    if original_tests and not versions.tests_only_added and _RUNS_ELSEWHERE.search(baseline.command):
        trial = replace(trial, view_in_doubt=True)
    if not (final.last.per_test or trial.suspects or trial.view_in_doubt):
        return trial
    # This check proves the goal by itself, so its witnesses need no second failure.
    return await _with_witnesses(runner, trial, versions, None)


async def try_suite(runner: Runner, baseline: Results, versions: Versions) -> Trial:
    """Make all the runs of one of the project's own checks."""
    command = baseline.command
    original_tests = await _original_tests(runner, baseline, versions, ())
    known = [baseline, *(original_tests.runs if original_tests else ())]
    is_promising = not (original_tests and has_new_failure(original_tests.last, [baseline]))
    if versions.tests_changed and versions.code_changed and is_promising:
        original_code = await runner.in_view(command, versions.original_code, known)
        if original_code.having(Outcome.FAILED):
            # A witness shows that the view runs the files it is given, so the control can be the final run.
            control = await runner.in_view(command, versions.final, [*known, original_code.last])
            trial = Trial(
                baseline=baseline,
                final=control,
                original_tests=original_tests,
                original_code=original_code,
                control=control,
                changed=versions.changed,
            )
            if trial.is_clean_proof:
                return trial

    final = await runner.here(command, versions.final, known)
    trial = Trial(baseline=baseline, final=final, original_tests=original_tests, changed=versions.changed)
    return await _with_witnesses(runner, trial, versions, [baseline])


async def _with_witnesses(
    runner: Runner, trial: Trial, versions: Versions, known: list[Results] | None
) -> Trial:
    """Run the final tests on the original code, unless a broken test already rules out "verified"."""
    if _has_broken_test(trial):
        trial = await _controlled(runner, trial, versions)  # It may be the view that breaks it.
    if _may_have_witness(trial, versions) and not _has_broken_test(trial):
        runs = await runner.in_view(trial.baseline.command, versions.original_code, known)
        trial = replace(trial, original_code=runs)
    return await _controlled(runner, trial, versions)


def _has_broken_test(trial: Trial) -> bool:
    return any(finding.standing is Standing.BROKEN for finding in trial.findings)


async def _original_tests(
    runner: Runner, baseline: Results, versions: Versions, known: tuple[Results, ...]
) -> Attempts | None:
    """Run the original tests on the final code, unless the final run or the baseline already does."""
    had_no_tests = baseline.empty or (
        not baseline.per_test and not baseline.passed and versions.tests_only_added
    )
    kinds = {check.kind for check in checks_in(baseline.command)}
    only_reads_tests = kinds == {Kind.STATIC} and not baseline.per_test and not versions.set_up_changed
    if not versions.tests_changed or had_no_tests or only_reads_tests:
        return None
    if not versions.code_changed:
        return Attempts(baseline)
    return await runner.in_view(baseline.command, versions.original_tests, [baseline, *known])


def _may_have_witness(trial: Trial, versions: Versions) -> bool:
    """Whether any test could be a witness. If no test changed, it must be one that did not pass before."""
    passing = trial.final.having(Outcome.PASSED)
    turned_green = any(trial.baseline.outcome(test) is not Outcome.PASSED for test in passing)
    return versions.code_changed and bool(passing) and (versions.tests_changed or turned_green)


async def _controlled(runner: Runner, trial: Trial, versions: Versions) -> Trial:
    """Show that the scratch view can pass, if anything rests on a failure in it.

    This run comes last, so that a test which passes only once cannot look like a witness.
    """
    if not trial.suspects or not versions.code_changed:
        return trial
    control = await runner.in_view(trial.baseline.command, versions.final, trial.final.runs)
    return replace(trial, control=control)
