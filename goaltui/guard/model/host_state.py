"""What is in flight on the host."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Work:
    """A running shell or subagent."""

    kind: Literal["shell", "subagent"]
    id: str
    session: str  # The session that runs the shell, or the subagent's own.
    label: str  # The command, or the subagent's title.
    started: float
    foreground: bool = False
    file: str = ""  # Where the host writes the shell's output.
    printed: int = 0  # Bytes of output so far.


@dataclass(frozen=True, kw_only=True)
class Ask:
    """A permission request or a question that waits for the user."""

    kind: Literal["permission", "question"]
    id: str
    session: str
    text: str
    time: float


@dataclass(frozen=True, kw_only=True)
class ModelCall:
    """A request to the provider that is under way."""

    session: str
    heard: float  # Its last sign of life.


@dataclass(frozen=True, kw_only=True)
class HostState:
    """The host's state for one tree of sessions."""

    running: bool = False
    planning: bool = False  # The session is under the plan agent.
    rival: bool = False  # OpenCode's built-in goal is active in the session.
    queued: int = 0  # Messages of the user's that wait in the inbox.
    work: tuple[Work, ...] = ()
    calls: tuple[ModelCall, ...] = ()
    asks: tuple[Ask, ...] | None = None  # None when the host wasn't asked.
    heard: float = 0.0  # The last event from anywhere in the tree.
    subagent_heard: float = 0.0
    queried: bool = True  # False when all this was pieced together from events.

    @property
    def shells(self) -> tuple[Work, ...]:
        return tuple(work for work in self.work if work.kind == "shell")

    @property
    def subagents(self) -> tuple[Work, ...]:
        return tuple(work for work in self.work if work.kind == "subagent")


@dataclass(frozen=True)
class Fault:
    """Why a model turn failed."""

    message: str
    provider: bool = False
    kind: str = "error"  # For a provider: quota, auth, rate-limit and so on.
    retry_after: float | None = None  # Seconds, when the provider named its own reset time.

    @property
    def may_pass(self) -> bool:
        """Whether waiting can help. It can't for a malformed request, or one for an unknown model."""
        return self.provider and self.kind not in ("invalid-request", "no-route")

    @property
    def passes(self) -> bool:
        """Whether it is of a kind that usually ends by itself."""
        return bool(self.retry_after) or self.kind in ("rate-limit", "internal", "transport", "silence")

    @property
    def complaint(self) -> str:
        """What a person must mend, if waiting is unlikely to."""
        causes = {"auth": "the provider refuses the credentials", "no-route": "the model can't be found"}
        return f"{causes[self.kind]}: {self.message}" if self.kind in causes else ""
