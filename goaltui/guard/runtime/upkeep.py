"""Repairs the checkpoint store when it has lost something, and thins it out when it has grown too large."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from goaltui.guard.engine.events import BaseLost
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.operations import checkpoint_upkeep
from goaltui.guard.runtime.context import Context
from goaltui.guard.store.store import Store
from goaltui.guard.workspace.snapshots import Snapshots
from goaltui.text import counted, some_of

T = TypeVar("T")
_REGROWTH = 1.2  # A store that thinning could not fit in its limit is left alone until it has grown by this.


async def look_after(context: Context, goal: Goal, snapshots: Snapshots) -> bool:
    """Do what is due after a take. Return whether trees were dropped, which may include the one taken."""
    if context.checked_generations.get(goal.id) != snapshots.generation:
        await _repair(context, goal)
        context.checked_generations[goal.id] = snapshots.generation
    key = goal.workspace.repository
    limit = context.options(goal).checkpoint_bytes
    if snapshots.size <= max(limit, context.thinned_sizes.get(key, 0) * _REGROWTH):
        return False
    if dropped := await _with_own_store(context, checkpoint_upkeep.thin_out, goal, limit):
        context.log(
            Kind.NOTE, f"dropped {counted(dropped, 'middle checkpoint')}, for checkpointLimitMb", goal
        )
    size = context.thinned_sizes[key] = snapshots.objects.size()
    if size > limit:
        problem = f"the checkpoints that must stay take {size // 10**6} MB, more than checkpointLimitMb"
        context.log(Kind.PROBLEM, f"{problem}; `goaltui prune` removes old goals", goal)
    return True


async def _repair(context: Context, goal: Goal) -> None:
    if not goal.files.checkpoints:
        return
    losses = await _with_own_store(
        context, checkpoint_upkeep.repair, goal, context.options(goal).safety_copy_bytes
    )
    lost = [f"checkpoint {number}" for number in losses.checkpoints]
    if losses.has_lost_marks:
        lost.insert(0, "the safety copy and the record of your uncommitted work")
    if lost:
        context.log(
            Kind.PROBLEM, f"the checkpoint folder was damaged or deleted; lost: {some_of(lost)}", goal
        )
    if losses.has_lost_base:
        context.apply(goal.id, BaseLost())


async def _with_own_store(
    context: Context, work: Callable[[Store, Goal, int], T], goal: Goal, limit: int
) -> T:
    def run() -> T:
        with Store(context.store.folder) as store:
            return work(store, goal, limit)

    return await asyncio.to_thread(run)
