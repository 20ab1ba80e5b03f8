"""A goal: all that the loop needs to know, in one value."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeVar

from goaltui.guard.model import states
from goaltui.guard.model.budget import Budget, Caps, Spend
from goaltui.guard.model.checks import Baseline, Measuring
from goaltui.guard.model.containment import Containment
from goaltui.guard.model.host_state import Ask, Work
from goaltui.guard.model.journal import TimeCategory
from goaltui.guard.model.placement import Stage, Waiting, Worktree
from goaltui.guard.model.proof import Accepted, Claim, Label, OpenClaim, Proof
from goaltui.guard.model.results import Measure, Plateau, Results

C = TypeVar("C", bound=OpenClaim)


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
    project_checks: tuple[str, ...] = ()  # From the `checks` option, or found in the project.
    no_check: bool = False  # Only `checks` and `model_checks` are run.
    protect: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    allow_write: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()  # Patterns of commands that the policy would otherwise deny.
    reviewers: tuple[str, ...] = ()
    measure: Measure | None = None
    model: str = ""  # Empty leaves the session its own, and likewise for the agent.
    agent: str = ""
    sandbox: bool = True  # False is --no-sandbox.

    @property
    def all_checks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.checks + self.model_checks))


@dataclass(frozen=True)
class Workspace:
    """Where a goal works. The goals of one repository share a queue, and a store for their checkpoints."""

    directory: str  # The session's folder, in which shells and checks start.
    root: str  # The working folder: the top of the files that the goal may change.
    repository: str  # The top of the user's own checkout. It is `root`, unless the goal has a worktree.


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a goal was set, as far as its own session has to follow that."""

    session: str = ""  # A queued goal takes this session's model and environment.
    search_path: str = ""  # The terminal's PATH. Its other variables may be secret, and are not stored.
    after: str = ""  # The goal that must complete before this one starts.


