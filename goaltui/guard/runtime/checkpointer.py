"""Takes a goal's fingerprints off the event loop, and records them as checkpoints."""

import asyncio

from goaltui.guard.engine.events import BrokeDown, FilesSeen
from goaltui.guard.engine.machines import files
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import CheckpointKind
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.upkeep import Upkeep
from goaltui.guard.workspace.snapshots import SnapshotError


def turn_name(goal: Goal) -> str:
    return f"end of turn {goal.turns + (0 if not goal.turn or goal.turn.free else 1)}"


class Checkpointer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._upkeep = Upkeep(context)
        self._pending: dict[str, asyncio.Task[None]] = {}

    async def take(self, goal: Goal, *, quick: bool = False) -> str:
        """Store and pin the present files. A quick take may trust a watcher, so it won't do for a claim."""
        snapshots = snapshots_of(self._context.store, goal)
        try:
            tree = await asyncio.to_thread(snapshots.take, quick=quick)
            if await self._upkeep.look_after(goal, snapshots):
                tree = await asyncio.to_thread(snapshots.take)
            if tree != goal.files.latest:
                await asyncio.to_thread(snapshots.keep, goal.id, tree)
        except SnapshotError as error:
            if goal.prepared:
                self._context.apply(goal.id, BrokeDown(f"no checkpoint can be taken: {error}"))
            raise
        return tree

    async def fingerprint(self, goal: Goal, *, quick: bool = False) -> str | None:
        """Return None if the files can't be read. An active goal's work stops then."""
        try:
            tree = await self.take(goal, quick=quick)
        except SnapshotError as error:
            if not goal.active:
                self._context.report(error, goal)
            return None
        return tree

    async def record(self, goal: Goal, reason: str, kind: CheckpointKind) -> None:
        # A label rests on the files at the end of a completed goal's last turn.
        quick = goal.active and kind in (CheckpointKind.TURN_END, CheckpointKind.AFTER_TURN)
        if tree := await self.fingerprint(goal, quick=quick):
            self._context.apply(goal.id, FilesSeen(tree, reason, kind))

    async def record_turn_end(self, goal: Goal) -> bool:
        """Record the files if the end of this turn depends on them, and tell whether it does."""
        if needed := files.needed_at_turn_end(goal):
            await self.settle(goal)
            await self.record(goal, turn_name(goal), CheckpointKind.TURN_END)
        return needed

    def record_soon(self, goal: Goal, reason: str) -> None:
        """Record the files while the model thinks. Its next tool call waits for this, in `settle`."""
        if goal.id not in self._pending:
            task = self._pending[goal.id] = self._context.spawn(
                self.record(goal, reason, CheckpointKind.AFTER_TURN), goal
            )
            task.add_done_callback(lambda _: self._pending.pop(goal.id))

    async def settle(self, goal: Goal) -> None:
        if task := self._pending.get(goal.id):
            await asyncio.wait([task])
