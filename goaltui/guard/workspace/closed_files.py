"""Puts back files that lie among writable ones, but that no shell may change.

The kernel can't close a path inside a writable folder. Checkpoints don't hold all such files either, as git's
hooks and ignored files are left out of them. So their content is kept in memory, which also keeps secrets off
the disk. The methods block.
"""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.disk import Disk, is_storable, parents, signature_of
from goaltui.guard.workspace.git import Git, GitError
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.writing import write_file

MOST_BYTES = 200 * 2**20
_FEW_PATHS = 100
# Protecting `package.json` must not stop a build from writing a copy of it.
_BUILD_FOLDERS = frozenset({"build", "dist", "target"})
_MARKS_OF_OTHER_TREES = frozenset({".git", "pyvenv.cfg", "CACHEDIR.TAG"})


class _Copy(NamedTuple):
    signature: int
    permissions: int
    content: tuple[str, bytes] | None  # Git's mode and the bytes, unless it is too large or unreadable.

    @classmethod
    def of(cls, status: os.stat_result, content: tuple[str, bytes] | None) -> "_Copy":
        return cls(signature_of(status), stat.S_IMODE(status.st_mode), content)


class _Listing(NamedTuple):
    signature: int
    folders: list[str]
    files: list[str]


@dataclass(frozen=True)
class PutBack:
    restored: list[Path]
    failed: list[Path]  # These stay as the shell left them.


