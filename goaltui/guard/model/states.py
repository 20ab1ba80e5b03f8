"""The states of a goal's machines. `engine.machines` has one module for each, which alone changes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from goaltui.guard.model.host_state import Fault, Work

# The loop: what the guard is doing with the goal's session.


class Halt(StrEnum):
    """Why the guard ends a turn. The host reports that as an Esc, so the intent is recorded first."""

    STOPPED = "stopped"
    CYCLE = "cycle"
    SILENCE = "silence"
    UNANSWERED = "unanswered"
    HUNG_SHELL = "hung shell"
    FRESH_START = "fresh start"
    BREAKDOWN = "breakdown"
    PROVIDER = "provider"  # The host was waiting for a model for which there is a fallback.


class Hold(StrEnum):
    """What stands in the way of the next wake."""

    HOST = "host"  # OpenCode is busy with the session.
    NO_ANSWER = "no answer"  # A query to OpenCode failed.
    INPUT = "input"
    PLAN = "plan"
    BASELINE = "baseline"
    GATES = "gates"
    RESULTS = "results"
    PLATEAU = "plateau"
    WORK = "work"
    BREAKDOWN = "breakdown"
    PROVIDER = "provider"
    WAIT = "wait"  # The model called goal_wait.


@dataclass(frozen=True)
class Idle:
    """The goal is not active, and no turn of its own is running."""


@dataclass(frozen=True)
class Deciding:
    """The next move waits for a fresh look at the host."""


@dataclass(frozen=True)
class Waking:
    """A wake has been sent, and no turn has answered it yet."""

    id: str
    text: str  # Empty once the wake has been sent a second time.


@dataclass(frozen=True, kw_only=True)
class InTurn:
    started: float
    free: bool  # The opening turn and those that the user starts don't count toward the cap.
    halt: Halt | None = None
    looks_over: bool = False  # The host called the session idle, and no event has said so yet.


@dataclass(frozen=True)
class Held:
    why: Hold
    since: float
    until: float | None = None  # When the hold is due to end, if that is known.


@dataclass(frozen=True)
class Judging:
    """A side call is deciding what becomes of a goal that makes no progress."""

    since: float


LoopState = Idle | Deciding | Waking | InTurn | Held | Judging


@dataclass(frozen=True, kw_only=True)
class Loop:
    state: LoopState = field(default_factory=Idle)
    look_at: float | None = None  # When the guard next compares the state with the host.
    last_turn_end: float = 0.0  # An end of turn that is reported for an earlier time is ignored.
    next_turn_free: bool = False
    urgent: bool = False  # The next wake doesn't wait for background work.
    wait_until: float | None = None  # The end of the model's goal_wait.
    told_of_plan: bool = False  # The user has heard of the hold under the plan agent.
    resubscribed: float = 0.0  # When the guard last renewed its subscription to events.

    def holds_for(self, *reasons: Hold) -> bool:
        return isinstance(self.state, Held) and self.state.why in reasons

    def held_since(self, why: Hold, now: float) -> float:
        """When the hold for that reason began, or now if there is none."""
        return self.state.since if isinstance(self.state, Held) and self.state.why is why else now


# The stop: how far the guard still controls the session of a goal that is no longer active.


@dataclass(frozen=True)
class Closing:
    """The turn in which the goal stopped may go on, so that the model can sum up."""

    steps_left: int | None  # None lets the turn finish.


@dataclass(frozen=True)
class Sealed:
    """No turn may run until the user writes."""

    by_esc: bool = False  # The user pressed Esc, so their next message continues the goal.


@dataclass(frozen=True)
class Released:
    """The session is the user's again."""


@dataclass(frozen=True)
class Replaced:
    """A later goal has taken over the session."""


Stop = Closing | Sealed | Released | Replaced


