"""Keeps an eye on one goal's files. Git is slow in a large project, so each look is followed by a rest."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from goaltui.dashboard.state.board import Board
from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Goal
from goaltui.guard.store.store import Store

if TYPE_CHECKING:
    from goaltui.guard.workspace.snapshots import Change

SETTLE_SECONDS = 0.15  # A cursor that only passes over a goal starts no git.
REST_SECONDS = 1
RESTS_A_LOOK = 10  # While the goal works, the rest is that many times as long as the look.
QUIET_SECONDS, QUIET_RESTS_A_LOOK = 30, 500  # These apply while the goal is idle.


@dataclass(frozen=True)
class GoalFiles:
    changes: Sequence["Change"] = ()
    since_finish: Sequence[str] = ()
    unknown: str = ""  # Why the files can't be read.


async def watch_files(board: Board, goal_id: str) -> AsyncIterator[GoalFiles]:
    await asyncio.sleep(SETTLE_SECONDS)
    seen, due = None, 0.0
    while goal := board.goals.get(goal_id):
        began, rest = time.monotonic(), 0.0
        state = goal.steps, goal.files, goal.watched, board.now if goal.work else 0
        if goal.files.checkpoints and (state != seen or began > due):
            yield await board.read_slowly(partial(_look, goal))
            took = time.monotonic() - began
            seen, rest = state, took * RESTS_A_LOOK
            due = began + max(QUIET_SECONDS, took * QUIET_RESTS_A_LOOK)
        await asyncio.sleep(max(REST_SECONDS, rest))


def _look(goal: Goal, store: Store) -> GoalFiles:
    from goaltui.guard.operations import changed_files, checkpoint_history  # They are slow to import.

    history = checkpoint_history.history_of(store, goal)
    try:
        return GoalFiles(changed_files.so_far(history), changed_files.since_it_finished(history, goal))
    except GoaltuiError as error:
        return GoalFiles(unknown=str(error))
