"""Effects that were decided and not yet carried out."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, get_args

from goaltui.guard.store.codec import decode, encode
from goaltui.guard.store.database import Table

if TYPE_CHECKING:
    from goaltui.guard.engine.effects import Effect


@dataclass(frozen=True)
class Pending:
    id: int
    goal: str
    effect: "Effect"


@cache
def _kinds() -> dict[str, type["Effect"]]:
    from goaltui.guard.engine.effects import Effect  # Those who only read goals start faster without it.

    return {kind.__name__: kind for kind in get_args(Effect)}


class Outbox(Table):
    def add(self, goal_id: str, effect: "Effect") -> None:
        self._database.run(
            "INSERT INTO outbox (goal, kind, effect) VALUES (?, ?, ?)",
            [goal_id, type(effect).__name__, encode(effect)],
        )

    def pending(self, host: str) -> list[Pending]:
        """The effects of the goals that a host owns, oldest first."""
        rows = self._database.run(
            """SELECT outbox.id, goal, kind, effect FROM outbox CROSS JOIN goals ON goals.id = goal
            WHERE owner = ? ORDER BY outbox.id""",
            [host],
        )
        return [Pending(number, goal, decode(_kinds()[kind], effect)) for number, goal, kind, effect in rows]

    def remove(self, pending: Pending) -> None:
        with self._database.bookkeeping():  # An effect can be repeated, as it is after a kill.
            self._database.run("DELETE FROM outbox WHERE id = ?", [pending.id])