@dataclass(frozen=True, kw_only=True)
class Goal:
    """A goal's terms, and the state of each of its machines. One engine module changes each field."""

    id: str
    session: str  # Empty until a queued goal starts.
    workspace: Workspace
    objective: str
    rules: Rules = field(default_factory=Rules)
    origin: Origin = field(default_factory=Origin)
    created: float
    place: float = 0.0  # Its order in the queue.
    waiting: Waiting | None = None
    worktree: Worktree | None = None
    commit: str = ""  # The commit that holds its changes, if goaltui made one.

    status: Status
    reason: str = ""  # Why it has that status: the blocker, the cap, or the reason for the label.
    changed: float  # When it got that status.
    started: float | None = None
    phase: int = 1
    phase_started: float = 0.0

    loop: states.Loop = field(default_factory=states.Loop)
    stop: states.Stop | None = None
    baseline: Measuring | Baseline | None = None
    claim: Claim | None = None
    proof: Proof = field(default_factory=Proof)
    outage: states.Outage | None = None
    breakdown: states.Breakdown | None = None
    models: states.Models = field(default_factory=states.Models)
    progress: states.Progress = field(default_factory=states.Progress)
    steps: states.Steps = field(default_factory=states.Steps)
    results: Results = field(default_factory=Results)
    plateau: Plateau = field(default_factory=Plateau)
    jobs: states.Jobs = field(default_factory=states.Jobs)
    budget: Budget = field(default_factory=Budget)
    files: states.Files = field(default_factory=states.Files)
    conversation: states.Conversation = field(default_factory=states.Conversation)
    containment: Containment = field(default_factory=Containment)
    tasks: tuple[Task, ...] = ()
    next_step: str = ""
    asks: tuple[Ask, ...] = ()
    declined: tuple[Ask, ...] = ()

    sleep_intervals: tuple[tuple[float, float], ...] = ()  # When the machine was asleep.
    deadline: float | None = None  # The first of all its timers.
    serial: int = 0  # The last number given to one of its messages or claims.

    @property
    def active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def open(self) -> bool:
        """Whether it is active or paused. A session has at most one such goal."""
        return self.status in (Status.ACTIVE, Status.PAUSED)

    @property
    def ended(self) -> bool:
        """Whether it has run and stopped, other than for a pause."""
        return not self.open and self.status is not Status.QUEUED

    @property
    def final(self) -> bool:
        """Whether it has ended with nothing left to do."""
        return self.status in (Status.COMPLETED, Status.CLEARED)

    @property
    def guarded(self) -> bool:
        """Whether the safety rules hold in its tree of sessions."""
        return self.active or isinstance(self.stop, states.Closing | states.Sealed)

    @property
    def watched(self) -> bool:
        """Whether it is active, or has stopped with its last turn still running."""
        return self.active or self.turn is not None

    @property
    def prepared(self) -> bool:
        """Whether the starting point of this phase is on record: its files, and the sessions' meters."""
        return bool(self.files.base and self.files.checkpoints)

    @property
    def at_work(self) -> bool:
        """Whether the model or the guard may be changing files for it."""
        return self.watched or self.results.state is not None

    @property
    def replaced(self) -> bool:
        return isinstance(self.stop, states.Replaced)

    @property
    def turn(self) -> states.InTurn | None:
        return self.loop.state if isinstance(self.loop.state, states.InTurn) else None

    @property
    def measuring(self) -> Measuring | None:
        """The taking of the baseline, while it is under way."""
        return self.baseline if isinstance(self.baseline, Measuring) and self.baseline.number else None

    @property
    def suites(self) -> tuple[str, ...]:
        """The project's checks that the guard may run."""
        return self.baseline.suites if isinstance(self.baseline, Baseline) else ()

    @property
    def baseline_tree(self) -> str | None:
        """The files as the baseline's runs left them."""
        return self.baseline.tree if isinstance(self.baseline, Baseline) else None

    @property
    def checks(self) -> tuple[str, ...]:
        """All the checks that are known before a claim."""
        return tuple(dict.fromkeys(self.rules.all_checks + self.suites))

    @property
    def open_claim(self) -> OpenClaim | None:
        return None if isinstance(self.claim, Accepted) else self.claim

    @property
    def label(self) -> Label | None:
        """An accepted claim keeps its label only while the final files are those that it was accepted on."""
        if not isinstance(self.claim, Accepted):
            return None
        return self.claim.label if self.claim.tree == self.files.final else Label.UNVERIFIED

    @property
    def verified(self) -> bool:
        return self.label is Label.VERIFIED

    @property
    def directory(self) -> str:
        return self.workspace.directory

    @property
    def origin_directory(self) -> str:
        """The folder in which it was set. Its options are that folder's."""
        return self.worktree.origin if self.worktree else self.directory

    @property
    def own_worktree(self) -> Worktree | None:
        """Its worktree, unless that has been merged."""
        return self.worktree if self.worktree and self.worktree.stage is not Stage.MERGED else None

    @property
    def working_folder(self) -> str:
        """The folder whose files it changes, or will change once its worktree has been made."""
        return self.own_worktree.folder if self.own_worktree else self.workspace.root

    @property
    def can_commit(self) -> bool:
        """Whether it has stopped, with changes that are not known to be committed."""
        return not self.at_work and not self.commit and self.files.latest != self.files.base

    @property
    def can_merge(self) -> bool:
        return not self.at_work and bool(self.own_worktree and self.own_worktree.base)

    @property
    def caps(self) -> Caps:
        return self.budget.caps

    @property
    def turns(self) -> int:
        return self.budget.turns

    @property
    def spend(self) -> Spend:
        return self.budget.spend

    @property
    def work(self) -> tuple[Work, ...]:
        return self.jobs.running

    @property
    def retry_at(self) -> float | None:
        return self.outage.retry_at if self.outage else None

    @property
    def open_tasks(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.status is not TaskStatus.DONE)

    @property
    def time_category(self) -> TimeCategory:
        if not self.active:
            return TimeCategory.STOPPED
        if self.retry_at is not None:
            return TimeCategory.PROVIDER_DOWN
        guard_works = self.loop.holds_for(states.Hold.GATES, states.Hold.BASELINE, states.Hold.RESULTS)
        held = isinstance(self.loop.state, states.Held) and not guard_works
        return TimeCategory.WAITING if held or self.asks else TimeCategory.WORKING

    def claim_at(self, stage: type[C], number: int) -> C | None:
        """The open claim, if it has that number and is at that stage."""
        return self.claim if isinstance(self.claim, stage) and self.claim.number == number else None

    def after_awake(self, moment: float, seconds: float) -> float:
        """The time at which that many seconds have passed since `moment`, not counting sleep."""
        asleep = sum(max(0.0, end - max(start, moment)) for start, end in self.sleep_intervals)
        return moment + seconds + asleep
