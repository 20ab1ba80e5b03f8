"""Judges a change from the results of runs alone. Nothing here runs or reads anything."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from goaltui.guard.model.checks import Finding, Standing
from goaltui.guard.proof.testrun import Outcome, Results
from goaltui.guard.proof.testrun.results import SEPARATOR, enclosing


class Attempts:
    """A run, and its repetition if a test failed for the first time. A test fails only if it always did."""

    def __init__(self, *runs: Results) -> None:
        self.runs = runs
        self.last = runs[-1]
        self.passed = any(run.passed for run in runs)

    @cached_property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(test for run in self.runs for test in run.tests))

    def outcome(self, test: str) -> Outcome:
        outcomes = [run.outcome(test) for run in self.runs]
        return Outcome.PASSED if Outcome.PASSED in outcomes else outcomes[-1]

    def passes(self, test: str) -> bool:
        return self.outcome(test) is Outcome.PASSED

    def having(self, outcome: Outcome) -> list[str]:
        return [test for test in self.tests if self.outcome(test) is outcome]

    def flaky(self) -> list[str]:
        return [test for run in self.runs for test in run.having(Outcome.FAILED) if self.passes(test)]

    def output(self, test: str) -> str:
        """What the test printed as it failed, or else its file, or else the command."""
        run = next((run for run in self.runs if run.outcome(test) is Outcome.FAILED), self.last)
        wider = (case for name, case in run.tests.items() if _holds(name, test))
        case = run.tests.get(test) or next(wider, None)
        return (case and case.output) or run.finished.output


def has_new_failure(run: Results, earlier: Sequence[Results]) -> bool:
    """Whether a test failed that none of the earlier runs saw fail, so that it may be flaky."""
    return any(
        all(other.outcome(test) is not Outcome.FAILED for other in earlier)
        for test in run.having(Outcome.FAILED)
    )


def compare(before: Results, now: Attempts) -> list[Finding]:
    """Say which tests turned green, broke, still fail or are flaky, between two runs of a check."""
    passing = now.having(Outcome.PASSED) if before.tests else []  # No earlier run may be known.
    green = [test for test in passing if before.outcome(test) is Outcome.FAILED]
    flaky = now.flaky()
    return [
        *_failures(before, now),
        *(Finding(before.command, test, Standing.FLAKY, now.output(test)) for test in flaky),
        *(Finding(before.command, test, Standing.TURNED_GREEN) for test in green if test not in flaky),
    ]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The runs of one check at a claim. Those that could tell nothing new are left out."""

    baseline: Results
    final: Attempts
    original_tests: Attempts | None = None  # On the final code.
    original_code: Attempts | None = None  # With the final tests.
    control: Attempts | None = None  # The final files, in the scratch view that those two ran in.
    changed: Collection[str] = ()  # The files that the goal changed.
    view_in_doubt: bool = False  # The command may run the real files, unless a witness shows otherwise.

    @cached_property
    def findings(self) -> list[Finding]:
        check, failures = self.baseline.command, list(_failures(self.baseline, self.final))
        runs = self.original_code
        return [
            *failures,
            *self._original_failures({finding.test for finding in failures}),
            *(Finding(check, test, Standing.GONE) for test in self._gone),
            *(Finding(check, test, Standing.FLAKY, output) for test, output in self._flaky.items()),
            *(
                Finding(check, test, Standing.TURNED_GREEN, runs.output(test))
                for test in self._witnesses
                if runs
            ),
        ]

    @property
    def command_works(self) -> bool:
        """Whether the command has ever passed or named a test. If not, it may just be the wrong one."""
        return any(run.passed or run.per_test for run in (self.baseline, *self.final.runs))

    @property
    def originals_passing(self) -> int:
        """How many of the original tests pass on the final code. A bare command is not counted as one."""
        if self.original_tests:
            return len(set(self.original_tests.having(Outcome.PASSED)) - {self.baseline.command})
        known = (test for test in self.final.tests if self.baseline.outcome(test) is not Outcome.MISSING)
        return sum(self.final.passes(test) for test in known) if self.baseline.per_test else 0

    @cached_property
    def inconclusive(self) -> bool:
        """Whether the scratch view keeps a test from running that the goal may have weakened."""
        if self.view_in_doubt and not self._witnesses:
            return True
        if not (self.control and (unrunnable := list(filter(self._is_unrunnable, self._original_misses)))):
            return False
        files = (case.file if (case := self.baseline.tests.get(test)) else "" for test in unrunnable)
        return not self.control.having(Outcome.PASSED) or any(
            not file or file in self.changed for file in files
        )

    @cached_property
    def suspects(self) -> list[str]:
        """The tests whose results in the scratch view count only once the control has passed them."""
        misses = (test for test in self._original_misses if self.final.outcome(test) is not Outcome.FAILED)
        return [*misses, *self._failing_without_change]

    @property
    def is_clean_proof(self) -> bool:
        """Whether there is a witness, and nothing fares worse than at the start."""
        worse = (each for each in self.findings if each.standing in (Standing.BROKEN, Standing.GONE))
        return (
            bool(self._witnesses) and not any(worse) and not has_new_failure(self.final.last, [self.baseline])
        )

    @cached_property
    def _flaky(self) -> dict[str, str]:
        runs = filter(None, (self.final, self.original_tests, self.original_code, self.control))
        return {test: attempts.output(test) for attempts in runs for test in attempts.flaky()}

    @cached_property
    def _failing_without_change(self) -> list[str]:
        if not (runs := self.original_code):
            return []
        failing = [test for test in self.final.having(Outcome.PASSED) if runs.outcome(test) is Outcome.FAILED]
        # When a whole file fails to load, the old tests in it say less about the change than the new ones.
        telling = [test for test in failing if test in runs.last.tests or not self._passed_before(test)]
        return telling or failing

    @cached_property
    def _witnesses(self) -> list[str]:
        renamed = set(self._renames.values())
        return [
            test
            for test in self._failing_without_change
            if self.control and self.control.passes(test) and test not in self._flaky
            if self._is_same_on_both_sides(test) and (test not in renamed or self._failed_by_itself(test))
        ]

    def _is_same_on_both_sides(self, test: str) -> bool:
        """Whether both runs had the same test. One in a source file's docs changes with that file."""
        case = self.final.last.tests.get(test)
        return not (case and case.inline and case.file in self.changed)

    def _failed_by_itself(self, test: str) -> bool:
        case = self.original_code.last.tests.get(test) if self.original_code else None
        return bool(case and case.outcome is Outcome.FAILED)

    def _passed_before(self, test: str) -> bool:
        return self.baseline.outcome(test) is Outcome.PASSED

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Pair each missing test with a new one: of the same name if it moved, or else any but a witness."""
        missing = [test for test in self.baseline.having(Outcome.PASSED) if _is_missing(self.final, test)]
        new = [test for test in self.final.having(Outcome.PASSED) if test not in self.baseline.tests]
        if not missing or not self.final.last.per_test:
            return {}
        by_name = {_short_name(test): test for test in new}
        pairs = {old: by_name.pop(name) for old in missing if (name := _short_name(old)) in by_name}
        taken, failing = set(pairs.values()), set(self._failing_without_change)
        spare = sorted(
            (test for test in new if test not in taken and not self._failed_by_itself(test)),
            key=failing.__contains__,
        )
        return pairs | dict(zip((old for old in missing if old not in pairs), spare, strict=False))

    @cached_property
    def _gone(self) -> list[str]:
        return [
            test
            for test in self.baseline.having(Outcome.PASSED)
            if self.final.outcome(test) in (Outcome.MISSING, Outcome.SKIPPED) and test not in self._renames
        ]

    @cached_property
    def _original_misses(self) -> list[str]:
        """The original tests that do not pass on the final code."""
        if not (runs := self.original_tests):
            return []
        ran = [test for test in self.baseline.tests if self.baseline.outcome(test) is not Outcome.SKIPPED]
        misses = [test for test in ran if runs.outcome(test) in (Outcome.FAILED, Outcome.SKIPPED)]
        misses += _unexplained(runs.having(Outcome.FAILED), misses)
        # Some tests are named after changing values, so they are missed only if none took their place.
        missing = [test for test in self.baseline.having(Outcome.PASSED) if _is_missing(runs, test)]
        misses += missing[sum(test not in self.baseline.tests for test in runs.having(Outcome.PASSED)) :]
        # The original tests need not meet a coverage floor that the final code has raised.
        return [test for test in misses if test != self.baseline.command or not runs.last.per_test]

    def _is_unrunnable(self, test: str) -> bool:
        """Whether it is the scratch view that fails this test, since the final suite fails there too."""
        if not self.control:
            return False
        if self.final.passes(test):
            return not self.control.passes(test)
        return bool(self.final.having(Outcome.PASSED)) and not self.control.having(Outcome.PASSED)

    def _original_failures(self, reported: set[str]) -> Iterator[Finding]:
        runs, reported = self.original_tests, reported | {*self._gone, *self._flaky}
        for test in self._original_misses:
            if not runs or test in reported or self._is_unrunnable(test):
                continue
            if self._passed_before(test):
                yield Finding(self.baseline.command, test, Standing.BROKEN, runs.output(test), original=True)
            elif not self._is_mended(test):
                yield Finding(self.baseline.command, test, Standing.FAILING, runs.output(test), original=True)

    def _is_mended(self, test: str) -> bool:
        """Whether a test, file or command that already failed has become a witness, or now holds one."""
        is_command = test == self.baseline.command
        return any(is_command or witness == test or _holds(test, witness) for witness in self._witnesses)


def _failures(before: Results, now: Attempts) -> Iterator[Finding]:
    passed = before.having(Outcome.PASSED)
    broken = [test for test in passed if now.outcome(test) is Outcome.FAILED]
    for test in [*broken, *_unexplained(now.having(Outcome.FAILED), broken)]:
        standing = Standing.BROKEN if before.outcome(test) is Outcome.PASSED else Standing.FAILING
        yield Finding(before.command, test, standing, now.output(test))


def _unexplained(failed: Sequence[str], named: Sequence[str]) -> list[str]:
    """The failures that are neither among the named tests nor the file or class of one."""
    known = {*named, *(wider for test in named for wider in enclosing(test))}
    return [test for test in failed if test not in known]


def _holds(wider: str, test: str) -> bool:
    return test.startswith(wider) and bool(SEPARATOR.match(test, len(wider)))


def _is_missing(attempts: Attempts, test: str) -> bool:
    return attempts.outcome(test) is Outcome.MISSING


def _short_name(test: str) -> str:
    name, bracket, parameters = test.partition("[")
    return SEPARATOR.split(name)[-1] + bracket + parameters
