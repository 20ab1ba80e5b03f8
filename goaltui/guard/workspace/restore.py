"""Putting the project's files back as a checkpoint has them, without losing anything.

A file is replaced or deleted only while its content is what a stored tree holds. All else is left alone.
"""

import os
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.disk import Disk, Entry, is_storable, parents
from goaltui.guard.workspace.git import SnapshotError
from goaltui.guard.workspace.objects import Edit
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.snapshots import LeftOut, Snapshots
from goaltui.guard.workspace.writing import files_in, tidy, write_file

NOT_IN_CHECKPOINT = "the checkpoint leaves it out"
NOT_SAVED = "no checkpoint would hold its present content"
IN_THE_WAY = "something that no checkpoint would hold is in the way"


@dataclass(frozen=True)
class RestorePlan:
    write: list[str]  # A folder, which ends in a slash, only gets its permissions back.
    delete: list[str]
    left_alone: list[LeftOut]
    """Where the project will still differ from the checkpoint. `Snapshots.left_out` lists the rest."""
    restage: list[str] = field(default_factory=list)  # Paths whose entry in git's index goes back.
    warnings: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.write or self.delete or self.restage)


@dataclass(frozen=True)
class Restoration:
    """The way from the files as they are to the files as they should be. Both are in the store."""

    snapshots: Snapshots
    present: Mapping[str, Entry]
    target: Mapping[str, Entry]
    permissions: Mapping[str, int] = field(default_factory=dict)
    spared: Mapping[str, str] = field(default_factory=dict)  # Why each of these paths is not to be touched.

    def plan(self) -> RestorePlan:
        disk = Disk(self.snapshots.root)
        left_alone = dict(self.spared)
        surplus = self.present.keys() - self.target.keys() - left_alone.keys()
        delete = {path for path in surplus if self._is_saved(disk, path)}
        left_alone |= dict.fromkeys(surplus - delete, NOT_SAVED)

        write = [path for path in self.permissions if path.endswith("/") and self._has_other_bits(disk, path)]
        spellings = {path.casefold(): path for path in delete}
        for path in self.target.keys() - self.spared.keys():
            entry = self.target[path]
            # Where case doesn't count, deleting one spelling takes the other with it.
            if (twin := spellings.get(path.casefold())) and disk.status(twin) == disk.status(path):
                write.append(path)
            elif self.present.get(path) == entry:
                if self._has_other_bits(disk, path):
                    write.append(path)
            elif _on_disk(disk, path)[0] != entry:
                if obstacle := self._obstacle(disk, path, delete):
                    left_alone[path] = obstacle
                else:
                    write.append(path)
        return RestorePlan(sorted(write), sorted(delete), _listed(left_alone))

    def carry_out(self, plan: RestorePlan) -> RestorePlan:
        """Return what was done. What failed is among the paths left alone. A kill leaves each file whole."""
        root = self.snapshots.root
        failed: dict[str, str] = {}

        def attempt(path: str, action: Callable[..., None], *arguments: object) -> None:
            try:
                # The user may have saved a file since the plan was made.
                if not path.endswith("/") and (obstacle := self._obstacle(Disk(root), path, set())):
                    failed[path] = obstacle
                else:
                    action(root / path, *arguments)
            except OSError as error:
                failed[path] = f"could not be changed: {error.strerror}"

        for path in plan.delete:
            attempt(path, Path.unlink)
        tidy(root, [*plan.delete, *plan.write], self.target)
        pending = {path: self.target[path] for path in plan.write if path in self.target}
        try:
            contents = self.snapshots.objects.contents(list(pending.values()))
            for path, content in zip(list(pending), contents, strict=True):
                attempt(path, write_file, pending.pop(path).mode, content, self.permissions.get(path))
        except SnapshotError as error:
            failed |= dict.fromkeys(pending, str(error))
        disk = Disk(root)
        for folder in sorted((path for path in self.permissions if path.endswith("/")), reverse=True):
            if self._has_other_bits(disk, folder):
                attempt(folder, Path.chmod, self.permissions[folder])
        return RestorePlan(
            [path for path in plan.write if path not in failed],
            [path for path in plan.delete if path not in failed],
            _listed({left.path: left.reason for left in plan.left_alone} | failed),
        )

    def _has_other_bits(self, disk: Disk, path: str) -> bool:
        with suppress(OSError):
            if path in self.permissions and (status := disk.status(path.removesuffix("/"))):
                is_same_kind = stat.S_ISDIR(status.st_mode) == path.endswith("/")
                return is_same_kind and stat.S_IMODE(status.st_mode) != self.permissions[path]
        return False

    def _is_saved(self, disk: Disk, path: str) -> bool:
        return path in self.present and _on_disk(disk, path)[0] == self.present[path]

    def _obstacle(self, disk: Disk, path: str, going: set[str]) -> str | None:
        """Say why this path must not be replaced, once the files in `going` are gone."""
        root = self.snapshots.root
        try:
            for folder in parents(path):
                if not disk.is_folder(folder) and disk.status(folder) and folder not in going:
                    return IN_THE_WAY
            if disk.is_folder(path):
                inside = (file.relative_to(root).as_posix() for file in files_in(root / path))
                return None if all(file in going for file in inside) else IN_THE_WAY
            status = disk.status(path)
        except OSError:
            return NOT_SAVED
        return None if status is None or self._is_saved(disk, path) else NOT_SAVED


