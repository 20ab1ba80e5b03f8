"""Marks the moments at which a goal starts and stops working, and minds the user's work in between."""

import asyncio
from dataclasses import dataclass, field, replace

from goaltui.guard.engine.effects import Notify
from goaltui.guard.engine.events import FilesSeen
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import CheckpointKind, Kind
from goaltui.guard.model.marks import Mark, Period
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.operations.restoring import record_mark
from goaltui.guard.proof.gates.protected import census
from goaltui.guard.runtime import checkpointer
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.notifier import notify
from goaltui.guard.workspace import users_work
from goaltui.guard.workspace.snapshots import SnapshotError
from goaltui.text import some_of

_END_ATTEMPTS = 17  # With pauses that double, they span most of a day.
_ADVICE = (
    "That work is not yours. Unless the objective asks for this, put it back as it was, and leave it out of "
    "your commits. The user and the reviewers are told what remains so."
)


@dataclass
class _Working:
    """What this guard remembers of a goal that is at work."""

    start: Mark
    checkpoints_seen: int
    told: set[tuple[str, str]] = field(default_factory=set)


class Periods:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._working: dict[str, _Working] = {}
        context.observers.append(self._end_if_stopped)

    async def begin(self, goal: Goal) -> None:
        """Make sure that a prepared goal's period of work has its mark. Call it under the goal's lock."""
        store = self._context.store
        if store.marks.period(goal.id) is Period.WORKING:
            if goal.id not in self._working and goal.at_work:
                self._working[goal.id] = _Working(store.marks.of(goal.id)[-1], goal.files.checkpoints)
        elif goal.active:
            await checkpointer.settle(self._context, goal)
            mark = await self._mark(goal, Period.WORKING, "changed while it was stopped", CheckpointKind.IDLE)
            self._working[goal.id] = _Working(mark, goal.files.checkpoints)
            self._end_if_stopped(self._context.control.goal(goal.id))

    def unsaved(self, goal: Goal) -> tuple[str, ...]:
        """Return the user's files that were too large for the safety copy."""
        working = self._working.get(goal.id)
        return tuple(working.start.safety_copy.unsaved) if working and working.start.safety_copy else ()

    async def news_of_users_work(self, goal: Goal, command: str) -> str:
        """Return what the model has yet to be told that it did to the user's uncommitted work."""
        working = self._working.get(goal.id)
        if not working or not working.start.git or not working.start.git.uncommitted:
            return ""
        if "git" not in command and working.checkpoints_seen == goal.files.checkpoints:
            return ""
        working.checkpoints_seen = goal.files.checkpoints
        history = history_of(self._context.store, goal)
        try:
            fates = await asyncio.to_thread(users_work.disturbed, history, quick=True)
        except SnapshotError:  # The next checkpoint fails too, and says so.
            return ""
        news, working.told = sorted(fates.items() - working.told), set(fates.items())
        if not news:
            return ""
        what = some_of(f"{fate} {path}" for path, fate in news)
        self._context.log(Kind.NUDGE, f"the model has disturbed the user's uncommitted work: {what}", goal)
        return f"[goal] The user had uncommitted work here, and you have {what}. {_ADVICE}"

    def _end_if_stopped(self, goal: Goal) -> None:
        if not goal.at_work and goal.id in self._working:
            del self._working[goal.id]
            self._context.spawn(self._end_when_possible(goal), goal)

    async def _end_when_possible(self, goal: Goal) -> None:
        """Keep trying to mark the goal's stop. Until then, its last changes may be in no checkpoint."""
        context = self._context
        for attempt in range(_END_ATTEMPTS):
            try:
                await context.once_store_works(lambda: self._end(goal.id))
                return
            except SnapshotError as error:
                if attempt == 1:
                    problem = f"the goal's last changes can't be recorded yet: {error}"
                    context.log(Kind.PROBLEM, problem, goal)
                    context.spawn(notify(goal, Notify("needs_you", problem), context.options(goal)), goal)
                await asyncio.sleep(2**attempt)

    async def _end(self, goal_id: str) -> None:
        context = self._context
        async with context.lock_for(goal_id):
            await checkpointer.settle(context, context.control.goal(goal_id))
            goal = context.control.goal(goal_id)
            if not goal.at_work and context.store.marks.period(goal_id) is Period.WORKING:
                await self._mark(goal, Period.IDLE, "when it stopped", CheckpointKind.AFTER_TURN)

    async def _mark(self, goal: Goal, begins: Period, reason: str, kind: CheckpointKind) -> Mark:
        context = self._context
        history = history_of(context.store, goal)
        limit = context.options(goal).safety_copy_bytes if begins is Period.WORKING else None

        def observe() -> Mark:
            mark = history.observe(begins, safety_limit=limit)
            history.snapshots.keep(goal.id, *mark.trees)
            return replace(mark, protected=census(history.snapshots, goal.rules.protect))

        before = context.store.marks.period(goal.id)
        mark = await asyncio.to_thread(observe)
        # A goal's first mark belongs to checkpoint 0, even if that was inherited from an earlier goal.
        seen = FilesSeen(mark.tree, reason, kind) if before or goal.files.checkpoints > 1 else None
        with context.store.transaction():
            if context.store.marks.period(goal.id) is before:  # Else a restore has begun meanwhile.
                record_mark(context.control, goal, mark, seen)
        context.follow_store()
        return mark
