"""What happens to a goal. Any of these may come late, twice or not at all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from goaltui.guard.model.budget import Spend
from goaltui.guard.model.checks import Baseline
from goaltui.guard.model.containment import Containment
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Ask, Fault, HostState, Work
from goaltui.guard.model.journal import CheckpointKind, Kind
from goaltui.guard.model.placement import Waiting, Worktree
from goaltui.guard.model.proof import CheckRun, Examination
from goaltui.guard.model.results import Reading


@dataclass(frozen=True)
class Event:
    pass


@dataclass(frozen=True)
class Dequeued(Event):
    """Nothing stands before this queued goal any more."""

    project_checks: tuple[str, ...] = ()  # As they are found now, since earlier goals may have added tests.
    worktree: Worktree | None = None
    earlier: tuple[Goal, ...] = ()  # The goals that it has waited for.


@dataclass(frozen=True)
class KeptWaiting(Event):
    waiting: Waiting


@dataclass(frozen=True)
class WorktreeMade(Event):
    directory: str  # The session's folder in it.
    tree: str


@dataclass(frozen=True)
class Committed(Event):
    commit: str
    branch: str


@dataclass(frozen=True)
class Merged(Event):
    commit: str
    branch: str
    tree: str  # The worktree's files.


@dataclass(frozen=True)
class Prepared(Event):
    """The starting point has been measured."""

    session: str
    meters: Mapping[str, Spend]
    tree: str
    protected: Mapping[str, str] = field(default_factory=dict)  # Digests of those that the tree leaves out.


@dataclass(frozen=True)
class Probed(Event):
    containment: Containment


@dataclass(frozen=True)
class SandboxFailed(Event):
    cause: str


@dataclass(frozen=True)
class Advised(Event):
    """There is something that a session's model should know before its next step."""

    session: str
    text: str


@dataclass(frozen=True)
class Superseded(Event):
    """A later goal has taken over the session."""


@dataclass(frozen=True)
class SessionJoined(Event):
    session: str


@dataclass(frozen=True)
class SessionIdle(Event):
    """A subagent or a reviewer has ended its turn."""

    session: str


@dataclass(frozen=True)
class SessionDeleted(Event):
    pass


@dataclass(frozen=True)
class ModelCalling(Event):
    """The host is about to call the model. A reply is the reason why it must not."""

    session: str
    planning: bool = False
    model: str = ""
    priced: bool = True  # False if the cost cap can't count this model.


@dataclass(frozen=True)
class HostRetrying(Event):
    """The provider has failed, and the host waits within the turn to try again."""

    fault: Fault
    at: float


@dataclass(frozen=True)
class ToolStarted(Event):
    """A tool call has run for long enough to be worth showing."""

    summary: str
    time: float


@dataclass(frozen=True)
class ToolCalled(Event):
    digest: str  # Of the call and its result, times and durations aside.
    summary: str
    session: str
    counts: bool = True  # Our own tools are never progress.
    check: str = ""  # For a check, a digest of its command. What it prints is never progress.
    edits: bool = False


@dataclass(frozen=True)
class Metered(Event):
    session: str
    reading: Spend  # The session's total so far.


@dataclass(frozen=True)
class ModelSpoke(Event):
    words: str


@dataclass(frozen=True)
class TurnEnded(Event):
    """An execution of the goal's own session ended, which ends a turn if it called the model."""

    time: float
    host: HostState | None  # None when a host query failed.
    interrupted: bool = False  # As by Esc.
    fault: Fault | None = None


@dataclass(frozen=True)
class Tick(Event):
    """The deadline has come, or something on the host is worth a look."""

    host: HostState | None


@dataclass(frozen=True)
class BaseLost(Event):
    """The checkpoint that proof compares with is gone from the store, and can't be rebuilt."""


@dataclass(frozen=True)
class FilesSeen(Event):
    tree: str
    reason: str
    kind: CheckpointKind = CheckpointKind.TURN_END


@dataclass(frozen=True)
class WorkSeen(Event):
    work: tuple[Work, ...]


@dataclass(frozen=True)
class WorkEnded(Event):
    """The host is telling the model that a background shell or subagent has ended."""

    id: str


@dataclass(frozen=True)
class Flooded(Event):
    """A shell has printed a great deal."""

    shell: Work
    ended: bool = False  # The guard has ended it.


@dataclass(frozen=True)
class BrokeDown(Event):
    """The goal's checkpoints or its folder can't be used."""

    cause: str


@dataclass(frozen=True)
class Repaired(Event):
    """The goal's checkpoints and its folder can be used again."""


@dataclass(frozen=True)
class StoreRepaired(Event):
    """The store could not be used from `since` until now."""

    cause: str
    since: float


@dataclass(frozen=True)
class UserWrote(Event):
    text: str
    delivered: bool = False  # Each message is seen when it is sent, and again when the model gets it.


@dataclass(frozen=True)
class Asked(Event):
    ask: Ask


@dataclass(frozen=True)
class Answered(Event):
    id: str


@dataclass(frozen=True)
class Compacted(Event):
    pass


@dataclass(frozen=True)
class Recovered(Event):
    """A guard has taken up the goal after a crash or a restart."""

    new_host: bool


@dataclass(frozen=True)
class Slept(Event):
    """The clock has jumped from `since` to now, either way."""

    since: float


@dataclass(frozen=True)
class Noted(Event):
    """Something has happened that only the log needs to know."""

    kind: Kind
    reason: str


@dataclass(frozen=True)
class Examined(Event):
    claim: int
    examination: Examination


@dataclass(frozen=True)
class BaselineTaken(Event):
    number: int
    baseline: Baseline
    runs: tuple[CheckRun, ...] = ()
    refusals: tuple[str, ...] = ()  # Why commands that were found in the project may not be run.


@dataclass(frozen=True)
class Rechecked(Event):
    runs: tuple[CheckRun, ...]


@dataclass(frozen=True)
class VerdictGiven(Event):
    session: str
    passed: bool
    reason: str
    findings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReviewerJoined(Event):
    claim: int
    reviewer: str
    session: str


@dataclass(frozen=True)
class ReviewerStopped(Event):
    """A reviewer's turn has ended, with or without a verdict."""

    claim: int
    reviewer: str
    fault: Fault | None = None


@dataclass(frozen=True)
class FilesConfirmed(Event):
    claim: int
    tree: str


@dataclass(frozen=True)
class ClaimFailed(Event):
    """The work of a claim's stage could not be done."""

    claim: int
    cause: str


@dataclass(frozen=True)
class AssessmentWanted(Event):
    """A claim waits for the last attempt to be weighed."""


@dataclass(frozen=True)
class Assessed(Event):
    number: int
    tree: str
    after: str  # The files once the guard's runs were over.
    reading: Reading | None = None
    problem: str = ""  # Why the measure gave no reading.
    foreign: bool = False  # Only others have changed the files since the best ones.
    green: tuple[str, ...] = ()  # Like `broken`, compared with the last assessment or the best files.
    broken: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reverted(Event):
    number: int
    tree: str
    spared: tuple[str, ...] = ()  # Files that others have changed.


@dataclass(frozen=True)
class AssessmentFailed(Event):
    number: int
    cause: str


@dataclass(frozen=True)
class PlateauJudged(Event):
    number: int
    closer: bool
    why: str


@dataclass(frozen=True)
class Judged(Event):
    round: int
    answer: Literal["continue", "complete", "needs_human", "give_up"]
    text: str
