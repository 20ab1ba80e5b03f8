"""What the guard learns from running a goal's checks."""

from dataclasses import dataclass
from enum import StrEnum


class Standing(StrEnum):
    """How a test fares now, compared with an earlier run."""

    TURNED_GREEN = "turned green"  # At a claim, only witnesses stand so.
    BROKEN = "broken"
    FAILING = "still failing"  # It fails, and has not passed before.
    FLAKY = "flaky"
    GONE = "gone"  # It passed before, and is now skipped or missing.


@dataclass(frozen=True)
class Finding:
    """One test that is worth a mention. A command that names no tests is itself one test."""

    check: str
    test: str
    standing: Standing
    output: str = ""  # What it printed when it failed.
    original: bool = False  # It fails in the form that it had at the start, and not in the final suite.


@dataclass(frozen=True)
class Counts:
    passed: int = 0
    failed: int = 0
    skipped: int = 0


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The runs at a claim, in numbers. The store has them test by test."""

    checks: tuple[str, ...] = ()  # All that were run.
    users_checks: tuple[str, ...] = ()  # The user's own that found tests, if they all pass.
    files_changed: bool = False
    witnesses: int = 0  # Tests that fail on the original code and pass on the final code.
    originals_passing: int = 0  # Original tests that pass on the final code.
    originals_failing: int = 0  # Those that fail on it, though the final suite does not show it.
    broken: int = 0
    failing: int = 0
    gone: int = 0
    flaky: tuple[str, ...] = ()  # The first few, by name.
    number: tuple[float, float] | None = None  # The measure's, at the start and on the final files.
    gained: bool = False  # The number reached its target, or without one its gain held.
    inconclusive: str = ""  # Why the run of the original tests shows nothing, if so.


@dataclass(frozen=True)
class Measuring:
    """The baseline is being taken. While the goal is not active, it is only due, and has no number."""

    number: int = 0
    since: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """How the checks stood before the work began."""

    suites: tuple[str, ...] = ()  # Those of the project's checks that the guard may run.
    tree: str | None = None  # The files as those runs left them.
    failing: tuple[str, ...] = ()  # The first few tests that failed.
    failures: int = 0
    unstartable: str = ""  # Why a check of the user's could not start, until they have heard.
    postponed: tuple[str, ...] = ()  # Checks that were not waited for.
