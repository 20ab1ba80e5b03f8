"""Fingerprints and checkpoints, which are one thing: a tree in a git object store of our own.

Every method blocks, and is safe beside other threads and processes. Paths are relative to the project, with
forward slashes, and decoded as `os.fsdecode` does it.
"""

import hashlib
import json
import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from goaltui.guard.model.marks import Permissions
from goaltui.guard.workspace import catalog, reuse, rules, watching
from goaltui.guard.workspace.disk import folders_of, parents
from goaltui.guard.workspace.git import Git, GitError, SnapshotError
from goaltui.guard.workspace.listing import Lister
from goaltui.guard.workspace.memory import Memory
from goaltui.guard.workspace.objects import Change, Edit, Objects
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.rules import Reason
from goaltui.guard.workspace.scan import Scan
from goaltui.guard.workspace.stat_cache import StatCache
from goaltui.paths import state_folder

__all__ = ["Change", "LeftOut", "SnapshotError", "Snapshots", "digest_of"]

# A fingerprint that nobody pinned may still be compared with a later one.
GRACE_SECONDS = 24 * 3600
_MAX_WATCHERS = 8
_PACKS = "packs"  # The catalog's view that lists the store's files.
_LEFT_OUT_BY_NAME = (Reason.IGNORED, Reason.LOG, Reason.CREDENTIALS)

# This process's watchers, by store and view, the longest unused first. Each is used under its store's lock.
_watchers: dict[tuple[Path, str], watching.Watcher] = {}


class _CatalogLostError(SnapshotError):
    """The catalog was damaged, and has been removed."""


@dataclass(frozen=True)
class LeftOut:
    """A path that a snapshot doesn't hold, and why. A folder's path ends in a slash."""

    path: str
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")


