"""What the dashboard knows: the goals in order of attention, and whether that knowledge can be trusted."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from textual.content import Content

from goaltui.config import Config, configured_control
from goaltui.dashboard.state.link import Connection, Link, Reach
from goaltui.dashboard.state.records import Tail, tails
from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.proof import Label
from goaltui.guard.shell.dialect import dialect_of
from goaltui.guard.store.hosts import GuardRecord
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.setup.liveness import live_guards
from goaltui.text import duration

if TYPE_CHECKING:
    from goaltui.guard.control import Control

T = TypeVar("T")
Caption = Callable[[int], list[Content]]  # Draws further rows of the status bar for a width.
RECENT_SECONDS = 24 * 3600
QUIET_STEP_SECONDS = 30


def roughly(seconds: float) -> str:
    """Spells a duration in whole minutes after the first, so that a quiet screen has nothing to redraw."""
    return duration(seconds if seconds < 60 else seconds // 60 * 60)


class Standing(IntEnum):
    """The groups of the goal list, the most urgent first."""

    NEEDS_YOU = 0
    UNVERIFIED = 1
    REVIEWED = 2
    VERIFIED = 3
    RUNNING = 4
    PAUSED = 5
    QUEUED = 6
    HISTORY = 7


_BY_STATUS = {Status.ACTIVE: Standing.RUNNING, Status.PAUSED: Standing.PAUSED, Status.QUEUED: Standing.QUEUED}


def standing(goal: Goal) -> Standing:
    if views.needs_user(goal):
        return Standing.NEEDS_YOU
    if goal.status is Status.COMPLETED:
        return Standing[(goal.label or Label.UNVERIFIED).name]
    return _BY_STATUS.get(goal.status, Standing.HISTORY)


def _sort_key(goal: Goal, now: float) -> tuple[Standing, str, float]:
    found = standing(goal)
    if found is Standing.QUEUED:
        return found, goal.workspace.root, goal.place
    if found in (Standing.NEEDS_YOU, Standing.RUNNING, Standing.PAUSED):
        return found, "", goal.created
    return found if now - goal.changed < RECENT_SECONDS else Standing.HISTORY, "", -goal.changed


class Alarm(NamedTuple):
    """Says why the screen may be out of date."""

    headline: str
    advice: str


_UNREACHABLE = {
    Reach.MISSING: Alarm("OPENCODE NOT FOUND", "put opencode on PATH"),
    Reach.DOWN: Alarm("OPENCODE IS DOWN", "S starts it"),
    Reach.UNUSABLE: Alarm("OPENCODE UNREACHABLE", "? says why"),
}


class _Reading(NamedTuple):
    """One pass over the store and the shells' output files."""

    goals: dict[str, Goal]
    newest_decision: int
    live_guards: list[GuardRecord]
    last_beat: float
    notices: list[str]
    tails: dict[str, Tail]
    caption: Caption


