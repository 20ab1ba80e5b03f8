"""What the guard saw, and what it made of a claim."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from goaltui.guard.model.checks import Facts
from goaltui.guard.model.journal import Actor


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
    is_check: bool = False  # Runs a test, build, lint or type-check tool.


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
    objections: tuple[str, ...] = ()  # Digests of the failing tests, if an exception can get past them.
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
    facts: Facts = field(default_factory=Facts)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    reviewer: str
    passed: bool
    reason: str
    findings: tuple[str, ...] = ()
    tree: str | None
    time: float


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


@dataclass(frozen=True, kw_only=True)
class Proof:
    """What the goal's claims have left on record."""

    gates: tuple[Gate, ...] = ()
    runs: tuple[CheckRun, ...] = ()
    verdicts: tuple[Verdict, ...] = ()  # The latest of each reviewer.
    evidence: tuple[Evidence, ...] = ()
    refusals: Mapping[GateName, int] = field(default_factory=dict)  # Since the user last wrote.
    facts: Facts | None = None  # Of the latest claim that got as far as its runs.
    warned: tuple[str, ...] = ()  # The objections that have refused a claim.
    answer: tuple[int, str] | None = None  # A claim's number, and the reply that its tool call waits for.

    @property
    def findings(self) -> tuple[str, ...]:
        """What reviewers have asked for and not yet passed."""
        failed = (verdict for verdict in self.verdicts if not verdict.passed)
        return tuple(f"{v.reviewer}: {finding}" for v in failed for finding in v.findings or (v.reason,))


@dataclass(frozen=True)
class Hearing:
    """One reviewer's part in a claim."""

    reviewer: str
    session: str = ""
    answered: bool = False  # It has given its verdict, and has yet to end its turn.
    silent_turns: int = 0  # Turns that it ended without a verdict.
    paused: bool = False  # Its provider failed, and it is asked again after the back-off.


@dataclass(frozen=True, kw_only=True)
class OpenClaim:
    """A claim of completion on its way to a label. Each stage is a subclass."""

    number: int
    evidence: str
    exceptions: str = ""  # Why old tests that fail, change or go are right for this goal.
    by: Actor  # The guard claims when the judge finds the goal complete.
    since: float  # The stage's deadline counts from here.

    def carried_on(self, now: float) -> dict[str, Any]:
        """The fields that the next stage takes over."""
        return {each.name: getattr(self, each.name) for each in fields(OpenClaim)} | {"since": now}


@dataclass(frozen=True, kw_only=True)
class Checking(OpenClaim):
    """The gates before review are running."""


@dataclass(frozen=True, kw_only=True)
class Reviewing(OpenClaim):
    examination: Examination
    hearings: tuple[Hearing, ...]  # Those that are not over yet.

    @property
    def sessions(self) -> tuple[str, ...]:
        return tuple(hearing.session for hearing in self.hearings if hearing.session)

    @property
    def paused(self) -> bool:
        return any(hearing.paused for hearing in self.hearings)

    def hearing(self, reviewer: str) -> Hearing | None:
        return next((hearing for hearing in self.hearings if hearing.reviewer == reviewer), None)


@dataclass(frozen=True, kw_only=True)
class Confirming(OpenClaim):
    """All has passed, and the guard is making sure that the files are still the examined ones."""

    examination: Examination


@dataclass(frozen=True)
class Accepted:
    tree: str | None  # The files that passed. None if the user forced the completion.
    label: Label
    reason: str


Claim = Checking | Reviewing | Confirming | Accepted
