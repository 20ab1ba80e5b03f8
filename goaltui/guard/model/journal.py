"""The records that a goal leaves as it goes: its log, its checkpoints and its timeline."""

from dataclasses import dataclass
from enum import StrEnum


class Actor(StrEnum):
    USER = "user"
    MODEL = "model"
    GUARD = "guard"


class Kind(StrEnum):
    """What a line of the decision log is about. A change of status goes by the new status."""

    ACTIVE = "active"
    PAUSED = "paused"
    BLOCKED = "blocked"
    BUDGET_LIMITED = "budget_limited"
    COMPLETED = "completed"
    STALLED = "stalled"
    CLEARED = "cleared"
    QUEUED = "queued"

    WAKE = "wake"
    HOLD = "hold"
    SKIP = "skip"
    CHECK_IN = "check-in"
    WAIT = "wait"
    BACK_OFF = "back-off"
    MODEL = "model"
    JUDGE = "judge"
    REST = "rest"  # A turn ended while the goal was not active.

    NUDGE = "nudge"
    INTERRUPT = "interrupt"
    BACKGROUND = "background"
    ASK = "ask"
    DECLINED = "declined"
    DENIAL = "denial"

    CLAIM = "claim"
    GATE = "gate"
    REFUSED = "refused"
    VERDICT = "verdict"

    RESULT = "result"  # Of the checks or the measure, between turns.
    FRESH_START = "fresh start"
    TASK = "task"
    AMENDED = "amended"
    MESSAGE = "message"
    RECOVERY = "recovery"
    PROBLEM = "problem"
    NOTE = "note"


PROBLEMS = frozenset(
    {
        Kind.BLOCKED,
        Kind.BUDGET_LIMITED,
        Kind.STALLED,
        Kind.SKIP,
        Kind.BACK_OFF,
        Kind.NUDGE,
        Kind.INTERRUPT,
        Kind.DECLINED,
        Kind.DENIAL,
        Kind.REFUSED,
        Kind.PROBLEM,
    }
)


@dataclass(frozen=True)
class Signals:
    """What the guard knew of the host when it decided."""

    own: int = 0  # Background shells.
    fg: int = 0  # Foreground shells.
    other: int = 0  # Running subagents.
    queued: int = 0  # The user's messages in the inbox.
    own_known: bool = False  # The host was asked, and answered.


@dataclass(frozen=True, kw_only=True)
class Decision:
    time: float
    goal: str  # Empty for a line about the guard as a whole.
    session: str
    kind: Kind
    reason: str
    actor: Actor = Actor.GUARD
    signals: Signals | None = None
    id: int = 0  # Its place in the log, once stored.


class CheckpointKind(StrEnum):
    """On what occasion the files were recorded."""

    START = "start"
    IN_TURN = "in turn"
    TURN_END = "turn end"  # Before the decision at the end of a turn.
    AFTER_TURN = "after turn"  # After that decision, which didn't depend on the files.
    CLAIM = "claim"
    IDLE = "idle"  # At a resume, with what others changed while the goal was stopped.
    REVERT = "revert"  # After the guard has put the best files back.
    UNDO = "undo"  # Before a restore. It may hold the work of other goals and of the user.


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    number: int
    time: float
    tree: str
    reason: str
    kind: CheckpointKind = CheckpointKind.TURN_END


class TimeCategory(StrEnum):
    """Where a stretch of time went."""

    WORKING = "working"
    WAITING = "waiting"
    PROVIDER_DOWN = "provider down"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Moment:
    """A point on a goal's timeline. Its category lasts until the next one."""

    time: float
    pace: TimeCategory
    tokens: int
