"""What one run of a command says about each test."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from goaltui.guard.execution.processes import Finished

SEPARATOR = re.compile(r"::|[./]")
_NONE_FOUND = re.compile(
    r"no tests ran|Ran 0 tests|No tests? (?:files )?found|Could not find '|[#ℹ] tests 0|\b0 passing"
    r"|\[no test files\]|running 0 tests|No tests to run|:test NO-SOURCE"
)


class Outcome(StrEnum):
    """The members go from the least to the most telling, which decides between reports of one test."""

    MISSING = "missing"
    SKIPPED = "skipped"  # A test that is marked as expected to fail counts as skipped.
    PASSED = "passed"
    FAILED = "failed"


@dataclass(frozen=True)
class Case:
    """One test, or a file, class or package that failed as a whole. Its id holds in any folder."""

    id: str
    outcome: Outcome
    output: str = ""  # Why it failed.
    file: str = ""  # From the project's root, if the runner names it.
    inline: bool = False  # It is an example in a source file's docs, so it changes with the code.


@dataclass(frozen=True)
class Results:
    """A run of a command, with its tests by id.

    The command is a test itself, with its text for an id, if it reported no tests or failed though none did.
    """

    command: str
    finished: Finished
    tests: Mapping[str, Case]

    @property
    def passed(self) -> bool:
        return self.finished.exit == 0

    @property
    def per_test(self) -> bool:
        """Whether a runner reported tests, so that there is more to go by than the exit code."""
        return any(test != self.command for test in self.tests)

    @property
    def empty(self) -> bool:
        """Whether the runner said that it found no tests."""
        return not self.per_test and bool(_NONE_FOUND.search(self.finished.output))

    def having(self, outcome: Outcome) -> list[str]:
        return [test for test, case in self.tests.items() if case.outcome is outcome]

    def outcome(self, test: str) -> Outcome:
        """Says how a test that is known from any run of this command fared in this one.

        A test that did not run has failed if its file, class or package did, or if nothing could be built.
        """
        if test in self.tests:
            return self.tests[test].outcome
        if test == self.command:
            return Outcome.PASSED if self.passed else Outcome.FAILED
        if self.finished.exit is None:
            return Outcome.MISSING
        cases = (self.tests.get(name) for name in (enclosing(test) if self.per_test else [self.command]))
        failed = any(case and case.outcome is Outcome.FAILED for case in cases)
        return Outcome.FAILED if failed else Outcome.MISSING


def enclosing(test: str) -> list[str]:
    """The ids that a test's file, class or package could have."""
    return [test[: found.start()] for found in SEPARATOR.finditer(test)]
