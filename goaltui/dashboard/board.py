"""What the dashboard knows: the goals in order of attention, and whether that knowledge can be trusted."""

import asyncio
import time
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from textual.content import Content

from goaltui.dashboard.drawing.ink import roughly
from goaltui.dashboard.link import Connection, Link, Reach
from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.options import Options
from goaltui.guard.model.proof import Label
from goaltui.guard.shell.dialect import is_sh_like
from goaltui.guard.store.hosts import GuardRecord
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.setup.liveness import live_guards

if TYPE_CHECKING:
    from goaltui.guard.control import Control

T = TypeVar("T")
RECENT_SECONDS = 24 * 3600
QUIET_STEP_SECONDS = 30


class Standing(IntEnum):
    """In order of attention."""

    NEEDS_YOU = 0
    UNVERIFIED = 1
    REVIEWED = 2
    VERIFIED = 3
    RUNNING = 4
    PAUSED = 5
    QUEUED = 6
    HISTORY = 7


_BY_STATUS = {Status.ACTIVE: Standing.RUNNING, Status.PAUSED: Standing.PAUSED, Status.QUEUED: Standing.QUEUED}
_BY_LABEL = {
    Label.UNVERIFIED: Standing.UNVERIFIED,
    Label.REVIEWED: Standing.REVIEWED,
    Label.VERIFIED: Standing.VERIFIED,
}


def standing(goal: Goal) -> Standing:
    if views.needs_user(goal):
        return Standing.NEEDS_YOU
    if goal.status is Status.COMPLETED:
        return _BY_LABEL[goal.label or Label.UNVERIFIED]
    return _BY_STATUS.get(goal.status, Standing.HISTORY)


def _place(goal: Goal, now: float) -> tuple[Standing, str, float]:
    found = standing(goal)
    if found is Standing.QUEUED:
        return found, goal.project, goal.place
    if found in (Standing.NEEDS_YOU, Standing.RUNNING, Standing.PAUSED):
        return found, "", goal.created
    return found if now - goal.changed < RECENT_SECONDS else Standing.HISTORY, "", -goal.changed


class Alarm(NamedTuple):
    """Why what is on screen may no longer be so."""

    headline: str
    advice: str


_UNREACHABLE = {
    Reach.MISSING: Alarm("OPENCODE NOT FOUND", "put opencode on PATH"),
    Reach.DOWN: Alarm("OPENCODE IS DOWN", "S starts it"),
    Reach.UNUSABLE: Alarm("OPENCODE UNREACHABLE", "? says why"),
}


class Board:
    """Uses `store` on its own thread only. `problems` lists the options that are being ignored."""

    def __init__(
        self,
        store: Store,
        link: Link,
        options: Callable[[str], Options] = lambda directory: Options(),
        problems: Callable[[], Sequence[str]] = tuple,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.store, self.link, self.clock = store, link, clock
        self.connection = Connection(Reach.CONNECTING)
        self.goals: dict[str, Goal] = {}
        self.ranked: list[tuple[Standing, Goal]] = []
        self.live_guards: list[GuardRecord] = []
        self.alarm: Alarm | None = None
        self.notices: list[str] = []
        self.now = clock()
        self.version = 0  # Rises whenever there may be something new to show.
        self.on_change: Callable[[], None] = lambda: None
        self.caption: Callable[[int], list[Content]] = lambda width: []  # Further rows for the status bar.
        self._options, self._problems = options, problems
        self._revision, self._logged = -1, 0
        self._shown: object = None
        self._heard = 0.0  # The last beat of any guard.

    @cached_property
    def control(self) -> "Control":
        from goaltui.guard.control import Control  # The first frame needs no engine.

        return Control(self.store, self._options, self.clock, self._problems)

    def refresh(self) -> None:
        """Catch up with the store. If it can't be read, what is known stays, under an alarm."""
        self.now = self.clock()
        try:
            changed, self._revision = self.store.goals.changed_after(self._revision)
            self.goals |= {goal.id: goal for goal in changed}
            for pruned in self.goals.keys() - self.store.goals.ids():
                del self.goals[pruned]
            self._logged = self.store.log.newest()
            self.live_guards = live_guards(self.store, self.now)
            self._heard = max((guard.beat for guard in self.store.hosts.guards()), default=0)
            self.notices = [*self._problems(), *self._shell_notices()]
            self.alarm = self._find_alarm()
        except GoaltuiError as error:
            self.alarm = Alarm("STORE UNREADABLE", str(error))
        if (state := self._state()) != self._shown:
            self._shown = state
            self._rank()
            self.version += 1
            self.on_change()

    def _state(self) -> object:
        """All that a screen depends on. A guard's beat alone changes none of it, so it costs no redraw."""
        guards = [(guard.host, guard.service) for guard in self.live_guards]
        moment = self.now // (1 if self.busy else QUIET_STEP_SECONDS)
        return (
            self._revision,
            len(self.goals),
            self._logged,
            guards,
            self.connection,
            self.alarm,
            self.notices,
            moment,
        )

    def _rank(self) -> None:
        places = sorted((_place(goal, self.now), goal.id) for goal in self.goals.values())
        self.ranked = [(place[0], self.goals[goal_id]) for place, goal_id in places]

    async def read(self, query: Callable[[Store], T]) -> T:
        """Do slow work on another thread, which needs a connection of its own."""

        def run() -> T:
            with Store(self.store.folder) as store:
                return query(store)

        return await asyncio.to_thread(run)

    @property
    def needing(self) -> list[Goal]:
        return [goal for found, goal in self.ranked if found is Standing.NEEDS_YOU]

    @property
    def busy(self) -> bool:
        """Only work in flight is timed to the second."""
        return any(goal.work for goal in self.goals.values())

    @property
    def standalone(self) -> bool:
        """An OpenCode without a service has a guard."""
        return any(not guard.service for guard in self.live_guards)

    def _find_alarm(self) -> Alarm | None:
        """With no goal on screen, nothing can be out of date, and the empty list says what to do."""
        connection = self.connection
        if not self.goals:
            return None
        if connection.reach in _UNREACHABLE and not self.standalone:
            headline, advice = _UNREACHABLE[connection.reach]
        elif not self.live_guards and any(goal.active for goal in self.goals.values()):
            headline = "GUARD SILENT" if self._heard else "NO GUARD"
            advice = "goaltui doctor says why" if connection.bridged else "I installs the bridge"
        else:
            return None
        heard = self._heard or max(max(goal.changed, goal.since) for goal in self.goals.values())
        return Alarm(headline, f"data {roughly(self.now - heard)} old · {advice}")

    def _shell_notices(self) -> list[str]:
        shells = {guard.shell for guard in self.live_guards if guard.shell and not is_sh_like(guard.shell)}
        return [f"Shell commands are not checked: {shell} is not sh-like." for shell in sorted(shells)]
