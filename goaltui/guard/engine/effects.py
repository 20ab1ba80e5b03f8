"""What the engine wants done. Effects wait in the outbox, so each must be harmless when carried out twice."""

from dataclasses import dataclass

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Ask, Work
from goaltui.guard.model.proof import Checking, Confirming, Reviewing
from goaltui.guard.model.states import Judging, Waking


@dataclass(frozen=True)
class Wake:
    """Start a model turn."""

    id: str
    text: str
    caption: str  # What OpenCode shows in place of the text.


@dataclass(frozen=True)
class Steer:
    """Tell the model something at its next step, without starting a turn."""

    id: str
    session: str
    text: str


@dataclass(frozen=True)
class Notice:
    """Show the user something in OpenCode, once the session is idle."""

    id: str
    text: str


@dataclass(frozen=True)
class Prompt:
    """Pass on a message from the user."""

    id: str
    text: str


@dataclass(frozen=True)
class Interrupt:
    sessions: tuple[str, ...]


@dataclass(frozen=True)
class Background:
    """Release the foreground shell that a session is waiting for."""

    session: str


@dataclass(frozen=True)
class Decline:
    ask: Ask
    message: str


@dataclass(frozen=True)
class EndShells:
    shells: tuple[Work, ...]


@dataclass(frozen=True)
class MoveSession:
    """Bring the session to the goal's folder."""


@dataclass(frozen=True)
class CommitWork:
    """Commit a worktree's files on its branch."""


@dataclass(frozen=True)
class Resubscribe:
    pass


@dataclass(frozen=True)
class Judge:
    round: int


@dataclass(frozen=True)
class TakeBaseline:
    number: int


@dataclass(frozen=True)
class JudgePlateau:
    number: int


@dataclass(frozen=True)
class Assess:
    number: int


@dataclass(frozen=True)
class Revert:
    number: int


@dataclass(frozen=True)
class RunGates:
    claim: int


@dataclass(frozen=True)
class AskReviewer:
    claim: int
    reviewer: str
    again: bool = False  # It has had the brief, and is only reminded.


@dataclass(frozen=True)
class ConfirmFiles:
    """Fingerprint the files once more, before the claim is accepted."""

    claim: int


@dataclass(frozen=True)
class RunChecks:
    pass


@dataclass(frozen=True)
class Notify:
    status: str
    reason: str


@dataclass(frozen=True)
class AdoptTerms:
    """Check a goal's amended terms against the host."""

    model: str  # The session switches to it, unless it is empty.


HostEffect = Wake | Steer | Notice | Prompt | Interrupt | Background | Decline | MoveSession | Resubscribe
ClaimEffect = RunGates | AskReviewer | ConfirmFiles
Effect = (
    HostEffect
    | ClaimEffect
    | TakeBaseline
    | Judge
    | JudgePlateau
    | Assess
    | Revert
    | RunChecks
    | AdoptTerms
    | CommitWork
    | EndShells
    | Notify
)


def is_outdated(effect: Effect, goal: Goal) -> bool:
    """Whether the goal has moved on since the effect was decided, as when the user has stepped in."""
    state = goal.loop.state
    match effect:
        case Wake():
            return not (isinstance(state, Waking) and state.id == effect.id)
        case Steer():
            return effect.session == goal.session and not goal.turn
        case Interrupt():
            return goal.session in effect.sessions and not (goal.turn and goal.turn.halt)
        case CommitWork():
            return goal.at_work or not goal.own_worktree
        case Judge():
            return not isinstance(state, Judging)
        case TakeBaseline():
            return not (goal.measuring and goal.measuring.number == effect.number)
        case JudgePlateau():
            return not (goal.active and goal.plateau.asked and goal.plateau.asked.number == effect.number)
        case Assess() | Revert():
            return not (goal.results.state and goal.results.state.number == effect.number)
        case RunGates():
            return not goal.claim_at(Checking, effect.claim)
        case AskReviewer():
            return not ((claim := goal.claim_at(Reviewing, effect.claim)) and claim.hearing(effect.reviewer))
        case ConfirmFiles():
            return not goal.claim_at(Confirming, effect.claim)
    return False