class ClosedFiles:
    """The files under `root` that the patterns cover, less caches and what builds leave among them."""

    def __init__(self, root: Path, patterns: Sequence[str]) -> None:
        self._root = root
        self._patterns = tuple(patterns)
        self._named = {name for pattern in patterns for name in pattern.split("/")} - {"", "*", "**"}
        self._copies: dict[str, _Copy] = {}
        self._listings: dict[str, _Listing] = {}

    def remember(self) -> None:
        """Takes the files as they are now for the ones to keep."""
        disk, room, copies = Disk(self._root), MOST_BYTES, {}
        for path, status in sorted(self._present(disk).items(), key=lambda item: item[1].st_size):
            room -= status.st_size
            known = self._copies.get(path)
            if not known or known.signature != signature_of(status):
                content = _read(disk, path, status) if room >= 0 else None
                known = _Copy.of(status, content)
            copies[path] = known
        self._copies = copies

    def is_untouched(self) -> bool:
        """Tells whether `remember` and `changed` would surely find nothing new.

        It gives up rather than look at many paths, so an event loop can call it.
        """
        if not 0 < len(self._listings) + len(self._copies) <= _FEW_PATHS:
            return False
        known: dict[str, _Listing | _Copy] = {**self._listings, **self._copies}
        with suppress(OSError):
            return all(path in known for each in self._listings.values() for path in each.files) and all(
                signature_of(os.lstat(f"{self._root}/{path}")) == each.signature
                for path, each in known.items()
            )
        return False

    def changed(self) -> list[str]:
        """Returns the paths that were added, changed or deleted since `remember`."""
        disk = Disk(self._root)
        present = self._present(disk)
        # A remembered file counts even where its folder has come to look like a cache.
        present |= {
            path: found for path in self._copies.keys() - present.keys() if (found := _file(disk, path))
        }
        paths = [path for path in {*present, *self._copies} if self._differs(disk, path, present.get(path))]
        return sorted(set(paths) - self._by_products(paths))

    def put_back(self, paths: Sequence[str], aside: Path) -> PutBack:
        """Undoes these changes. What the shell wrote moves into `aside`, so that nothing is lost."""
        restored, failed = [], []
        for path in sorted(paths, key=self._copies.__contains__):  # A new file may be in an old one's way.
            try:
                self._put_back(path, aside)
                restored.append(self._root / path)
            except OSError:
                failed.append(self._root / path)
        if failed:  # One report of each is enough.
            self.remember()
        return PutBack(restored, failed)

    def accept(self, files: Sequence[Path]) -> None:
        """Takes the present state of these files for the one to keep, wherever it came from."""
        disk, copies = Disk(self._root), dict(self._copies)
        for path in (file.relative_to(self._root).as_posix() for file in files if self._root in file.parents):
            copies.pop(path, None)
            if matches(path, self._patterns) and (status := _file(disk, path)):
                copies[path] = _Copy.of(status, _read(disk, path, status))
        self._copies = copies

    def _put_back(self, path: str, aside: Path) -> None:
        file, copy = self._root / path, self._copies.get(path)
        if (copy and not copy.content) or file.parent.resolve() != file.parent:
            raise OSError("There is no copy, or a link now leads elsewhere.")
        if os.path.lexists(file):
            (aside / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, aside / path)
        if copy and copy.content:
            write_file(file, *copy.content)
            if not file.is_symlink():
                file.chmod(copy.permissions)

    def _differs(self, disk: Disk, path: str, status: os.stat_result | None) -> bool:
        copy = self._copies.get(path)
        if not copy or not status:
            return True
        if copy.signature == signature_of(status):
            return False
        same_size = copy.content and len(copy.content[1]) == status.st_size
        return not same_size or copy.content != _read(disk, path, status)

    def _by_products(self, paths: Sequence[str]) -> set[str]:
        """Returns the ignored files in a protected folder that is not itself ignored, such as `tests/a.o`."""
        tops = {path: self._top(path) for path in paths}
        inner = {path: top for path, top in tops.items() if top != path}
        ignored: set[str] = set()
        if inner and (self._root / ".git").exists():
            feed = [os.fsencode(f"./{path}\0") for path in {*inner, *inner.values()}]
            with suppress(GitError):  # It also fails when nothing is ignored.
                listed = Git.users(self._root).paths("check-ignore", "-z", "--stdin", feed=feed)
                ignored = {path.removeprefix("./") for path in listed}
        return {path for path, top in inner.items() if path in ignored and top not in ignored}

    def _top(self, path: str) -> str:
        """Returns the outermost protected folder above a path, or else the path."""
        folders = (f"{folder}/" for folder in parents(path))
        return next((folder for folder in folders if matches(folder, self._patterns)), path)

    def _present(self, disk: Disk) -> dict[str, os.stat_result]:
        return {path: status for path in self._walk() if (status := _file(disk, path))}

    def _walk(self) -> Iterator[str]:
        waiting = [""]
        while waiting:
            folder = waiting.pop()
            with suppress(OSError):
                signature = signature_of(os.lstat(f"{self._root}/{folder}"))
                listing = self._listings.get(folder)
                if not listing or listing.signature != signature:
                    listing = self._listings[folder] = _Listing(signature, *self._list(folder))
                waiting += listing.folders
                yield from listing.files

    def _list(self, folder: str) -> tuple[list[str], list[str]]:
        with os.scandir(self._root / folder) as found:
            entries = {each.name: each.is_dir(follow_symlinks=False) for each in found}
        if folder and not _MARKS_OF_OTHER_TREES.isdisjoint(entries) and not self._is_named(folder):
            return [], []
        folders = [f"{folder}{name}/" for name, is_folder in entries.items() if is_folder and name != ".git"]
        files = [folder + name for name, is_folder in entries.items() if not is_folder]
        return (
            [path for path in folders if self._may_hold_some(path) and not self._is_incidental(path)],
            [path for path in files if matches(path, self._patterns) and not self._is_incidental(path)],
        )

    def _may_hold_some(self, folder: str) -> bool:
        if matches(folder, self._patterns):
            return True
        if Path(folder).name in _BUILD_FOLDERS:
            return self._is_named(folder)
        return any(_may_reach(pattern, folder) for pattern in self._patterns)

    def _is_incidental(self, path: str) -> bool:
        """Running tests leaves caches and logs in any folder. They count only if a pattern names them."""
        reason = rules.reason_for_ignored(path)
        return reason in (rules.Reason.CACHE, rules.Reason.LOG) and not self._is_named(path)

    def _is_named(self, path: str) -> bool:
        return matches(Path(path).name, sorted(self._named))


def _may_reach(pattern: str, folder: str) -> bool:
    """Tells whether a pattern could fit anything in a folder."""
    if pattern.startswith("!"):
        return False
    if not pattern.startswith("/") or "**" in pattern:
        return True
    names = pattern.strip("/").split("/")
    return len(names) > folder.count("/") and matches(folder, ["/" + "/".join(names[: folder.count("/")])])


def _file(disk: Disk, path: str) -> os.stat_result | None:
    with suppress(OSError):
        if (status := disk.status(path)) and is_storable(status):
            return status
    return None


def _read(disk: Disk, path: str, status: os.stat_result) -> tuple[str, bytes] | None:
    with suppress(OSError):
        return disk.read(path, status)
    return None
