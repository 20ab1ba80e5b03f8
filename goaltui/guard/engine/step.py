"""One step of the engine: a copy of the goal, and all that the step decides."""

import copy
from dataclasses import dataclass, field, replace

from goaltui.guard.engine.effects import Effect, Interrupt, Notice, Notify, Steer
from goaltui.guard.engine.states import Move, status_after
from goaltui.guard.model.goal import Activity, Goal, Halt, Status
from goaltui.guard.model.journal import Actor, Checkpoint, Decision, Kind, Signals
from goaltui.guard.model.options import Options
from goaltui.guard.wording.masking import mask
from goaltui.guard.wording.views import status_word
from goaltui.text import clip

REASON_CHARS = 2000
_WORTH_A_NOTIFICATION = (Status.BLOCKED, Status.BUDGET_LIMITED, Status.COMPLETED, Status.STALLED)


@dataclass
class Outcome:
    goal: Goal
    reply: str = ""  # For whoever caused the step.
    effects: list[Effect] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)


class Step(Outcome):
    """An outcome in the making."""

    def __init__(self, goal: Goal, now: float, options: Options, actor: Actor = Actor.GUARD) -> None:
        super().__init__(copy.copy(goal))
        self.now = now
        self.options = options
        self.actor = actor
        self.signals: Signals | None = None  # Set at a boundary, and spent on its one log line.

    def log(self, kind: Kind, reason: str) -> None:
        self.decisions.append(
            Decision(
                time=self.now,
                goal=self.goal.id,
                session=self.goal.session,
                kind=kind,
                reason=clip(mask(reason), REASON_CHARS),
                actor=self.actor,
                signals=self.signals,
            )
        )
        self.signals = None

    def next_serial(self) -> int:
        self.goal.serial += 1
        return self.goal.serial

    def message_id(self) -> str:
        """Fixed once stored, so that the host takes a repeated delivery for what it is."""
        return f"msg_goal{self.goal.id}{self.next_serial():08d}"

    def notice(self, text: str) -> None:
        if self.goal.session:
            self.effects.append(Notice(self.message_id(), text))

    def steer(self, session: str, text: str) -> None:
        self.effects.append(Steer(self.message_id(), session, text))

    def notify(self, status: str, reason: str) -> None:
        if self.options.notifies:
            self.effects.append(Notify(status, reason))

    def tell_next_wake(self, note: str) -> None:
        if note not in self.goal.notes:
            self.goal.notes = (*self.goal.notes[-9:], note)

    def enter(self, activity: Activity, doing: str, look_in: float, until: float | None = None) -> None:
        """Every activity comes with a time to look again. That is what rules out a silent stall."""
        goal = self.goal
        if goal.activity is not activity:
            goal.since = self.now
        goal.activity, goal.doing, goal.until = activity, doing, until
        goal.look_at = self.now + look_in if until is None else min(until, self.now + look_in)

    def work_on(self) -> None:
        self.enter(Activity.WORKING, "working", self.options.liveness_check_ms / 1000)

    def decide_soon(self) -> None:
        """Leave the next move to a fresh look at the host, or to the end of the running turn."""
        if self.goal.turn:
            self.work_on()
        else:
            self.enter(Activity.DECIDING, "about to continue", 0)

    def overdue(self, since: float, seconds: float) -> bool:
        """Whether a time-out has run out. One of 0 never does."""
        return bool(seconds) and self.now >= self.goal.after_awake(since, seconds)

    def halt(self, session: str, why: Halt) -> None:
        """End the turn of one session in the tree."""
        goal = self.goal
        if session == goal.session and goal.turn:
            goal.turn = replace(goal.turn, halt=why, steps_left=None if goal.active else 0)
        self.effects.append(Interrupt((session,)))

    def halt_tree(self) -> None:
        """Interrupting a session leaves its background subagents and its reviewers running."""
        goal = self.goal
        if goal.turn:
            self.halt(goal.session, Halt.STOPPED)
        if others := tuple(session for session in goal.meters if session != goal.session):
            self.effects.append(Interrupt(others))

    def activate(self, move: Move, reason: str) -> None:
        goal = self.goal
        self._move(move, reason)
        goal.sealed = goal.escaped = False
        goal.label, goal.stall_report = None, ""
        goal.stalls = goal.failures = 0
        goal.fault = goal.retry_at = None
        goal.urgent, goal.naps = True, ()
        if goal.started is None:
            goal.started = self.now
        if goal.turn:
            goal.turn = replace(goal.turn, steps_left=None)
        else:
            goal.settled = self.now
        self.decide_soon()

    def stop(self, move: Move, reason: str, *, closing_steps: int | None = 0) -> None:
        """`closing_steps` is how often a running turn may still call the model; None lets it finish."""
        goal = self.goal
        was_guarded = goal.guarded
        self._move(move, reason)
        goal.sealed = was_guarded and bool(goal.session)
        goal.escaped = goal.user_spoke = False
        goal.waived = ()
        goal.activity, goal.doing, goal.since, goal.until = Activity.STOPPED, "", self.now, None
        goal.claim = goal.wait_until = goal.retry_at = None
        goal.wake_id = goal.wake_text = ""
        if goal.turn:
            goal.turn = replace(goal.turn, steps_left=closing_steps)
        if self.actor is not Actor.USER:
            self.notice(f"Goal {status_word(goal)}: {reason}")
            if goal.status in _WORTH_A_NOTIFICATION:
                self.notify(goal.status, f"{goal.label}: {reason}" if goal.label else reason)

    def let_go(self) -> None:
        """Stop following the session of a goal that has stopped."""
        goal = self.goal
        goal.sealed, goal.turn, goal.asks, goal.work = False, None, (), ()

    def _move(self, move: Move, reason: str) -> None:
        goal = self.goal
        goal.status, goal.reason, goal.changed = status_after(goal, move), reason, self.now
        self.log(Kind(goal.status), f"{goal.label}: {reason}" if move is Move.COMPLETE else reason)
