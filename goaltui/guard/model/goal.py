"""A goal: all that the loop needs to know, in one value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.host_state import Ask, Fault, Work
from goaltui.guard.model.journal import TimeCategory
from goaltui.guard.model.proof import CheckRun, Claim, Evidence, Gate, GateName, Label, Verdict


class Status(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    BLOCKED = "blocked"
    BUDGET_LIMITED = "budget_limited"
    COMPLETED = "completed"
    STALLED = "stalled"
    CLEARED = "cleared"
    QUEUED = "queued"


NEED_A_GUARD = (Status.ACTIVE, Status.QUEUED)  # These move on without the user.


class Activity(StrEnum):
    """What the loop is doing with an active goal."""

    DECIDING = "deciding"
    WAKING = "waking"
    WORKING = "working"
    HELD_FOR_HOST = "held for the host"
    HELD_FOR_INPUT = "held for input"
    HELD_FOR_PLAN = "held for the plan agent"
    HELD_FOR_GATES = "held for the gates"
    HELD_FOR_WORK = "held for background work"
    WAITING = "waiting"
    BACKING_OFF = "backing off"
    SKIPPING = "skipping"
    JUDGING = "judging"
    STOPPED = "stopped"


class TaskStatus(StrEnum):
    TODO = "todo"
    DOING = "doing"
    DONE = "done"


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    status: TaskStatus = TaskStatus.TODO


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What a goal is held to, besides its caps."""

    checks: tuple[str, ...] = ()
    model_checks: tuple[str, ...] = ()  # They must pass too, but never make a goal verified.
    protect: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    allow_write: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()


class Halt(StrEnum):
    """Why the guard ends a turn. The host reports that as an Esc, so the intent is recorded first."""

    STOPPED = "stopped"
    CYCLE = "cycle"
    SILENCE = "silence"
    UNANSWERED = "unanswered"
    HUNG_SHELL = "hung shell"


@dataclass(frozen=True, kw_only=True)
class Turn:
    started: float
    free: bool  # The opening turn, or one that the user started.
    halt: Halt | None = None
    steps_left: int | None = None  # Model calls that it may still make now that the goal has stopped.
    looks_over: bool = False  # The host called the session idle, and no event has said so yet.


