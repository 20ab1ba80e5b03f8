"""What the parts of a running guard share."""

import asyncio
import contextlib
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.engine.actions import Action, Block
from goaltui.guard.engine.events import Event, Probed, Recovered, SessionJoined
from goaltui.guard.engine.step import Outcome
from goaltui.guard.execution.processes import Execution
from goaltui.guard.execution.sandbox import probe
from goaltui.guard.model.containment import TURNED_OFF, Containment
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, Decision, Kind
from goaltui.guard.model.options import Options
from goaltui.guard.runtime.host import Host, Place
from goaltui.guard.runtime.quiet import QuietTimes
from goaltui.guard.runtime.sandboxes import in_worktree, sandbox_of
from goaltui.guard.store.database import StoreError

T = TypeVar("T")


class Context:
    def __init__(self, control: Control, host: Host) -> None:
        self.control = control
        self.store = control.store
        self.host = host
        self.changed = asyncio.Event()  # Something has changed that the scheduler should see.
        self.observers: list[Callable[[Goal], None]] = []  # Each is called with every goal that has changed.
        self._written = asyncio.Event()  # It fires each time that a goal has changed.
        self._tasks: set[asyncio.Task[Any]] = set()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.guarded: dict[str, Goal] = {}
        self._announced: dict[str, bool] | None = None
        self._revision = 0
        self._repaired = asyncio.Event()  # It fires each time that the store has been repaired.
        self.foreign: set[str] = set()  # The goals that other hosts' guards drove at the last look.
        self.recordings: dict[str, asyncio.Task[None]] = {}  # Checkpoints that are being taken, by goal.
        self.checked_generations: dict[str, bytes] = {}  # The object store's, at each goal's last check.
        self.thinned_sizes: dict[str, int] = {}  # Of each repository's object store, after its last thinning.

    def quiet_times(self, goal: Goal) -> QuietTimes:
        return QuietTimes(self.store.shell_folder(goal.id))

    def now(self) -> float:
        return self.control.clock()

    def options(self, goal: Goal) -> Options:
        return self.control.options(goal.origin_directory)

    def goal_at(self, place: Place) -> Goal | None:
        """The latest goal of the tree. A session that it hasn't met yet joins it."""
        goal = self.store.goals.current(place.root)
        if goal and goal.guarded and goal.prepared and place.session not in goal.budget.meters:
            return self.apply(goal.id, SessionJoined(place.session)).goal
        return goal

    def apply(self, goal_id: str, event: Action | Event) -> Outcome:
        outcome = self.control.apply(goal_id, event)
        self.follow_store()
        return outcome

    def block(self, goal_id: str, reason: str) -> Goal:
        return self.apply(goal_id, Block(reason, actor=Actor.GUARD)).goal

    def follow_store(self) -> None:
        """Catch up with all writes, so that the host knows what to guard before anything else happens."""
        changed, self._revision = self.store.goals.changed_after(self._revision)
        for goal in changed:
            for observe in self.observers:
                observe(goal)
            if goal.guarded and goal.session:
                self.guarded[goal.id] = goal
            else:
                self.guarded.pop(goal.id, None)
        if changed or self._announced is None:
            self._announce({goal.session: goal.active for goal in self.guarded.values()})
            self._written.set()
            self._written.clear()
            self.changed.set()

    def _announce(self, sessions: dict[str, bool]) -> None:
        if sessions != self._announced:
            self._announced = sessions
            self.host.guard(sessions)

    async def until(self, goal_id: str, condition: Callable[[Goal], bool]) -> Goal:
        """Wait until a goal meets a condition, whichever process changes it."""
        while not condition(goal := self.control.goal(goal_id)):
            await self._written.wait()
        return goal

    def own_goals(self) -> list[Goal]:
        """The guarded goals that this guard drives, as last read. This needs no store."""
        return [goal for goal in self.guarded.values() if goal.id not in self.foreign]

    async def once_store_works(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do something that must not be lost. If the store fails it, do it again after the repair."""
        while True:
            try:
                return await work()
            except StoreError:
                if not self.store.database.failure:
                    raise
                await self._repaired.wait()

    def store_repaired(self) -> None:
        self._revision = 0  # It may be another store.
        for event in (self._repaired, self._written):
            event.set()
            event.clear()

    async def execution(self, goal: Goal) -> Execution:
        """How the guard runs a goal's commands: where and as the model's shells run."""
        origin, options, sandbox = goal.origin, self.options(goal), None
        shell = await self.host.model_shell(
            goal.directory, goal.session or origin.session, origin.search_path
        )
        if (await self.containment(goal)).sandbox:
            sandbox = sandbox_of(
                goal, options, shell.environment, self.store.shell_folder(goal.id) / "sandbox"
            )
        execution = Execution(
            Path(goal.directory), shell.environment, options.check_timeout_sec, shell.program, sandbox
        )
        return await asyncio.to_thread(in_worktree, goal, execution) if goal.own_worktree else execution

    async def containment(self, goal: Goal) -> Containment:
        """What holds a goal's shells. A probe decides at its start, and if the option `sandbox` changes."""
        wanted = goal.rules.sandbox and self.options(goal).sandbox
        async with self.lock_for(f"{goal.id} probe"):
            found = self.control.goal(goal.id).containment
            if self.host.takes_launchers and (not found.known or wanted == (found == TURNED_OFF)):
                folder = self.store.shell_folder(goal.id)
                found = await asyncio.to_thread(probe, folder) if wanted else TURNED_OFF
                self.apply(goal.id, Probed(found))
        return found

    def own(self, goal: Goal, *, recovered: bool = True) -> None:
        """Take a goal over. The host in which its session runs is the one to drive it."""
        owner = self.store.goals.owner(goal.id)
        if owner != self.host.identity:
            with self.store.transaction():
                self.store.goals.set_owner(goal.id, self.host.identity)
                if owner and recovered:
                    self.control.apply(goal.id, Recovered(new_host=True))
            self.changed.set()

    def lock_for(self, goal_id: str) -> asyncio.Lock:
        """The lock that keeps one goal's events in order across awaits."""
        return self._locks.setdefault(goal_id, asyncio.Lock())

    def spawn(self, work: Coroutine[Any, Any, T], goal: Goal | None = None) -> asyncio.Task[T]:
        """Run something in the background. If it fails, the log says so."""
        task = asyncio.create_task(work)
        self._tasks.add(task)

        def finished(_: object) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self.report(error, goal)

        task.add_done_callback(finished)
        return task

    def report(self, error: BaseException, goal: Goal | None = None) -> None:
        if isinstance(error, GoaltuiError):
            self.log(Kind.PROBLEM, str(error), goal)
        else:
            trace = "".join(traceback.format_exception(error, limit=-3))
            self.log(Kind.PROBLEM, f"a fault in goaltui: {trace}", goal)

    def log(self, kind: Kind, reason: str, goal: Goal | None = None) -> None:
        line = Decision(
            time=self.now(),
            goal=goal.id if goal else "",
            session=goal.session if goal else "",
            kind=kind,
            reason=reason,
        )
        with contextlib.suppress(GoaltuiError):  # The store itself may be the problem.
            self.store.log.append(line)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
