"""What is kept beside a goal because it grows without bound: ledger, checkpoints and timeline."""

from collections.abc import Iterable
from dataclasses import astuple

from goaltui.guard.model.journal import Checkpoint, CheckpointKind, Moment, TimeCategory
from goaltui.guard.model.proof import Call
from goaltui.guard.store.codec import decode, encode
from goaltui.guard.store.database import Table


class Ledger(Table):
    def record(self, goal_id: str, call: Call) -> None:
        """Add a call, or bring its entry up to date."""
        self._database.run(
            """INSERT INTO ledger (goal, call, time, shell, is_check, entry) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (goal, call) DO UPDATE SET entry = excluded.entry""",
            [goal_id, call.id, call.time, call.shell, call.is_check, encode(call)],
        )

    def has(self, goal_id: str, call_id: str) -> bool:
        return bool(
            self._database.run("SELECT 1 FROM ledger WHERE goal = ? AND call = ?", [goal_id, call_id])
        )

    def calls(
        self, goal_id: str, *, since: float = 0, checks_only: bool = False, last: int = -1
    ) -> list[Call]:
        """A goal's tool calls, oldest first."""
        rows = self._database.run(
            f"""SELECT entry FROM ledger WHERE goal = ? AND time >= ? {"AND is_check" if checks_only else ""}
            ORDER BY id DESC LIMIT ?""",
            [goal_id, since, last],
        )
        return [decode(Call, entry) for (entry,) in reversed(rows)]

    def of_shell(self, shell_id: str) -> Call | None:
        rows = self._database.run("SELECT entry FROM ledger WHERE shell = ? AND shell != ''", [shell_id])
        return decode(Call, rows[0][0]) if rows else None


class Checkpoints(Table):
    def add(self, goal_id: str, checkpoint: Checkpoint) -> None:
        row = [goal_id, *astuple(checkpoint)]
        self._database.run("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)", row)

    def remove(self, goal_id: str, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._database.run("DELETE FROM checkpoints WHERE goal = ? AND number = ?", [goal_id, number])

    def of(self, goal_id: str) -> list[Checkpoint]:
        rows = self._database.run(
            "SELECT number, time, tree, reason, kind FROM checkpoints WHERE goal = ? ORDER BY number",
            [goal_id],
        )
        return [
            Checkpoint(number=n, time=time, tree=tree, reason=reason, kind=CheckpointKind(kind))
            for n, time, tree, reason, kind in rows
        ]


class Timeline(Table):
    def add(self, goal_id: str, moment: Moment) -> None:
        self._database.run(
            "INSERT INTO timeline (goal, time, pace, tokens) VALUES (?, ?, ?, ?)",
            [goal_id, moment.time, moment.pace, moment.tokens],
        )

    def of(self, goal_id: str, *, skip: int = 0) -> list[Moment]:
        """A goal's moments, oldest first. A reader that follows them skips those that it has."""
        rows = self._database.run(
            "SELECT time, pace, tokens FROM timeline WHERE goal = ? ORDER BY id LIMIT -1 OFFSET ?",
            [goal_id, skip],
        )
        return [Moment(time, TimeCategory(pace), tokens) for time, pace, tokens in rows]
