"""A git object store of our own. It has no refs, so there is no lock file for a kill to leave behind."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from goaltui.guard.workspace.disk import Entry
from goaltui.guard.workspace.git import Git, GitError, SnapshotError, split_paths

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_MAX_PACKS = 100
_HEAD = b"ref: refs/heads/none\n"

Inventory = Mapping[str, Sequence[int]]
Kind = Literal["added", "modified", "deleted"]
_KINDS: dict[str, Kind] = {"A": "added", "D": "deleted"}


@dataclass(frozen=True)
class Change:
    """How one file differs between two trees. A binary file counts no lines."""

    path: str
    kind: Kind
    added: int
    removed: int


@dataclass(frozen=True)
class Edit:
    """One step from a tree to the next. Without a mode, the path is removed."""

    path: str
    mode: str = ""
    content: bytes = b""
    blob: str = ""  # Names stored content, in place of `content`.

    @classmethod
    def to(cls, path: str, entry: Entry | None) -> "Edit":
        return cls(path, entry.mode, blob=entry.blob) if entry else cls(path)


class Objects:
    def __init__(self, folder: Path, git: Git | None = None) -> None:
        self.folder = folder
        self.packs = folder / "objects" / "pack"
        self._git = git or Git.own(folder)

    def create(self) -> None:
        """Make whatever is missing of an empty repository."""
        self.packs.mkdir(parents=True, exist_ok=True)
        (self.folder / "refs").mkdir(exist_ok=True)
        head = self.folder / "HEAD"
        if not head.exists() or head.read_bytes() != _HEAD:
            head.write_bytes(_HEAD)

    def write(self, base: str, edits: Iterator[Edit], *, compress: bool = True) -> str:
        """Apply the edits to `base` and return the new tree. What is new is stored as one pack."""
        first = next(edits, None)
        if first is None:
            return base
        script = _import_script(base, chain([first], edits))
        plain = () if compress else ("-c", "pack.compression=0", "-c", "core.bigFileThreshold=64k")
        tree = self._git.run(*plain, "fast-import", "--quiet", "--done", feed=script).data.split()[2].decode()
        if sum(name.endswith(".pack") for name in os.listdir(self.packs)) > _MAX_PACKS:  # noqa: PTH208
            with suppress(GitError):  # Many packs are only slower.
                self._git.run("repack", "--geometric=2", "-d", "-n", "-q", "--no-write-bitmap-index")
        return tree

    def add_pack(self, chunks: Iterable[bytes]) -> None:
        self._git.run("index-pack", "--stdin", feed=chunks)

    def size(self, inventory: Inventory | None = None) -> int:
        """Return the bytes that the store takes. A pack that is shared with the user's git takes none."""
        return sum(size for size, time in (inventory or self.inventory()).values() if time)

    def inventory(self) -> Inventory:
        """Return each stored file's size and time. A shared one has no time, as the user's git sets it."""
        with os.scandir(self.packs) as files:
            statuses = {file.name: os.stat(file) for file in files}  # noqa: PTH116
        return {name: (s.st_size, s.st_mtime_ns if s.st_nlink == 1 else 0) for name, s in statuses.items()}

    def changed_since(self, inventory: Inventory) -> list[str]:
        present = self.inventory()
        return [
            name
            for name, (size, time) in inventory.items()
            if name not in present or present[name][0] != size or (time and present[name][1] not in (0, time))
        ]

    def mend(self, name: str) -> None:
        """Check the pack that this file belongs to, and index it anew or set it aside."""
        pack = (self.packs / name).with_suffix(".pack")
        try:
            self._git.run("verify-pack", str(pack))
        except GitError:
            _delete(pack.with_suffix(".idx"))
            try:
                self._git.run("index-pack", str(pack))
            except GitError:  # Git would not replace it with a sound pack of the same name.
                with suppress(FileNotFoundError):
                    pack.replace(self.packs / f"broken-{pack.stem}")

    def is_whole(self, tree: str) -> bool:
        """Tell whether the store has the tree and all its files."""
        try:
            return self.folder.is_dir() and bool(self._git.run("rev-list", "--objects", "--quiet", tree))
        except GitError:
            return False

    def retain(self, trees: Collection[str]) -> None:
        """Drop everything that these trees don't need, the leavings of killed processes included."""
        old = list(self.packs.iterdir())
        wanted = [f"{tree}\n".encode() for tree in trees]
        target = str(self.packs / "pack")
        packed = self._git.run("pack-objects", "--revs", "--window=0", "-q", target, feed=wanted)
        kept = {f"pack-{name}" for name in packed.data.decode().split()}
        strays = [
            *self.folder.glob("objects/??/*"),
            *self.folder.glob("fast_import_crash_*"),
            *self.folder.glob("stat-*"),
        ]
        # An index goes before its pack, so that git never counts on a pack that is gone.
        for file in sorted([*old, *strays], key=lambda file: file.suffix != ".idx"):
            if file.stem not in kept:
                _delete(file)

    def entries(self, tree: str) -> dict[str, Entry]:
        lines = split_paths(self._query(["ls-tree", "-r", "-z"], [tree]))
        return {line[53:]: Entry(line[:6], line[12:52]) for line in lines}  # "<mode> blob <id>\t<path>"

    def contents(self, entries: Iterable[Entry]) -> Iterator[bytes]:
        questions = "".join(f"{entry.blob}\n" for entry in entries).encode()
        with self._git.start("cat-file", "--batch=%(objectsize)", feed=[questions]) as (output, _):
            for header in output:
                size = int(header) if header.strip().isdigit() else -1
                content = output.read(size) if size >= 0 else b""
                if len(content) != size or output.read(1) != b"\n":
                    raise SnapshotError(f"The checkpoints in {self.folder} are damaged. Try another one.")
                yield content

    def differences(self, old: str, new: str) -> dict[str, tuple[Entry | None, Entry | None]]:
        """Return what each tree holds for every path in which they differ."""
        fields = split_paths(self._query(["diff-tree", "-r", "-z"], [old, new])) if old != new else []
        differences = {}
        for line, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = line[1:].split()
            differences[path] = (
                Entry.unless_absent(old_mode, old_blob),
                Entry.unless_absent(new_mode, new_blob),
            )
        return differences

    def changes(self, old: str, new: str) -> list[Change]:
        fields = split_paths(self._query(["diff-tree", "-r", "-z", "--raw", "--numstat"], [old, new]))
        # First a status and a path for each file, then a line of counts for each.
        count = len(fields) // 3
        changes = []
        for status, counts in zip(fields[: 2 * count : 2], fields[2 * count :], strict=True):
            added, removed, path = counts.split("\t", 2)
            lines = (0, 0) if added == "-" else (int(added), int(removed))
            changes.append(Change(path, _KINDS.get(status[-1], "modified"), *lines))
        return changes

    def patch(self, old: str, new: str) -> bytes:
        """Return a patch that `git apply` takes, with the content of binary files."""
        return self._query(["diff-tree", "-r", "--patch", "--binary"], [old, new])

    def diff(self, old: str, new: str, paths: Sequence[str], limit: int | None) -> bytes:
        return self._query(["diff-tree", "-r", "--patch"], [old, new], paths, limit)

    def _query(
        self, command: list[str], trees: list[str], paths: Sequence[str] = (), limit: int | None = None
    ) -> bytes:
        missing = (
            f"No snapshot {' or '.join(tree[:12] for tree in trees)} is stored. It may have been pruned."
        )
        if not self.packs.is_dir() or not all(re.fullmatch("[0-9a-f]{40}", tree) for tree in trees):
            raise SnapshotError(missing)
        literal = [f":(literal){path}" for path in paths]
        try:
            return self._git.run(*command, *trees, "--", *literal, limit=limit).data
        except GitError as error:
            raise SnapshotError(f"{missing} ({error})") from error


def _import_script(base: str, edits: Iterable[Edit]) -> Iterator[bytes]:
    yield b"commit refs/heads/none\ncommitter <> 0 +0000\ndata 0\n"
    if base != EMPTY_TREE:
        yield b'M 040000 %s ""\n' % base.encode()
    for edit in edits:
        path = os.fsencode(edit.path).replace(b"\\", rb"\\").replace(b'"', rb"\"").replace(b"\n", rb"\n")
        if edit.blob:
            yield b'M %s %s "%s"\n' % (edit.mode.encode(), edit.blob.encode(), path)
        elif edit.mode:
            yield b'M %s inline "%s"\ndata %d\n' % (edit.mode.encode(), path, len(edit.content))
            yield edit.content
            yield b"\n"
        else:
            yield b'D "%s"\n' % path
    # Ask for the tree, then abandon the branch so that no ref is written.
    yield b'ls ""\n\nreset refs/heads/none\n\ndone\n'


def _delete(file: Path) -> None:
    with suppress(FileNotFoundError):
        if os.name == "nt":  # Windows deletes no read-only file.
            file.chmod(0o600)
        file.unlink()
