"""A database of the stored trees. Its transaction is also the store's lock, which dies with its holder."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from goaltui.guard.workspace.disk import Entry

_LOCK_TIMEOUT_SECONDS = 900
_SCHEMA = (
    "CREATE TABLE taken (tree TEXT PRIMARY KEY, at REAL NOT NULL)",
    "CREATE TABLE pins (owner TEXT, tree TEXT, PRIMARY KEY (owner, tree))",
    "CREATE TABLE omitted (tree TEXT, path BLOB, PRIMARY KEY (tree, path))",
    "CREATE TABLE overwritten (tree TEXT, path BLOB, mode TEXT, blob TEXT, PRIMARY KEY (tree, path))",
    "CREATE TABLE memory (view TEXT, name TEXT, value BLOB, PRIMARY KEY (view, name))",
    "PRAGMA user_version = 1",
)


@contextmanager
def locked(file: Path) -> Iterator["Catalog"]:
    """Wait for every other thread and process, and commit unless the block raises."""
    with closing(sqlite3.connect(file, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None)) as database:
        if not file.stat().st_size:
            database.execute("PRAGMA auto_vacuum = FULL")
        database.execute("BEGIN IMMEDIATE")
        if database.execute("PRAGMA user_version").fetchone() == (0,):
            for statement in _SCHEMA:
                database.execute(statement)
        yield Catalog(database)
        database.execute("COMMIT")


class Catalog:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def recall(self, view: str) -> dict[str, bytes]:
        return dict(self._database.execute("SELECT name, value FROM memory WHERE view = ?", [view]))

    def memorize(self, view: str, values: Mapping[str, bytes]) -> None:
        rows = [(view, name, value) for name, value in values.items() - self.recall(view).items()]
        self._database.executemany("REPLACE INTO memory VALUES (?, ?, ?)", rows)

    def note_taken(self, tree: str, omitted: Iterable[str]) -> None:
        # The time is updated once a minute at most, so that a repeat usually writes nothing.
        self._database.execute(
            "INSERT INTO taken VALUES (?1, ?2) ON CONFLICT (tree) DO UPDATE SET at = ?2 WHERE at < ?2 - 60",
            [tree, time.time()],
        )
        rows = [(tree, os.fsencode(path)) for path in omitted]
        self._database.executemany("INSERT OR IGNORE INTO omitted VALUES (?, ?)", rows)

    def omitted(self, tree: str) -> set[str]:
        """Return the paths that existed when the tree was taken, but were too large or unreadable."""
        rows = self._database.execute("SELECT path FROM omitted WHERE tree = ?", [tree])
        return {os.fsdecode(path) for (path,) in rows}

    def note_overwritten(self, tree: str, written: Mapping[str, Entry]) -> None:
        rows = [(tree, os.fsencode(path), *entry) for path, entry in written.items()]
        self._database.execute("DELETE FROM overwritten WHERE tree = ?", [tree])
        self._database.executemany("INSERT INTO overwritten VALUES (?, ?, ?, ?)", rows)

    def overwritten(self, tree: str) -> dict[str, Entry]:
        """Return what the latest restore wrote over this tree's files."""
        rows = self._database.execute("SELECT path, mode, blob FROM overwritten WHERE tree = ?", [tree])
        return {os.fsdecode(path): Entry(mode, blob) for path, mode, blob in rows}

    def knows(self, tree: str) -> bool:
        return self._database.execute("SELECT 1 FROM taken WHERE tree = ?", [tree]).fetchone() is not None

    def trees(self) -> list[str]:
        return [tree for (tree,) in self._database.execute("SELECT tree FROM taken")]

    def pin(self, owner: str, tree: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO pins VALUES (?, ?)", [owner, tree])

    def unpin(self, owner: str) -> None:
        self._database.execute("DELETE FROM pins WHERE owner = ?", [owner])

    def expire(self, taken_before: float) -> None:
        """Forget the unpinned trees from before that time, and all that is recorded about them."""
        execute = self._database.execute
        execute("DELETE FROM taken WHERE at <= ? AND tree NOT IN (SELECT tree FROM pins)", [taken_before])
        execute("DELETE FROM omitted WHERE tree NOT IN (SELECT tree FROM taken)")
        execute("DELETE FROM overwritten WHERE tree NOT IN (SELECT tree FROM taken)")
        execute(
            "DELETE FROM memory WHERE view IN (SELECT view FROM memory"
            " WHERE name = 'tree' AND CAST(value AS TEXT) NOT IN (SELECT tree FROM taken))"
        )
