"""Lets git discard changes to files only once a checkpoint holds them."""

import asyncio
from dataclasses import asdict, replace

from goaltui.guard.engine.events import FilesSeen
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import CheckpointKind
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.runtime import checkpointer
from goaltui.guard.runtime.context import Context
from goaltui.guard.safety.policy import Verdict
from goaltui.guard.workspace import users_work
from goaltui.guard.workspace.snapshots import SnapshotError
from goaltui.text import one_line


async def decide(context: Context, goal: Goal, command: str, verdict: Verdict) -> Verdict:
    """Return the last word on a command, after the checkpoint that it needs.

    The policy denies every wholesale discard. One that drops only the goal's own, recorded work may run.
    """
    wholesale = verdict.wholesale
    if not (wholesale or verdict.discards_files):
        return verdict
    try:
        tree = await checkpointer.take(context, goal)
        context.apply(goal.id, FilesSeen(tree, f"before {one_line(command, 80)}", CheckpointKind.IN_TURN))
        if not wholesale:
            return verdict
        history = history_of(context.store, goal)
        loss = await asyncio.to_thread(users_work.loss_by_discard, history, **asdict(wholesale))
    except SnapshotError as error:
        return Verdict("it discards changes, and no checkpoint of them could be written", str(error))
    return replace(verdict, reason=f"{verdict.reason}: {loss}") if loss else Verdict()
