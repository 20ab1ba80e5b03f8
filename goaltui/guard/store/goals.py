"""The goals themselves, and who drives them."""

from collections.abc import Sequence

from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.store.codec import decode, encode
from goaltui.guard.store.database import Database, Table

_CACHED_GOALS = 256


class Goals(Table):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._cache: dict[str, tuple[str, Goal]] = {}

    def get(self, goal_id: str) -> Goal | None:
        return next(iter(self._select("id = ?", [goal_id])), None)

    def all(self, ended_since: float = 0) -> list[Goal]:
        """The goals, oldest first, without those that ended before the given time."""
        return self._select("status IN ('active', 'paused', 'queued') OR changed >= ?", [ended_since])

    def ended_since(self, moment: float) -> list[Goal]:
        """The goals that have stopped since then, other than for a pause, in that order."""
        stopped = "status NOT IN ('active', 'paused', 'queued') AND changed >= ?"
        return self._select(stopped, [moment], order="changed")

    def with_status(self, *statuses: Status) -> list[Goal]:
        return self._select(f"status IN ({', '.join('?' * len(statuses))})", statuses)

    def of_session(self, session: str) -> list[Goal]:
        return self._select("session = ?", [session])

    def current(self, session: str) -> Goal | None:
        """The session's latest goal, whatever its status."""
        latest = "rowid = (SELECT max(rowid) FROM goals WHERE session = ?)"
        return next(iter(self._select(latest, [session])), None)

    def named(self, name: str) -> list[Goal]:
        """The latest goal of the session with this id, or else the goals whose id starts so."""
        if current := self.current(name):
            return [current]
        return self._select("substr(id, 1, ?) = ?", [len(name.lower()), name.lower()])

    def ids(self) -> set[str]:
        return {goal_id for (goal_id,) in self._database.run("SELECT id FROM goals")}

    def changed_after(self, revision: int) -> tuple[list[Goal], int]:
        """The goals written since that revision, and the revision to ask with next time."""
        [(latest,)] = self._database.run("SELECT value FROM counters WHERE name = 'revision'")
        if latest == revision:
            return [], latest
        return self._select("revision > ?", [revision], order="revision"), latest

    def queue(self, repository: str) -> list[Goal]:
        waiting = self._select("status = 'queued' AND queue_key = ?", [repository])
        return sorted(waiting, key=lambda goal: goal.place)

    def queue_keys(self) -> list[str]:
        """The repositories in which goals are queued."""
        rows = self._database.run("SELECT DISTINCT queue_key FROM goals WHERE status = 'queued'")
        return [key for (key,) in rows]

    def at_work(self) -> list[Goal]:
        """The open goals, and the ended ones whose last turn is still running."""
        return self._select("status IN ('active', 'paused') OR (deadline IS NOT NULL AND status != 'queued')")

    def save(self, goal: Goal) -> None:
        run, state = self._database.run, encode(goal)
        run("UPDATE counters SET value = value + 1 WHERE name = 'revision'")
        run(
            """INSERT INTO goals (id, revision, session, queue_key, status, created, changed, deadline, state)
            VALUES (?, (SELECT value FROM counters WHERE name = 'revision'), ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET (revision, session, status, changed, deadline, state) = (
                excluded.revision, excluded.session, excluded.status, excluded.changed, excluded.deadline,
                excluded.state)""",
            [
                goal.id,
                goal.session,
                goal.workspace.repository,
                goal.status,
                goal.created,
                goal.changed,
                goal.deadline,
                state,
            ],
        )
        self._remember(state, goal)

    def owner(self, goal_id: str) -> str:
        rows = self._database.run("SELECT owner FROM goals WHERE id = ?", [goal_id])
        return rows[0][0] if rows else ""

    def owned_by(self, host: str) -> list[Goal]:
        return self._select("owner = ?", [host])

    def set_owner(self, goal_id: str, host: str) -> None:
        self._database.run("UPDATE goals SET owner = ? WHERE id = ? AND owner != ?", [host, goal_id, host])

    def in_need_of_a_guard(self) -> list[tuple[str, str, float | None]]:
        """Id, owner and deadline of each goal that has a timer or an effect outstanding."""
        return self._database.run(
            """SELECT id, owner, deadline FROM goals WHERE deadline IS NOT NULL
            UNION SELECT id, owner, deadline FROM goals WHERE id IN (SELECT goal FROM outbox)"""
        )

    def _select(self, condition: str, values: Sequence[object] = (), order: str = "rowid") -> list[Goal]:
        rows = self._database.run(f"SELECT id, state FROM goals WHERE {condition} ORDER BY {order}", values)
        return [self._decoded(goal_id, state) for goal_id, state in rows]

    def _decoded(self, goal_id: str, state: str) -> Goal:
        # The cache goes by the stored text. A revision could belong to a write that was rolled back.
        known = self._cache.get(goal_id)
        if known and known[0] == state:
            return known[1]
        try:
            goal = decode(Goal, state)
        except ValueError as error:
            raise self._database.damaged(f"goal {goal_id} can't be read") from error
        self._remember(state, goal)
        return goal

    def _remember(self, state: str, goal: Goal) -> None:
        self._cache.pop(goal.id, None)
        self._cache[goal.id] = state, goal
        if len(self._cache) > _CACHED_GOALS:
            del self._cache[next(iter(self._cache))]
