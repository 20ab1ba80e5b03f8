"""All that the dashboard needs from OpenCode itself, rather than from the store."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

from goaltui.guard.model.host_state import Ask, Work

if TYPE_CHECKING:
    from goaltui.opencode.service.records import Answer, FormField, PermissionDecision
    from goaltui.opencode.service.transcript import Cursor, Entry, HistoryPage


class Reach(StrEnum):
    CONNECTING = "connecting"
    CONNECTED = "connected"
    DOWN = "not running"
    UNUSABLE = "unusable"  # It may be running, but its file is damaged or it refuses the password.
    MISSING = "not installed"


@dataclass(frozen=True)
class Connection:
    reach: Reach
    detail: str = ""  # Why the service can't be reached.
    bridged: bool = True  # The bridge is installed.
    version: str = ""
    pid: int = 0  # Tells a restarted service from the one before.


class Link(Protocol):
    """A method that fails raises a `GoaltuiError`, whose message the dashboard shows."""

    def connections(self) -> AsyncIterator[Connection]:
        """Yield the connection as it is, and then after each change. It reconnects by itself."""

    async def start_service(self) -> None: ...

    async def install_bridge(self) -> None: ...

    async def load(self, directory: str) -> None:
        """Have OpenCode load a directory, so that a guard is there for its goals."""

    async def background(self, shell: Work) -> None:
        """Release the turn that waits for a foreground shell, which runs on."""

    async def end_shell(self, directory: str, shell: Work) -> None: ...

    async def children(self, session: str) -> Mapping[str, str]:
        """Map a session's subagents and reviewers to their titles."""

    async def history(self, session: str, cursor: Cursor) -> HistoryPage: ...

    def follow(self, session: str) -> AsyncGenerator[HistoryPage | Entry, None]:
        """Yield a session's newest page of history, and then each entry as it appears or changes."""

    async def terminal_command(self, session: str) -> Sequence[str]:
        """Give the command that opens OpenCode's own interface on a session."""

    async def questions(self, ask: Ask) -> Sequence[FormField]:
        """Fetch what a question asks, with the answers on offer."""

    async def answer(self, ask: Ask, answers: Mapping[str, Answer]) -> None:
        """Answer a question. `answers` goes by each field's `key`."""

    async def permit(self, ask: Ask, decision: PermissionDecision) -> None:
        """Answer a permission request. The model's turn goes on after a rejection too."""

    async def decline(self, ask: Ask) -> None:
        """Leave a question unanswered, and let the model go on."""
