"""Which status of a goal can follow which."""

from enum import StrEnum

from goaltui.guard.model.goal import Goal, Status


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
    Move.RETRY: ({Status.STALLED, Status.COMPLETED}, Status.ACTIVE),
    Move.COMPLETE: (_UNFINISHED, Status.COMPLETED),
    Move.REOPEN: ({Status.COMPLETED, Status.PAUSED, Status.BLOCKED, Status.STALLED}, Status.ACTIVE),
    Move.CLEAR: ({Status.QUEUED, *_UNFINISHED}, Status.CLEARED),
}


def allows(goal: Goal, move: Move) -> bool:
    return goal.status in TRANSITIONS[move][0] and (not goal.replaced or move is Move.CLEAR)
