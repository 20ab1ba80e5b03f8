"""Which status can follow which."""

from enum import StrEnum

from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.wording import views


class RefusedError(GoaltuiError):
    """The goal is in no state for this, or the actor may not do it. Nothing has changed."""


class Move(StrEnum):
    START = "start"
    PAUSE = "pause"
    RESUME = "resume"
    BLOCK = "block"
    EXHAUST = "exhaust"
    STALL = "stall"
    RETRY = "retry"
    COMPLETE = "complete"
    REOPEN = "reopen"
    CLEAR = "clear"


_RESUMABLE = {Status.PAUSED, Status.BLOCKED, Status.BUDGET_LIMITED}
_UNFINISHED = {Status.ACTIVE, Status.STALLED, *_RESUMABLE}

TRANSITIONS: dict[Move, tuple[set[Status], Status]] = {
    Move.START: ({Status.QUEUED}, Status.ACTIVE),
    Move.PAUSE: ({Status.ACTIVE}, Status.PAUSED),
    Move.RESUME: (_RESUMABLE, Status.ACTIVE),
    Move.BLOCK: ({Status.ACTIVE, Status.PAUSED}, Status.BLOCKED),
    Move.EXHAUST: ({Status.ACTIVE, Status.QUEUED}, Status.BUDGET_LIMITED),
    Move.STALL: ({Status.ACTIVE}, Status.STALLED),
    Move.RETRY: ({Status.STALLED}, Status.ACTIVE),
    Move.COMPLETE: (_UNFINISHED, Status.COMPLETED),
    Move.REOPEN: ({Status.COMPLETED, Status.PAUSED, Status.BLOCKED, Status.STALLED}, Status.ACTIVE),
    Move.CLEAR: ({Status.QUEUED, *_UNFINISHED}, Status.CLEARED),
}

_NEXT_MOVE = {
    Status.ACTIVE: "It is already under way.",
    Status.PAUSED: "/goal resume continues it.",
    Status.BLOCKED: "A message to the model, or /goal resume, continues it.",
    Status.BUDGET_LIMITED: "/goal resume continues it, with an allowance such as {}.",
    Status.COMPLETED: "/goal set starts a new one.",
    Status.STALLED: "/goal retry [hint] opens a new phase.",
    Status.CLEARED: "/goal set starts a new one.",
    Status.QUEUED: "It starts when no goal in its project is active or paused.",
}


def next_move(goal: Goal) -> str:
    return _NEXT_MOVE[goal.status].format(views.allowance(goal, goal.changed))


def allows(goal: Goal, move: Move) -> bool:
    return goal.status in TRANSITIONS[move][0] and (not goal.replaced or move is Move.CLEAR)


def status_after(goal: Goal, move: Move) -> Status:
    if allows(goal, move):
        return TRANSITIONS[move][1]
    if goal.replaced:
        raise RefusedError(f"Can't {move} this goal: a later one has taken over its session.")
    raise RefusedError(f"Can't {move} a goal that is {goal.status}. {next_move(goal)}")
