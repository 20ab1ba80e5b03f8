"""Opens the store's file, and turns SQLite's failures into messages."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from goaltui.errors import GoaltuiError

FORMAT = 2
LOCK_WAIT_SECONDS = 5
_COMMIT_MS = 100
_SYNCHRONOUS_NORMAL = 1
_FIX = "Check free disk space, the file's permissions and whether another program has locked it."


class StoreError(GoaltuiError):
    """The store could not be read or written. Nothing was changed."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause


class Database:
    """A connection to the store, for one thread at a time."""

    def __init__(self, path: Path, *, wal_checkpoints: bool = False) -> None:
        self.path = path
        self.failure: StoreError | None = None  # While this is set, every statement is refused.
        self._on_failure: Callable[[], None] | None = None
        self._wal_checkpoints = wal_checkpoints
        with self._explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():  # Closing a second handle on the file would drop this process's locks.
                path.touch(mode=0o600)
            self._file = path.stat()
            self._connection = sqlite3.connect(
                path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._set_up()
        except StoreError:
            self.close()
            raise

    def _set_up(self) -> None:
        found = self._format()
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA cache_size = 100")  # In pages. A night's log and ledger would fill a larger one.
        if not self._wal_checkpoints:  # Before 3.51.3, SQLite has a race between concurrent checkpointers.
            self.run("PRAGMA wal_autocheckpoint = 0")
        copy = self.path.with_suffix(".before-migration")
        if found < FORMAT:
            with self.transaction():
                self._bring_up_to_date(copy)
            self.run("PRAGMA journal_mode = WAL")
        with self._explained():
            if copy.exists():
                copy.unlink(missing_ok=True)

    def _format(self) -> int:
        """The store's format, or 0 if it is empty."""
        [(found, tables)] = self.run(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        )
        if found > FORMAT:
            raise StoreError(
                f"The store {self.path} was written by a newer goaltui (format {found}; this one reads "
                f"up to {FORMAT}). Upgrade goaltui."
            )
        if found < 1 and tables:
            raise StoreError(f"{self.path} is not a goaltui store. Move it away, and a new one is made.")
        return int(found) if tables else 0

    def _bring_up_to_date(self, copy: Path) -> None:
        match self._format():  # Another process may have been quicker.
            case 0:
                for statement in Path(__file__).with_name("schema.sql").read_text("utf-8").split(";\n"):
                    self.run(statement)
            case 1:
                from goaltui.guard.store.migration import migrate  # It is needed once, and slow to import.

                with self._explained():
                    try:
                        migrate(self._connection, self.path, copy)
                    except (LookupError, TypeError, ValueError) as error:
                        raise self.damaged("one of its goals can't be read") from error
        self.run(f"PRAGMA user_version = {FORMAT}")

    def run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        if self.failure:
            raise StoreError(self.failure.cause, _FIX)
        try:  # Each step of the model runs dozens of these, and `with` would add a fifth to their time.
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error:
            with self._explained():
                raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all of a block, or nothing. An inner transaction is part of the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    @contextmanager
    def bookkeeping(self) -> Iterator[None]:
        """A transaction that doesn't wait for the disk, for what is recorded at every step of the model.

        It survives a kill. A power cut may lose it, unless an ordinary transaction has followed.
        """
        if self._connection.in_transaction:
            yield
            return
        [(usual,)] = self.run("PRAGMA synchronous")
        self.run(f"PRAGMA synchronous = {min(usual, _SYNCHRONOUS_NORMAL)}")
        try:
            with self.transaction():
                yield
        finally:
            self._connection.execute(f"PRAGMA synchronous = {usual}")

    def data_version(self) -> int:
        """A number that changes whenever another connection commits."""
        return int(self.run("PRAGMA data_version")[0][0])

    def stop_at_failure(self, on_failure: Callable[[], None]) -> None:
        """From a failure on, refuse every statement until `repair` succeeds."""
        self._on_failure = on_failure

    def is_misplaced(self) -> bool:
        """Whether the open file is no longer the one at the store's path, which SQLite doesn't notice."""
        try:
            return not os.path.samestat(self._file, self.path.stat())
        except OSError:
            return True

    def is_locked(self) -> bool:
        """Whether another connection holds the write lock for longer than a commit usually takes."""
        [(usual,)] = self.run("PRAGMA busy_timeout")
        self.run(f"PRAGMA busy_timeout = {_COMMIT_MS}")
        try:
            self._connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            return error.sqlite_errorname.startswith("SQLITE_BUSY")
        finally:
            self.run(f"PRAGMA busy_timeout = {usual}")
        self._connection.rollback()
        return False

    def check_place(self) -> None:
        if self.is_misplaced():
            raise self._failed(StoreError(f"The store {self.path} has been moved, deleted or replaced."))

    def check(self) -> None:
        """Raise unless the store can be written, and is whole."""
        with self.transaction():
            self.run(f"PRAGMA user_version = {self._format()}")
        if (verdict := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise self.damaged(" ".join(verdict.split()))

    def repair(self) -> None:
        """Take the store into use again after a failure, or raise."""
        self.failure = None
        if self.is_misplaced():
            with self._explained():
                self._put_back()
        self.check()

    def _put_back(self) -> None:
        """Open the store at the path. If that has no goals, fill it from the open file, if that is whole."""
        rescued = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            self._connection.backup(rescued)
            rescued.execute("SELECT count(*) FROM goals").fetchall()
            is_whole = rescued.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
        except sqlite3.DatabaseError:
            is_whole = False
        self._connection.close()
        self._connection = rescued  # If the rest fails, the next try starts from this copy.
        self._file = os.stat_result((0,) * 10)  # The system may give a new file the old one's number.
        if not self.path.exists():
            for suffix in ("-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        found = Database(self.path, wal_checkpoints=self._wal_checkpoints)
        if is_whole and not found.run("SELECT 1 FROM goals LIMIT 1"):
            rescued.backup(found._connection)
        rescued.close()
        self._connection, self._file = found._connection, found._file

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:  # The change was at fault, not the store.
            raise StoreError(f"The store {self.path} refused a change: {error}.", "Try again.") from error
        except (sqlite3.OperationalError, OSError) as error:
            failure = StoreError(f"Can't use the store {self.path}: {error}.", f"Nothing was changed. {_FIX}")
            raise self._failed(failure) from error
        except sqlite3.DatabaseError as error:
            raise self.damaged(str(error)) from error

    def damaged(self, cause: str) -> StoreError:
        fix = "It was left as it is. Restore it from a backup, or move it away to start with an empty one."
        return self._failed(StoreError(f"The store {self.path} is damaged: {cause}. {fix}"))

    def _failed(self, error: StoreError) -> StoreError:
        if self._on_failure:
            self.failure = error
            self._on_failure()
        return error


class Table:
    """The queries on one kind of record."""

    def __init__(self, database: Database) -> None:
        self._database = database