class Snapshots:
    """The snapshots of one working folder. Folders with the same `key` share their stored objects."""

    def __init__(self, root: Path, storage: Path, ignore: Sequence[str] = (), key: str = "") -> None:
        self.root = root.resolve()
        self._storage = storage.resolve()
        self.objects = Objects(self._storage / digest_of([key or str(self.root)]))
        self._ignore = rules.ignore_patterns(self.root, ignore, [self._storage, state_folder().resolve()])
        self.view = digest_of([str(self.root), *self._ignore])
        self._lister = Lister(self.root, self.objects.folder, self._ignore)
        self._latest: Scan | None = None
        self.size = 0
        """The bytes that the store took when this object last used it."""
        self.generation = b""
        """Changes whenever the store turns out to have lost something. It is known after the first use."""

    def take(self, *, quick: bool = False) -> str:
        """Store the project's files as they are, and return the tree id.

        A quick take may trust a watcher to know which files have changed.
        """
        return self._scan(quick=quick).memory.tree

    def left_out(self, *, just_taken: bool = False) -> list[LeftOut]:
        """List what a snapshot taken now would not hold, or what this object's last one doesn't."""
        scan = self._latest if just_taken and self._latest else self._scan()
        ignored = [path for prefix in scan.repositories for path in self._lister.ignored(prefix)]
        reasons = {path: rules.reason_for_ignored(path) for path in ignored}
        reasons |= scan.left_out
        occupied = folders_of(scan.memory.signatures)
        for path in (path for path, reason in scan.left_out.items() if reason is Reason.IGNORED):
            if folder := next((folder for folder in parents(path) if folder not in occupied), None):
                reasons[folder + "/"] = Reason.IGNORED
        return [
            LeftOut(path, reason.value)
            for path, reason in sorted(reasons.items())
            if not any(f"{folder}/" in reasons for folder in parents(path.removesuffix("/")))
        ]

    def is_ignored_by_goal(self, path: str) -> bool:
        return matches(path, self._ignore)

    def permissions(self, tree: str) -> Permissions | None:
        with self.locked() as known:
            return known.permissions(tree)

    def compose(self, base: str, other: str, paths: Iterable[str]) -> str:
        """Return `base` with these files as `other` has them. One that `other` lacks is removed."""
        differences = self.objects.differences(base, other)
        return self.edit(base, [Edit.to(path, differences[path][1]) for path in paths if path in differences])

    def edit(self, base: str, edits: Collection[Edit]) -> str:
        if not edits:
            return base
        with self.locked() as known:
            # Removals come first, as a file may take the place of a folder.
            tree = self.objects.write(base, iter(sorted(edits, key=lambda edit: bool(edit.mode))))
            known.note_taken(tree)
        return tree

    def changes(self, old: str, new: str) -> list[Change]:
        """List what differs, less the paths that are ignored now, which an earlier tree may still hold."""
        return [
            change for change in self.objects.changes(old, new) if not self.is_ignored_by_goal(change.path)
        ]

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
                listed = Git.users(self.root / prefix).paths("ls-files", "-z")
            except GitError as error:
                if not error.is_about_no_repository:
                    raise
            else:
                tracked |= files.intersection(prefix + path for path in listed)
        return tracked

    def has_commit(self, revision: str) -> bool:
        """Whether the user's repository has this commit."""
        is_plausible = is_repository(self.root) and re.fullmatch(r"\w[^\s\0:]{0,250}", revision)
        arguments = ("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        return bool(is_plausible and Git.users(self.root).ask(*arguments))

    def keep(self, owner: str, *trees: str) -> None:
        """Pin trees until their owner releases them or is forgotten."""
        with self.locked() as known:
            for tree in trees:
                if not known.knows(tree):
                    raise SnapshotError(f"No snapshot {tree[:12]} is stored. It may have been pruned.")
                known.pin(owner, tree)

    def kept(self, owner: str) -> set[str]:
        with self.locked() as known:
            return known.pinned(owner)

    def recover(self, owner: str, tree: str) -> bool:
        """Pin a tree that the store has lost track of, if it is whole here or in the user's repository."""
        with self.locked() as known:
            if not self.objects.is_whole(tree) and is_repository(self.root):
                with suppress(GitError):
                    reuse.copy_tree(self.root, tree, self.objects)
            if whole := self.objects.is_whole(tree):
                known.note_taken(tree)
                known.pin(owner, tree)
        return whole

    def release(self, owner: str, trees: Collection[str]) -> None:
        """Unpin some trees. The next collection frees them, however recent they are."""
        with self.locked() as known:
            known.unpin(owner, trees)
            known.age(trees)

    def forget(self, owner: str) -> None:
        with self.locked() as known:
            known.unpin(owner, known.pinned(owner))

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
                self._forget_what_is_damaged(known)
                yield known
                inventory = self.objects.inventory()
                self.size = self.objects.size(inventory)
                files = json.dumps(inventory).encode()
                known.memorize(_PACKS, {"files": files, "generation": self.generation})
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                (self.objects.folder / "catalog.sqlite").unlink(missing_ok=True)
                raise _CatalogLostError(
                    f"The checkpoints in {self.objects.folder} were damaged. Try again."
                ) from error
            raise SnapshotError(
                f"Cannot use the checkpoints in {self.objects.folder}: {error}. "
                "Check that the folder is writable and the disk is not full."
            ) from error

    def _forget_what_is_damaged(self, known: catalog.Catalog) -> None:
        """Mend the packs that have changed behind our back, and forget the trees that are no longer whole."""
        remembered = known.recall(_PACKS)
        self.generation = remembered.get("generation") or os.urandom(8)
        if damaged := self.objects.changed_since(json.loads(remembered.get("files", b"{}"))):
            for name in damaged:
                self.objects.mend(name)
            known.forget([tree for tree in known.trees() if not self.objects.is_whole(tree)])
            self.generation = os.urandom(8)

    def _scan(self, *, quick: bool = False) -> Scan:
        if not self.root.is_dir():
            raise SnapshotError(f"The project folder {self.root} is gone. Put it back, or clear the goal.")
        if Path.home().resolve().is_relative_to(self.root):
            raise SnapshotError(
                f"The project, {self.root}, takes in your whole home folder. Start the goal in a project's "
                "own folder, and run `git init` there if your home folder is a repository."
            )
        try:
            self._latest = self._scan_and_record(quick)
        except _CatalogLostError:
            self._latest = self._scan_and_record(quick)
        return self._latest

    def _scan_and_record(self, quick: bool) -> Scan:
        key = (self.objects.folder, self.view)
        with self.locked() as known:
            watcher = _watchers.pop(key, None)  # If the scan fails, its watcher goes with it.
            changed = watcher.changed_files() if watcher else None
            last = watcher.scan if watcher else None
            if quick and last and changed is not None and known.knows(last.memory.tree):
                scan = last
                scan.look_at(changed)
            else:
                stored = known.recall(self.view)
                memory = Memory.load(stored) if stored else reuse.memory_from_git(self._lister, self.objects)
                if changed is None:
                    watcher = watching.watch(self._lister, memory) if quick else None
                scan = Scan(self._lister, self.objects, memory)
                scan.look_at_all(_stat_cache(self.root, *key) if stored else None)
                known.memorize(self.view, memory.dump())
            omitted = (path for path, why in scan.left_out.items() if why not in _LEFT_OUT_BY_NAME)
            known.note_taken(scan.memory.tree, omitted)
            known.note_permissions(scan.memory.tree, scan.permissions)
            if watcher:
                watcher.scan = scan
                _watchers[key] = watcher
                for unused in list(_watchers)[:-_MAX_WATCHERS]:
                    _watchers.pop(unused, None)
        return scan


@lru_cache(maxsize=_MAX_WATCHERS)
def _stat_cache(root: Path, repository: Path, view: str) -> StatCache:
    return StatCache(root, repository)


def digest_of(parts: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:20]
