"""The store's tables, behind one handle."""

import shutil
from pathlib import Path
from typing import Self

from goaltui import paths
from goaltui.guard.store.database import Database
from goaltui.guard.store.goals import Goals
from goaltui.guard.store.hosts import Hosts
from goaltui.guard.store.log import Log
from goaltui.guard.store.marks import Marks
from goaltui.guard.store.outbox import Outbox
from goaltui.guard.store.records import Checkpoints, Ledger, Timeline
from goaltui.guard.store.test_runs import TestRuns

_TABLES_OF_A_GOAL = (
    *("outbox", "decisions", "ledger", "checkpoints", "marks", "timeline"),
    *("test_runs", "findings", "by_products"),
)


class Store:
    """A handle on the store, for one thread at a time. Opening another is cheap."""

    def __init__(self, folder: Path | None = None, *, wal_checkpoints: bool = False) -> None:
        self.folder = folder or paths.state_folder()
        self.snapshot_folder = self.folder / "snapshots"
        self.database = Database(self.folder / paths.STORE_FILE, wal_checkpoints=wal_checkpoints)
        self.transaction = self.database.transaction
        self.bookkeeping = self.database.bookkeeping
        self.goals = Goals(self.database)
        self.log = Log(self.database)
        self.outbox = Outbox(self.database)
        self.ledger = Ledger(self.database)
        self.test_runs = TestRuns(self.database)
        self.checkpoints = Checkpoints(self.database)
        self.marks = Marks(self.database)
        self.timeline = Timeline(self.database)
        self.hosts = Hosts(self.database)

    def remove(self, goal_id: str) -> None:
        """Delete a goal with all its records."""
        with self.transaction():
            for table in _TABLES_OF_A_GOAL:
                self.database.run(f"DELETE FROM {table} WHERE goal = ?", [goal_id])
            self.database.run("DELETE FROM goals WHERE id = ?", [goal_id])
        shutil.rmtree(self.shell_folder(goal_id), ignore_errors=True)

    def shell_folder(self, goal_id: str) -> Path:
        """The folder for a goal's sandbox, its quiet times, and files moved aside to put others back."""
        return self.folder / "shells" / goal_id

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
