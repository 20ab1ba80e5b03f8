"""What the guard saw, and what it made of a claim."""

from dataclasses import dataclass
from enum import StrEnum


class CallState(StrEnum):
    DONE = "done"
    RUNNING = "running"  # A shell in the background.
    TIMED_OUT = "timed out"
    FAILED = "failed"  # The tool itself failed or was killed; a non-zero exit is DONE.


@dataclass(frozen=True, kw_only=True)
class Call:
    """One tool call in the ledger, masked and cut to size."""

    id: str
    session: str
    time: float
    tool: str
    input: str  # The command of a shell call; otherwise its path, address or arguments.
    output: str = ""
    directory: str = ""
    state: CallState = CallState.DONE
    exit: int | None = None
    files: tuple[str, ...] = ()  # What an editing tool changed.
    shell: str = ""  # The host's id of a background shell.
    is_check: bool = False  # Runs a test, build, lint or type-check tool, so it has the two fingerprints.
    tree_before: str | None = None
    tree_after: str | None = None


class GateName(StrEnum):
    EVIDENCE = "evidence"
    TASKS = "tasks"
    CHECKS = "checks"
    INTEGRITY = "integrity"
    REVIEW = "review"


class GateState(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    STALE = "stale"
    NONE = "none"  # Nothing applies, which refuses nothing.
    PENDING = "pending"  # Not run yet.


@dataclass(frozen=True)
class Gate:
    name: GateName
    state: GateState
    summary: str = ""  # One line.
    detail: str = ""  # What would satisfy the gate, and the end of any failing output.
    excusable: bool = False  # Refuses the first claim only; the next goes on, and is never verified.
    tree: str | None = None  # The fingerprint that the result holds for, if it depends on the files.

    @property
    def refuses(self) -> bool:
        return self.state in (GateState.FAIL, GateState.STALE)


@dataclass(frozen=True, kw_only=True)
class CheckRun:
    """The guard's own run of one check."""

    command: str
    time: float
    seconds: float
    exit: int | None  # None when the guard had to end it.
    problem: str = ""  # Why it has no exit code.
    output: str = ""
    tree: str | None = None  # The fingerprint that it counts for. None if files changed under it.

    @property
    def passed(self) -> bool:
        return self.exit == 0


@dataclass(frozen=True, kw_only=True)
class Examination:
    """The gates before review, as they stand on one fingerprint."""

    tree: str | None
    gates: tuple[Gate, ...]
    runs: tuple[CheckRun, ...] = ()
    proof: str = ""  # The user's checks or the recognised test run that passed; empty if there is none.
    tests_changed: str = ""  # How existing tests were changed without failing `integrity`; empty if not.


@dataclass(frozen=True, kw_only=True)
class Verdict:
    reviewer: str
    passed: bool
    reason: str
    findings: tuple[str, ...] = ()
    tree: str | None
    time: float


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A claim of completion that is going through the gates."""

    number: int
    evidence: str
    by_user: bool
    in_background: bool = False  # No tool call is waiting for the result.
    examination: Examination | None = None  # Set once only the review remains.


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What was claimed, as opposed to observed."""

    text: str
    time: float
    phase: int
    accepted: bool


class Label(StrEnum):
    VERIFIED = "verified"
    REVIEWED = "reviewed"
    UNVERIFIED = "unverified"
