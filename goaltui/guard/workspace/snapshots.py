"""Fingerprints and checkpoints, which are one thing: a tree in a git object store of our own.

Every method blocks, and is safe beside other threads and processes. Paths are relative to the project, with
forward slashes, and decoded as `os.fsdecode` does it.
"""

import hashlib
import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from goaltui.guard.workspace import catalog, rules
from goaltui.guard.workspace.disk import parents
from goaltui.guard.workspace.git import Git, GitError, SnapshotError, split_paths
from goaltui.guard.workspace.listing import Lister
from goaltui.guard.workspace.objects import Change, Objects
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.rules import Reason
from goaltui.guard.workspace.scan import Memory, Scan
from goaltui.paths import state_folder

__all__ = ["Change", "LeftOut", "SnapshotError", "Snapshots", "digest_of"]

# A fingerprint that nobody pinned may still be compared with a later one.
GRACE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class LeftOut:
    """A path that a snapshot doesn't hold, and why. A folder's path ends in a slash."""

    path: str
    reason: str


class Snapshots:
    """The snapshots of one working folder. Folders with the same `key` share their stored objects."""

    def __init__(self, root: Path, storage: Path, ignore: Sequence[str] = (), key: str = "") -> None:
        self.root = root.resolve()
        self._storage = storage.resolve()
        self.objects = Objects(self._storage / digest_of([key or str(self.root)]))
        patterns = rules.ignore_patterns(self.root, ignore, [self._storage, state_folder().resolve()])
        self._lister = Lister(self.root, self.objects.folder, patterns)
        self._view = digest_of([str(self.root), *patterns])

    def take(self) -> str:
        """Store the project's files as they are, and return the tree id, which depends on nothing else."""
        return self._scan().memory.tree

    def left_out(self) -> list[LeftOut]:
        """List what a snapshot taken now would not hold."""
        scan = self._scan()
        ignored = [path for prefix in scan.repositories for path in self._lister.ignored(prefix)]
        reasons = {path: rules.reason_for_ignored(path) for path in ignored}
        reasons |= scan.left_out
        occupied = {folder for path in scan.memory.signatures for folder in parents(path)}
        for path in (path for path, reason in scan.left_out.items() if reason is Reason.IGNORED):
            if folder := next((folder for folder in parents(path) if folder not in occupied), None):
                reasons[folder + "/"] = Reason.IGNORED
        return [
            LeftOut(path, reason.value)
            for path, reason in sorted(reasons.items())
            if not any(f"{folder}/" in reasons for folder in parents(path.removesuffix("/")))
        ]

    def changes(self, old: str, new: str) -> list[Change]:
        return self.objects.changes(old, new)

    def diff(self, old: str, new: str, paths: Sequence[str] = (), limit: int | None = None) -> str:
        """A unified patch, of these paths if any are given, cut after `limit` bytes."""
        return self.objects.diff(old, new, paths, limit).decode(errors="replace")

    def tracked(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that the user's git tracks, each in the repository nearest to it."""
        by_folder = defaultdict(set)
        for path in paths:
            by_folder[path[: path.rfind("/") + 1]].add(path)
        by_repository: dict[str, set[str]] = defaultdict(set)
        for folder, files in by_folder.items():
            for prefix in reversed(["", *(f"{parent}/" for parent in parents(folder))]):
                if is_repository(self.root / prefix):
                    by_repository[prefix] |= files
                    break
        tracked: set[str] = set()
        for prefix, files in by_repository.items():
            try:
                listed = split_paths(Git.users(self.root / prefix).run("ls-files", "-z").data)
            except GitError as error:
                if not error.is_about_no_repository:
                    raise
            else:
                tracked |= files.intersection(prefix + path for path in listed)
        return tracked

    def has_commit(self, revision: str) -> bool:
        """Whether the user's repository has this commit."""
        if is_repository(self.root) and re.fullmatch(r"\w[^\s\0:]{0,250}", revision):
            with suppress(GitError):
                Git.users(self.root).run("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
                return True
        return False

    def keep(self, owner: str, tree: str) -> None:
        """Pin a tree until its owner is forgotten."""
        with self.locked() as known:
            if not known.knows(tree):
                raise SnapshotError(f"No snapshot {tree[:12]} is stored. It may have been pruned.")
            known.pin(owner, tree)

    def forget(self, owner: str) -> None:
        with self.locked() as known:
            known.unpin(owner)

    def collect(self, grace_seconds: float = GRACE_SECONDS) -> None:
        """Free the disk of this project's trees that are neither pinned nor recently taken."""
        # Two transactions: a kill must never leave the catalog naming objects that are gone.
        with self.locked() as known:
            known.expire(time.time() - grace_seconds)
        with self.locked() as known:
            self.objects.retain(known.trees())

    @contextmanager
    def locked(self) -> Iterator[catalog.Catalog]:
        """Wait for sole use of the store. The lock is not reentrant."""
        try:
            for folder in (self._storage, self.objects.folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with catalog.locked(self.objects.folder / "catalog.sqlite") as known:
                self.objects.create()
                yield known
        except (OSError, sqlite3.Error) as error:
            raise SnapshotError(
                f"Cannot use the checkpoints in {self.objects.folder}: {error}. "
                "Check that the folder is writable and the disk is not full."
            ) from error

    def _scan(self) -> Scan:
        if not self.root.is_dir():
            raise SnapshotError(f"The project folder {self.root} is gone. Put it back, or clear the goal.")
        if Path.home().resolve().is_relative_to(self.root):
            raise SnapshotError(
                f"The project, {self.root}, takes in your whole home folder. Start the goal in a project's "
                "own folder, and run `git init` there if your home folder is a repository."
            )
        with self.locked() as known:
            stored = known.recall(self._view)
            scan = Scan(self._lister, self.objects, Memory.load(stored) if stored else Memory())
            scan.run()
            known.memorize(self._view, scan.memory.dump())
            by_rule = (Reason.IGNORED, Reason.LOG, Reason.CREDENTIALS)
            known.note_taken(scan.memory.tree, (p for p, why in scan.left_out.items() if why not in by_rule))
        return scan


def digest_of(parts: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:20]
