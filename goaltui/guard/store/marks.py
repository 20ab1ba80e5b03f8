"""The marks that divide a goal's time into working and idle periods."""

import json
from dataclasses import asdict

from goaltui.guard.model.marks import Mark, Period
from goaltui.guard.store.codec import convert
from goaltui.guard.store.database import Table


class Marks(Table):
    def add(self, goal_id: str, mark: Mark) -> None:
        # Pydantic's JSON refuses the file names that are not valid UTF-8.
        row = [goal_id, mark.begins, json.dumps(asdict(mark))]
        self._database.run("INSERT INTO marks (goal, begins, mark) VALUES (?, ?, ?)", row)

    def of(self, goal_id: str) -> list[Mark]:
        rows = self._database.run("SELECT mark FROM marks WHERE goal = ? ORDER BY id", [goal_id])
        return [convert(Mark, json.loads(mark)) for (mark,) in rows]

    def period(self, goal_id: str) -> Period | None:
        """Return the period that the goal's last mark began."""
        rows = self._database.run(
            "SELECT begins FROM marks WHERE goal = ? ORDER BY id DESC LIMIT 1", [goal_id]
        )
        return Period(rows[0][0]) if rows else None

    def remove(self, goal_id: str) -> None:
        self._database.run("DELETE FROM marks WHERE goal = ?", [goal_id])