@dataclass(frozen=True)
class Outage:
    """The provider has failed that many times in a row."""

    fault: Fault
    failures: int
    retry_at: float | None = None  # Set while the guard backs off, or the host does within a turn.
    since: float = 0.0
    told: bool = False  # The user has been notified.


@dataclass(frozen=True)
class Breakdown:
    """The goal's checkpoints or its folder can't be used, so the model may not work."""

    cause: str
    since: float


@dataclass(frozen=True, kw_only=True)
class Models:
    """The models of the goal's own session, by the names that `Catalog` gives them."""

    first: str = ""  # The user's choice, to which the goal returns from a fallback.
    current: str = ""  # That of the latest call.
    wanted: str = ""  # The wake that is on its way switches to this one.
    resting: Mapping[str, float] = field(default_factory=dict)  # When to try each failed one again.
    calls: Mapping[str, int] = field(default_factory=dict)
    unpriced: tuple[str, ...] = ()  # The user has been told that the cost cap doesn't count these.


@dataclass(frozen=True, kw_only=True)
class Progress:
    stalls: int = 0  # Wakes in a row that brought nothing new.
    made: bool = False  # This turn has brought something new.
    edited: bool = False  # This turn has changed files.
    last_turn_edited: bool = False
    seen: tuple[str, ...] = ()  # Digests of recent calls and fingerprints.
    repeated: tuple[str, ...] = ()  # Calls that brought nothing new, for the stall report.
    recent_calls: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # This turn's, by session.
    recent_inputs: tuple[str, ...] = ()  # Of the latest calls since an edit, whatever their results.
    judged: int = 0  # How often the judge has been asked.
    stall_report: str = ""


@dataclass(frozen=True, kw_only=True)
class Steps:
    """What happens inside the goal's turns, in all its sessions."""

    taken: int = 0  # Calls of the model.
    call: str = ""  # The latest tool call, in a few words.
    in_use_since: float | None = None  # Set while that call runs.


@dataclass(frozen=True, kw_only=True)
class Jobs:
    """The shells and subagents of the goal's sessions."""

    running: tuple[Work, ...] = ()
    awaited: tuple[Work, ...] = ()  # Those that were running when the last turn ended.
    checked_in: tuple[str, ...] = ()  # Shells that have outlived a check-in.
    patience: int = 0  # Idle turns in a row beside a job that still prints.
    backgrounded: tuple[str, ...] = ()  # Foreground shells that the guard has already dealt with.
    flooding: tuple[str, ...] = ()  # Shells of whose large output the user and the model have been told.


@dataclass(frozen=True, kw_only=True)
class Files:
    """The fingerprints of the working folder that matter to the goal."""

    base: str | None = None  # At the start. Proof compares with it.
    earlier_base: str | None = None  # The base that a reopened goal takes up again, once it is prepared.
    protected: Mapping[str, str] = field(default_factory=dict)  # Digests of those that `base` leaves out.
    latest: str | None = None  # The latest checkpoint.
    final: str | None = None  # As the goal's own work left them. None if they could not be read then.
    unseen: bool = False  # A turn has run since the last look at the end of one.
    checkpoints: int = 0


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """What the user, the model and the guard have said to each other."""

    user_messages: tuple[str, ...] = ()
    user_spoke: bool = False  # The user has written since the last wake, and since the goal stopped.
    last_words: str = ""  # The model's.
    briefed: bool = False  # The model has been told of the goal.
    notes: tuple[str, ...] = ()  # These go into the next wake.
    tried: tuple[str, ...] = ()  # The model's last words in each of its latest turns.
    asked_to_go_on: bool = False  # It has been told to do its other tasks before it blocks.
    rejections: int = 0  # Requests that the provider has called invalid, since it last answered one.
    fresh_cause: str = ""  # Why the next wake is a fresh start, if it is one.
    fresh_markers: tuple[str, ...] = ()  # The model sees nothing before the last message with one of these.
    pinned: str = ""  # This is kept in front of the model since the last compaction.
