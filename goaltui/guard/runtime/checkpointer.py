"""Takes a goal's fingerprints off the event loop, and records them as checkpoints."""

import asyncio

from goaltui.guard.engine.events import BrokeDown, FilesSeen
from goaltui.guard.engine.machines import files
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import CheckpointKind
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.runtime import upkeep
from goaltui.guard.runtime.context import Context
from goaltui.guard.workspace.snapshots import SnapshotError


def turn_name(goal: Goal) -> str:
    return f"end of turn {goal.turns + (0 if not goal.turn or goal.turn.free else 1)}"


async def take(context: Context, goal: Goal, *, quick: bool = False) -> str:
    """Store and pin the present files. A quick take may trust a watcher, so it won't do for a claim."""
    snapshots = snapshots_of(context.store, goal)
    try:
        tree = await asyncio.to_thread(snapshots.take, quick=quick)
        if await upkeep.look_after(context, goal, snapshots):
            tree = await asyncio.to_thread(snapshots.take)
        if tree != goal.files.latest:
            await asyncio.to_thread(snapshots.keep, goal.id, tree)
    except SnapshotError as error:
        if goal.prepared:
            context.apply(goal.id, BrokeDown(f"no checkpoint can be taken: {error}"))
        raise
    return tree


async def fingerprint(context: Context, goal: Goal, *, quick: bool = False) -> str | None:
    """Take the files, or return None if they can't be read. An active goal's work stops then."""
    try:
        return await take(context, goal, quick=quick)
    except SnapshotError as error:
        if not goal.active:
            context.report(error, goal)
        return None


async def record(context: Context, goal: Goal, reason: str, kind: CheckpointKind) -> None:
    # A label rests on the files at the end of a completed goal's last turn.
    quick = goal.active and kind in (CheckpointKind.TURN_END, CheckpointKind.AFTER_TURN)
    if tree := await fingerprint(context, goal, quick=quick):
        context.apply(goal.id, FilesSeen(tree, reason, kind))


async def record_turn_end(context: Context, goal: Goal) -> bool:
    """Record the files if the end of this turn depends on them, and tell whether it does."""
    if needed := files.needed_at_turn_end(goal):
        await settle(context, goal)
        await record(context, goal, turn_name(goal), CheckpointKind.TURN_END)
    return needed


def record_soon(context: Context, goal: Goal, reason: str) -> None:
    """Record the files while the model thinks. Its next tool call waits for this, in `settle`."""
    if goal.id not in context.recordings:
        task = context.spawn(record(context, goal, reason, CheckpointKind.AFTER_TURN), goal)
        context.recordings[goal.id] = task
        task.add_done_callback(lambda _: context.recordings.pop(goal.id))


async def settle(context: Context, goal: Goal) -> None:
    if task := context.recordings.get(goal.id):
        await asyncio.wait([task])