@dataclass(kw_only=True, slots=True)
class Goal:
    """Only the engine assigns to a goal, and only to its own copy. Every field is itself immutable."""

    id: str
    session: str  # Empty until a queued goal starts.
    directory: str  # The session's.
    project: str  # The worktree root.
    objective: str
    rules: Rules = field(default_factory=Rules)
    created: float
    started: float | None = None
    place: float = 0.0  # Its order in the queue.
    model_from: str = ""  # The session whose model and environment a queued goal takes.
    search_path: str = ""  # PATH where it was set, if outside OpenCode. Other variables may be secret.

    status: Status
    reason: str = ""  # Why it has that status: the blocker, the cap, or the reason for the label.
    changed: float  # When it got that status.
    label: Label | None = None
    stall_report: str = ""
    phase: int = 1
    phase_started: float = 0.0
    replaced: bool = False  # A later goal has taken over its session.

    tasks: tuple[Task, ...] = ()
    next_step: str = ""
    last_words: str = ""

    caps: Caps = field(default_factory=Caps)
    turns: int = 0
    spend: Spend = field(default_factory=Spend)
    meters: Mapping[str, Spend] = field(default_factory=dict)  # The last reading of each session in the tree.
    waived: tuple[str, ...] = ()  # Caps that were used up at a resume, and are set aside for one turn.

    # The user's part.
    sealed: bool = False  # Stopped, and the user hasn't written since.
    escaped: bool = False  # Paused by Esc, so a message continues it.
    user_spoke: bool = False  # Since the last wake, and since the goal stopped.
    user_messages: tuple[str, ...] = ()
    asks: tuple[Ask, ...] = ()
    declined: tuple[Ask, ...] = ()

    # The loop.
    activity: Activity = Activity.STOPPED
    doing: str = ""  # The activity in words.
    since: float = 0.0
    until: float | None = None  # When the activity is due to end.
    look_at: float | None = None  # When to compare with the host next.
    deadline: float | None = None  # The first of all its timers.
    settled: float = 0.0  # An end of turn from before this time is old news.
    turn: Turn | None = None
    serial: int = 0  # Numbers its messages and claims.
    wake_text: str = ""  # The wake that no turn has answered yet, while it may be sent again.
    wake_id: str = ""
    prepared: bool = False  # The first checkpoint and meter readings are in.
    briefed: bool = False  # The model has been told of the goal.
    plan_told: bool = False  # The user has heard of the hold under the plan agent.
    free_turn: bool = False  # The next turn is not charged.
    urgent: bool = False  # The next wake doesn't wait for background work.
    notes: tuple[str, ...] = ()  # For the next wake.
    pinned: str = ""  # Kept in front of the model since the last compaction.
    wait_until: float | None = None
    naps: tuple[tuple[float, float], ...] = ()  # When the machine was asleep.
    resubscribed: float = 0.0

    # Progress.
    stalls: int = 0
    progressed: bool = False  # Since the last boundary, as is `files_changed`.
    files_changed: bool = False
    last_turn_edited: bool = False
    seen: tuple[str, ...] = ()  # Digests of recent calls and fingerprints.
    repeated: tuple[str, ...] = ()  # Calls that brought nothing new, for the stall report.
    recent_calls: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By session, in this turn.
    judged: int = 0

    # Background work.
    work: tuple[Work, ...] = ()  # In flight now.
    awaited: tuple[Work, ...] = ()  # In flight at the last boundary.
    checked_in: tuple[str, ...] = ()  # Shells that have outlived a check-in.
    patience: int = 0  # Idle turns in a row beside a job that still prints.
    backgrounded: tuple[str, ...] = ()

    # The provider.
    failures: int = 0
    fault: Fault | None = None
    retry_at: float | None = None

    # Proof.
    base_tree: str | None = None  # What `integrity` compares with.
    base_census: Mapping[str, str] = field(default_factory=dict)  # The protected files that it leaves out.
    tree: str | None = None  # The latest checkpoint.
    checkpoints: int = 0
    claim: Claim | None = None
    gates: tuple[Gate, ...] = ()
    runs: tuple[CheckRun, ...] = ()
    verdicts: tuple[Verdict, ...] = ()  # The latest of each reviewer.
    evidence: tuple[Evidence, ...] = ()
    refusals: Mapping[GateName, int] = field(default_factory=dict)  # Since the user last wrote.
    warned: tuple[str, ...] = ()  # Excusable failures that have refused a claim.
    reviewing: Mapping[str, str] = field(default_factory=dict)  # By session, until each gives a verdict.

    @property
    def active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def open(self) -> bool:
        """A session has at most one open goal."""
        return self.status in (Status.ACTIVE, Status.PAUSED)

    @property
    def ended(self) -> bool:
        return not self.open and self.status is not Status.QUEUED

    @property
    def guarded(self) -> bool:
        """Whether the safety rules hold in its tree of sessions."""
        return self.active or self.sealed

    @property
    def watched(self) -> bool:
        """Active, or stopped with its last turn still running."""
        return self.active or self.turn is not None

    @property
    def final(self) -> bool:
        return self.status in (Status.COMPLETED, Status.CLEARED)

    @property
    def verified(self) -> bool:
        return self.label is Label.VERIFIED

    @property
    def open_tasks(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.status is not TaskStatus.DONE)

    @property
    def findings(self) -> tuple[str, ...]:
        """What reviewers have asked for and not yet passed."""
        failed = (verdict for verdict in self.verdicts if not verdict.passed)
        return tuple(f"{v.reviewer}: {finding}" for v in failed for finding in v.findings or (v.reason,))

    def after_awake(self, moment: float, seconds: float) -> float:
        """When that many seconds have passed since then, leaving out those for which the machine slept."""
        return moment + seconds + sum(max(0.0, end - max(start, moment)) for start, end in self.naps)

    @property
    def pace(self) -> TimeCategory:
        if not self.active:
            return TimeCategory.STOPPED
        if self.retry_at is not None:
            return TimeCategory.PROVIDER_DOWN
        busy = (
            Activity.WORKING,
            Activity.WAKING,
            Activity.DECIDING,
            Activity.HELD_FOR_GATES,
            Activity.JUDGING,
        )
        return TimeCategory.WORKING if self.activity in busy and not self.asks else TimeCategory.WAITING
