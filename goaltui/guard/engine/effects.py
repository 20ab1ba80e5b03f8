"""What the engine wants done. Effects wait in the outbox, so each must be harmless when carried out twice."""

from dataclasses import dataclass

from goaltui.guard.model.host_state import Ask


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
class Resubscribe:
    pass


@dataclass(frozen=True)
class Judge:
    round: int


@dataclass(frozen=True)
class RunGates:
    """Take a claim through the gates, when no tool call is waiting to do so."""

    claim: int


@dataclass(frozen=True)
class RunChecks:
    pass


@dataclass(frozen=True)
class Notify:
    status: str
    reason: str


HostEffect = Wake | Steer | Notice | Prompt | Interrupt | Background | Decline | Resubscribe
Effect = HostEffect | Judge | RunGates | RunChecks | Notify
