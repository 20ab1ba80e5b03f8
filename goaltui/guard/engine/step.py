"""One step of the engine: the goal as it changes, and all that the step decides."""

import copy
from dataclasses import dataclass, field

from goaltui.errors import GoaltuiError
from goaltui.guard.engine.actions import Action
from goaltui.guard.engine.effects import Effect, Notice, Notify, Steer
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, Checkpoint, Decision, Kind, Signals
from goaltui.guard.model.options import Options


class RefusedError(GoaltuiError):
    """The goal is in no state for this, or the actor may not do it. Nothing has changed."""


@dataclass
class Outcome:
    goal: Goal
    reply: str = ""  # For whoever caused the step.
    effects: list[Effect] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)


class Step(Outcome):
    """An outcome in the making. `goal` is replaced by each change, so read it anew after one."""

    def __init__(self, goal: Goal, now: float, options: Options, action: Action | None = None) -> None:
        super().__init__(goal)
        self.before = goal
        self.now = now
        self.options = options
        self.actor = action.actor if action else Actor.GUARD
        self.signals: Signals | None = None  # At the end of a turn, these go into the next log line.
        self._in_terminal = bool(action and action.in_terminal)

    def set(self, **fields: object) -> None:
        """Change the goal. A test holds each field to one module."""
        self.goal = copy.copy(self.goal)  # That is ten times quicker than `replace`, and each step does many.
        vars(self.goal).update(fields)

    def log(self, kind: Kind, reason: str) -> None:
        self.decisions.append(
            Decision(
                time=self.now,
                goal=self.goal.id,
                session=self.goal.session,
                kind=kind,
                reason=reason,
                actor=self.actor,
                signals=self.signals,
            )
        )
        self.signals = None

    def next_serial(self) -> int:
        self.set(serial=self.goal.serial + 1)
        return self.goal.serial

    def message_id(self) -> str:
        """A new id for a message. It is stored with the message, so that the host can ignore a repeat."""
        return f"msg_goal{self.goal.id}{self.next_serial():08d}"

    def notice(self, text: str) -> None:
        if self.goal.session:
            self.effects.append(Notice(self.message_id(), text))

    def steer(self, session: str, text: str) -> None:
        self.effects.append(Steer(self.message_id(), session, text))

    def notify(self, status: str, reason: str) -> None:
        if self.options.notify_command or self.options.notify_url:
            self.effects.append(Notify(status, reason))

    def alert(self, problem: str, notice: str) -> None:
        """Log a problem, and tell the user of it both in OpenCode and wherever they are."""
        self.log(Kind.PROBLEM, problem)
        self.notice(notice)
        self.notify("needs_you", problem)

    def command(self, name: str) -> str:
        """A command of ours, spelled for the place in which the user is typing."""
        if not self._in_terminal:
            return "/goal retry [hint]" if name == "retry" else f"/goal {name}"
        return "`goaltui start`" if name == "set" else f"`goaltui {name} {self.goal.id}`"

    def overdue(self, since: float, seconds: float) -> bool:
        """Whether a time-out has run out. One of 0 never does."""
        return bool(seconds) and self.now >= self.goal.after_awake(since, seconds)
