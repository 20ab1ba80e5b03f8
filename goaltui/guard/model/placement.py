"""When and where a goal may work: what it waits for in the queue, and its own worktree."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Waiting:
    """Why a queued goal has not started."""

    reason: str
    needs_user: bool = False


class Stage(StrEnum):
    PLANNED = "planned"
    MADE = "made"  # It has its files, and is yet to be set up.
    BEHIND = "behind"  # The goal was sent back, and the files have yet to catch up with the project's.
    READY = "ready"
    MERGED = "merged"  # The goal is back in the project's own folder.


@dataclass(frozen=True, kw_only=True)
class CatchUp:
    """How a worktree is brought up to date with the project."""

    commit: str  # The project's last commit.
    base: str  # The project's files.
    old: str  # The worktree's files.
    new: str  # The two merged, with markers where they conflict.


@dataclass(frozen=True, kw_only=True)
class Worktree:
    branch: str
    folder: str
    origin: str  # The session's folder in the project.
    why: str = ""  # Why the goal got it without asking.
    without: tuple[str, ...] = ()  # Goals whose unfinished changes it starts without.
    stage: Stage = Stage.PLANNED
    base: str = ""  # The files that its unmerged changes start from.
    catch_up: CatchUp | None = None
