"""A database of the stored trees. Its transaction is also the store's lock, which dies with its holder."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from goaltui.guard.model.marks import Permissions
from goaltui.guard.workspace.disk import Entry

_LOCK_TIMEOUT_SECONDS = 900
_VERSION = 2
_TABLES = (
    "taken (tree TEXT PRIMARY KEY, at REAL NOT NULL)",
    "pins (owner TEXT, tree TEXT, PRIMARY KEY (owner, tree))",
    "omitted (tree TEXT, path BLOB, PRIMARY KEY (tree, path))",
    "overwritten (tree TEXT, path BLOB, mode TEXT, blob TEXT, PRIMARY KEY (tree, path))",
    "permissions (tree TEXT PRIMARY KEY, umask INTEGER NOT NULL, exceptions TEXT NOT NULL)",
    "memory (view TEXT, name TEXT, value BLOB, PRIMARY KEY (view, name))",
)


@contextmanager
def locked(file: Path) -> Iterator["Catalog"]:
    """Wait for every other thread and process, and commit unless the block raises."""
    with closing(sqlite3.connect(file, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None)) as database:
        if not file.stat().st_size:
            database.execute("PRAGMA auto_vacuum = FULL")
        database.execute("BEGIN IMMEDIATE")
        if database.execute("PRAGMA user_version").fetchone()[0] < _VERSION:
            for table in _TABLES:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            database.execute(f"PRAGMA user_version = {_VERSION}")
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

    def note_taken(self, tree: str, omitted: Iterable[str] = ()) -> None:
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

    def note_permissions(self, tree: str, permissions: Permissions) -> None:
        if permissions != self.permissions(tree):
            row = (tree, permissions.umask, json.dumps(permissions.exceptions))
            self._database.execute("REPLACE INTO permissions VALUES (?, ?, ?)", row)

    def permissions(self, tree: str) -> Permissions | None:
        """Return the permissions that the tree's files had when it was last taken."""
        query = "SELECT umask, exceptions FROM permissions WHERE tree = ?"
        row = self._database.execute(query, [tree]).fetchone()
        return Permissions(row[0], json.loads(row[1])) if row else None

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

    def pinned(self, owner: str) -> set[str]:
        return {tree for (tree,) in self._database.execute("SELECT tree FROM pins WHERE owner = ?", [owner])}

    def unpin(self, owner: str, trees: Iterable[str]) -> None:
        rows = [(owner, tree) for tree in trees]
        self._database.executemany("DELETE FROM pins WHERE owner = ? AND tree = ?", rows)

    def age(self, trees: Iterable[str]) -> None:
        """Let the next `expire` take these trees, however recent they are."""
        self._database.executemany("UPDATE taken SET at = 0 WHERE tree = ?", [(tree,) for tree in trees])

    def expire(self, taken_before: float) -> None:
        """Forget the unpinned trees from before that time."""
        query = "SELECT tree FROM taken WHERE at <= ? AND tree NOT IN (SELECT tree FROM pins)"
        self.forget([tree for (tree,) in self._database.execute(query, [taken_before])])

    def forget(self, trees: Iterable[str]) -> None:
        """Drop all that is recorded about these trees."""
        rows = [(tree,) for tree in trees]
        for table in ("taken", "pins", "omitted", "overwritten", "permissions"):
            self._database.executemany(f"DELETE FROM {table} WHERE tree = ?", rows)
        self._database.execute(
            "DELETE FROM memory WHERE view IN (SELECT view FROM memory"
            " WHERE name = 'tree' AND CAST(value AS TEXT) NOT IN (SELECT tree FROM taken))"
        )
