"""What the guard needs from a host, and what a host tells it about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from goaltui.errors import GoaltuiError
from goaltui.guard.engine.effects import HostEffect
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.catalog import Catalog
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Fault, HostState, Work
from goaltui.guard.model.proof import CallState


class HostError(GoaltuiError):
    """The host didn't answer, or refused."""


class SessionGoneError(HostError):
    pass


class Role(StrEnum):
    MAIN = "main"
    SUBAGENT = "subagent"
    REVIEWER = "reviewer"


@dataclass(frozen=True, kw_only=True)
class Place:
    """The session in which something happened."""

    session: str
    root: str  # The top of its tree of sessions, which is where a goal lives.
    directory: str
    role: Role = Role.MAIN


@dataclass(frozen=True, kw_only=True)
class ToolUse:
    id: str
    tool: str
    input: str  # A shell's command; otherwise all the arguments, as text.
    subject: str = ""  # The path or address that sums up a call other than a shell's.
    directory: str
    is_shell: bool = False
    moves_session: bool = False
    writes: tuple[str, ...] = ()  # The files that an editing tool is about to change.
    arguments: Mapping[str, object] = field(default_factory=dict)  # Of a tool such as an MCP server's.


@dataclass(frozen=True, kw_only=True)
class ToolResult:
    output: str
    state: CallState = CallState.DONE
    exit: int | None = None
    files: tuple[str, ...] = ()
    shell: str = ""  # Set when the shell goes on in the background.


@dataclass(frozen=True)
class ModelShell:
    """The shell that the host would start for the model now, and the variables that it would get."""

    program: str
    environment: Mapping[str, str]


@dataclass(frozen=True)
class Ending:
    """How a reviewer's turn ended."""

    fault: Fault | None = None
    silent_for: float = 0.0  # For so long a model call had been silent, if it was interrupted.


def measured(work: Work) -> Work:
    """Add how much a shell has printed by now."""
    try:
        return replace(work, printed=Path(work.file).stat().st_size) if work.file else work
    except OSError:
        return work


class Host(Protocol):
    """Each coroutine raises `HostError` when it fails."""

    identity: str  # "<pid>@<start time>" of the host's process.
    version: str
    shell: str  # The model's, as last asked for. It is only for showing.
    takes_launchers: bool  # Whether it can start another program in place of a shell.

    @property
    def is_service(self) -> bool: ...

    def guard(self, sessions: Mapping[str, bool]) -> None:
        """Name all root sessions whose hooks must reach the guard, each with whether its goal is active."""

    def in_flight(self, goal: Goal) -> tuple[Work, ...]:
        """The goal's shells and subagents, as far as events have told."""

    async def survey(self, goal: Goal, *, thorough: bool) -> HostState:
        """Find out what is in flight. A thorough survey doesn't rely on having seen every event."""

    async def sibling_calls_ended(self, goal: Goal) -> None:
        """Wait for the other tool calls of the step in which the model has called `goal_complete`."""

    async def meters(self, goal: Goal, session: str) -> dict[str, Spend]:
        """What the session and each of its descendants have spent so far."""

    async def open_session(self, goal: Goal) -> str: ...

    async def catalog(self, directory: str, session: str) -> Catalog: ...

    async def switch(self, goal: Goal, session: str, *, model: str = "", agent: str = "") -> None:
        """Change the session's model or agent, from its next step on."""

    async def end_shell(self, goal: Goal, shell: Work) -> bool:
        """End a shell, and tell whether this host can."""

    async def model_shell(self, directory: str, session: str, search_path: str = "") -> ModelShell:
        """Ask without running anything. `search_path` goes before the PATH."""

    async def carry_out(self, goal: Goal, effect: HostEffect) -> None: ...

    async def show(self, place: Place, text: str) -> None:
        """Show a command's result, once the session is idle."""

    async def open_review(self, goal: Goal, reviewer: str, model: str | None) -> str:
        """Open a fresh, read-only child session under that agent."""

    async def converse(self, goal: Goal, session: str, text: str) -> Ending:
        """Prompt a reviewer, and wait for the end of its turn."""

    async def generate(self, goal: Goal, prompt: str, model: str | None) -> str:
        """Call a model outside any session."""

    async def has_rival_goal(self, session: str, directory: str) -> bool:
        """Whether the host's built-in goal is active in the session."""

    async def require_permission(self, place: Place, action: str, resources: Sequence[str]) -> None: ...