def put_back(snapshots: Snapshots, before: str, now: str) -> RestorePlan:
    """Undo on disk the differences between two stored trees."""
    restoration = between(snapshots, now, before)
    return restoration.carry_out(restoration.plan())


def between(snapshots: Snapshots, present: str, target: str) -> Restoration:
    """The way from one stored tree to another, for the files in which they differ."""
    differences = snapshots.objects.differences(present, target)
    return Restoration(
        snapshots,
        present={path: old for path, (old, _) in differences.items() if old},
        target={path: new for path, (_, new) in differences.items() if new},
    )


def still_as_written(snapshots: Snapshots, undo: str) -> Iterator[Edit]:
    """Yield the files that the restore after checkpoint `undo` wrote, and that nobody has changed since.

    An undo takes them back even if the restored ignore rules hide them from a snapshot.
    """
    with snapshots.locked() as known:
        overwritten = known.overwritten(undo)
    disk = Disk(snapshots.root)
    for path, written in overwritten.items():
        entry, content = _on_disk(disk, path)
        if entry == written:
            yield Edit(path, written.mode, content)


def left_out_of(snapshots: Snapshots, tree: str, paths: Collection[str], also: Collection[str]) -> set[str]:
    """Return those of the paths that may have existed when the tree was taken, although it doesn't hold them.

    `also` names files and folders that are known to have been left out.
    """
    if not paths:
        return set()
    with snapshots.locked() as known:
        omitted = known.omitted(tree).union(also)
    entries = snapshots.objects.entries(tree)
    files = {path: entry for path, entry in entries.items() if f"/{path}".endswith("/.gitignore")}
    ignore_files = {
        path.removesuffix(".gitignore"): os.fsdecode(content).splitlines()
        for path, content in zip(files, snapshots.objects.contents(files.values()), strict=True)
    }
    return {
        path
        for path in paths
        if rules.reason_for_ignored(path) is not rules.Reason.IGNORED
        or not omitted.isdisjoint([path, *(f"{folder}/" for folder in parents(path))])
        or any(
            path.startswith(folder) and matches(path.removeprefix(folder), patterns)
            for folder, patterns in ignore_files.items()
        )
    }


def _on_disk(disk: Disk, path: str) -> tuple[Entry | None, bytes]:
    with suppress(OSError):
        status = disk.status(path)
        if status and is_storable(status) and status.st_size <= rules.MAX_TRACKED_BYTES:
            mode, content = disk.read(path, status)
            return Entry.of(mode, content), content
    return None, b""


def _listed(reasons: Mapping[str, str]) -> list[LeftOut]:
    return [LeftOut(path, reason) for path, reason in sorted(reasons.items())]
