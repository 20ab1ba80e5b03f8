"""The decision log."""

import json
from collections.abc import Collection
from dataclasses import astuple, dataclass
from functools import lru_cache

from goaltui.guard.model.journal import Actor, Decision, Kind, Signals
from goaltui.guard.store.database import Table
from goaltui.text import clip, plain

REASON_CHARS = 2000


@dataclass(frozen=True, kw_only=True)
class LogFilter:
    goal: str | None = None
    kinds: Collection[Kind] = ()
    text: str = ""  # Part of the reason or the kind, in any ASCII case.


EVERYTHING = LogFilter()


class Log(Table):
    def append(self, decision: Decision) -> None:
        signals = decision.signals and json.dumps(astuple(decision.signals))
        reason = clip(plain(decision.reason), REASON_CHARS)
        row = [decision.time, decision.goal, decision.session, decision.kind, reason, decision.actor, signals]
        self._database.run("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)

    def after(self, position: int = 0, matching: LogFilter = EVERYTHING, limit: int = -1) -> list[Decision]:
        """The first decisions past an id, oldest first."""
        return self._page("id > ?", position, "ASC", matching, limit)

    def before(
        self, position: int | None = None, matching: LogFilter = EVERYTHING, limit: int = -1
    ) -> list[Decision]:
        """The last decisions short of an id, or of the end, oldest first."""
        return self._page("id < ?", 2**62 if position is None else position, "DESC", matching, limit)[::-1]

    def between(self, after: int, until: int, matching: LogFilter, limit: int) -> list[Decision]:
        """The last decisions past one id and up to another, oldest first. No others are looked at."""
        return self._page(f"id > {after:d} AND id <= ?", until, "DESC", matching, limit)[::-1]

    def newest(self) -> int:
        """The id of the last decision, or 0."""
        return int(self._database.run("SELECT coalesce(max(id), 0) FROM decisions")[0][0])

    def _page(self, side: str, position: int, order: str, matching: LogFilter, limit: int) -> list[Decision]:
        conditions, values = _conditions(matching)
        rows = self._database.run(
            f"SELECT * FROM decisions WHERE {' AND '.join([side, *conditions])} ORDER BY id {order} LIMIT ?",
            [position, *values, limit],
        )
        return [
            Decision(
                id=number,
                time=time,
                goal=goal,
                session=session,
                kind=Kind(kind),
                reason=reason,
                actor=Actor(actor),
                signals=_signals(signals) if signals else None,
            )
            for number, time, goal, session, kind, reason, actor, signals in rows
        ]


def _conditions(matching: LogFilter) -> tuple[list[str], list[object]]:
    conditions: list[str] = []
    values: list[object] = []
    if matching.goal is not None:
        # The + turns the index off. A search for text is three times quicker straight through the table.
        conditions.append("+goal = ?" if matching.text else "goal = ?")
        values.append(matching.goal)
    if matching.kinds:
        conditions.append(f"kind IN ({', '.join('?' * len(matching.kinds))})")
        values.extend(matching.kinds)
    if matching.text:
        literal = matching.text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        named = [kind for kind in Kind if matching.text.lower() in kind]
        conditions.append(f"(reason LIKE ? ESCAPE '!' OR kind IN ({', '.join('?' * len(named))}))")
        values.extend([f"%{literal}%", *named])
    return conditions, values


@lru_cache
def _signals(stored: str) -> Signals:
    return Signals(*json.loads(stored))