class Board:
    """Holds what the screens show.

    One worker thread has the store, so actions keep their order and a locked store holds up no keystroke.
    """

    def __init__(self, store: Store, link: Link, clock: Callable[[], float] = time.time) -> None:
        self.store, self.link, self.clock = store, link, clock
        self.connection = Connection(Reach.CONNECTING)
        self.goals: dict[str, Goal] = {}
        self.ranked: list[tuple[Standing, Goal]] = []
        self.live_guards: list[GuardRecord] = []
        self.notices: list[str] = []
        self.tails: dict[str, Tail] = {}  # The end of each running shell's output, by the shell's id.
        self.alarm: Alarm | None = None
        self.now = clock()
        self.version = 0  # Rises whenever there may be something new to show.
        self.on_change: Callable[[], None] = lambda: None
        self.read_caption: Callable[[Store], Caption] = lambda store: lambda width: []
        self.caption: Caption = lambda width: []
        self._config = Config(store)
        self._thread = ThreadPoolExecutor(1, "store")
        self._stored: dict[str, Goal] = {}  # Belongs to the worker thread, as does the revision.
        self._revision = -1
        self._newest_decision, self._last_beat = 0, 0.0
        self._shown: object = None

    @cached_property
    def _control(self) -> "Control":
        return configured_control(self.store, self.clock)

    async def read(self, query: Callable[[Store], T]) -> T:
        """Runs a quick query on the store's thread."""
        return await asyncio.wrap_future(self._thread.submit(query, self.store))

    async def read_slowly(self, query: Callable[[Store], T]) -> T:
        """Runs a long query, or git, on a thread and a connection of its own."""

        def run() -> T:
            with Store(self.store.folder) as store:
                return query(store)

        return await asyncio.to_thread(run)

    async def act(self, change: Callable[["Control"], T]) -> T:
        """Changes goals on the store's thread, and shows the result."""
        result = await self.read(lambda store: change(self._control))
        await self.refresh()
        return result

    async def act_slowly(self, change: Callable[["Control"], T]) -> T:
        """Runs an operation that needs git as `read_slowly` does, and shows the result."""
        result = await self.read_slowly(lambda store: change(configured_control(store, self.clock)))
        await self.refresh()
        return result

    async def refresh(self) -> None:
        self._take(await self.read(self._read_all))

    def load(self) -> None:
        """Fills the board before there is a screen to hold up."""
        self._take(self._read_all(self.store))

    def close(self) -> None:
        self._thread.shutdown()

    def _read_all(self, store: Store) -> _Reading | GoaltuiError:
        if store.database.is_misplaced():
            return GoaltuiError(f"{store.database.path} has been replaced. Open the dashboard again.")
        try:
            changed, self._revision = store.goals.changed_after(self._revision)
            self._stored |= {goal.id: goal for goal in changed}
            ids = store.goals.ids()
            goals = self._stored = {key: goal for key, goal in self._stored.items() if key in ids}
            guards = live_guards(store, self.clock())
            shells = sorted({each.shell for each in guards if each.shell and not dialect_of(each.shell)})
            unchecked = [f"Shell commands are not checked: {shell} can't be read." for shell in shells]
            return _Reading(
                dict(goals),
                store.log.newest(),
                guards,
                max((guard.beat for guard in store.hosts.guards()), default=0),
                [*self._config.problems(), *unchecked],
                tails([work for goal in goals.values() for work in goal.work], self.tails),
                self.read_caption(store),
            )
        except GoaltuiError as error:
            return error

    def _take(self, reading: _Reading | GoaltuiError) -> None:
        """Takes a reading in. If the store couldn't be read, what is known stays, under an alarm."""
        self.now = self.clock()
        if isinstance(reading, GoaltuiError):
            self.alarm = Alarm("STORE UNREADABLE", str(reading))
        else:
            self.goals, self.tails, self.caption = reading.goals, reading.tails, reading.caption
            self.live_guards, self.notices = reading.live_guards, reading.notices
            self._newest_decision, self._last_beat = reading.newest_decision, reading.last_beat
            self.alarm = self._find_alarm()
        # A guard's beat alone changes none of this, so it costs no redraw.
        guards = [(guard.host, guard.service) for guard in self.live_guards]
        moment = self.now // (1 if self.busy else QUIET_STEP_SECONDS)
        state = self.goals, self._newest_decision, guards, self.connection, self.alarm, self.notices, moment
        if state != self._shown:
            self._shown = state
            order = sorted((_sort_key(goal, self.now), goal.id) for goal in self.goals.values())
            self.ranked = [(key[0], self.goals[goal_id]) for key, goal_id in order]
            self.version += 1
            self.on_change()

    @property
    def needing(self) -> list[Goal]:
        return [goal for found, goal in self.ranked if found is Standing.NEEDS_YOU]

    @property
    def busy(self) -> bool:
        """Whether any work is in flight, whose age is shown to the second."""
        return any(goal.work for goal in self.goals.values())

    @property
    def standalone(self) -> bool:
        """Whether a guard runs in an OpenCode that has no service."""
        return any(not guard.service for guard in self.live_guards)

    def _find_alarm(self) -> Alarm | None:
        """Finds what makes the goals out of date. With no goals, the empty list gives the advice."""
        connection = self.connection
        if not self.goals:
            return None
        if connection.reach in _UNREACHABLE and not self.standalone:
            headline, advice = _UNREACHABLE[connection.reach]
        elif not self.live_guards and any(goal.active for goal in self.goals.values()):
            headline = "GUARD SILENT" if self._last_beat else "NO GUARD"
            advice = "goaltui doctor says why" if connection.bridged else "I installs the bridge"
        else:
            return None
        heard = self._last_beat or max(
            max(goal.changed, goal.loop.last_turn_end) for goal in self.goals.values()
        )
        return Alarm(headline, f"data {roughly(self.now - heard)} old · {advice}")
