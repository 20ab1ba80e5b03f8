"""What a user or the model can ask of a goal, by command, tool call or keystroke."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from goaltui.guard.model.amendment import Amendment
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.goal import Goal, TaskStatus
from goaltui.guard.model.journal import Actor
from goaltui.guard.model.placement import CatchUp, Waiting, Worktree


@dataclass(frozen=True, kw_only=True)
class Action:
    actor: Actor = Actor.USER
    in_terminal: bool = False  # It came from the command line, so replies name commands as they are there.


@dataclass(frozen=True)
class Start(Action):
    """Start a goal that `opening.draft` has just made."""

    earlier: Goal | None  # The session's latest goal.
    worktree: Worktree | None = None


@dataclass(frozen=True)
class Enqueue(Action):
    """Put a goal that `opening.draft` has just made in the queue."""

    ahead: tuple[Goal, ...]
    waiting: Waiting | None = None


@dataclass(frozen=True)
class Pause(Action):
    pass


@dataclass(frozen=True)
class Resume(Action):
    allowance: Caps = field(default_factory=Caps)
    unbounded: bool = False


@dataclass(frozen=True)
class Retry(Action):
    hint: str = ""
    fresh: bool = False
    catch_up: CatchUp | None = None  # It sends a worktree's goal back, because its merge failed.


@dataclass(frozen=True)
class Amend(Action):
    """Change the goal's terms. `operations.amending` looks up the last two fields."""

    amendment: Amendment
    project_checks: tuple[str, ...] = ()  # They take over if the user's last check is removed.
    protected: Mapping[str, str] = field(default_factory=dict)  # `Files.protected`, for the new patterns.


@dataclass(frozen=True)
class Block(Action):
    reason: str


@dataclass(frozen=True)
class Clear(Action):
    request: str = ""  # The model's quote of the user asking for it.


@dataclass(frozen=True)
class Complete(Action):
    evidence: str
    force: bool = False
    exceptions: str = ""


@dataclass(frozen=True)
class AddTask(Action):
    title: str


@dataclass(frozen=True)
class UpdateTask(Action):
    ref: str  # Its number, counted from 1, or its id.
    status: TaskStatus


@dataclass(frozen=True)
class SetNextStep(Action):
    text: str


@dataclass(frozen=True)
class Wait(Action):
    minutes: float


@dataclass(frozen=True)
class Say(Action):
    """Send the model a message from outside OpenCode."""

    text: str


@dataclass(frozen=True)
class Recheck(Action):
    """Have the guard run the goal's checks, without claiming anything."""


@dataclass(frozen=True)
class Reorder(Action):
    place: float
