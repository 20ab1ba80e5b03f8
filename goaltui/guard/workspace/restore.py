"""Putting the project's files back as a checkpoint has them, without losing anything.

A file is replaced or deleted only while its content is what a snapshot holds. All else is left alone.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.disk import Disk, Entry, is_storable, parents
from goaltui.guard.workspace.objects import Edit
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.snapshots import LeftOut, Snapshots
from goaltui.guard.workspace.writing import files_in, tidy, write_file

NOT_IN_CHECKPOINT = "the checkpoint leaves it out"
NOT_SAVED = "no checkpoint would hold its present content"
IN_THE_WAY = "something that no checkpoint would hold is in the way"


@dataclass(frozen=True)
class RestorePlan:
    write: list[str]
    delete: list[str]
    left_alone: list[LeftOut]
    """Where the project will still differ from the checkpoint. `Snapshots.left_out` lists the rest."""


def preview(snapshots: Snapshots, tree: str) -> RestorePlan:
    """What `restore` would do now."""
    return _Restoration(snapshots, tree).plan()


def restore(snapshots: Snapshots, tree: str, remember: Callable[[str], None]) -> RestorePlan:
    """Hand the present tree to `remember`, which must pin it, then restore. Returns what was done.

    After a kill, each file is whole, and restoring either tree finishes or undoes the job.
    """
    restoration = _Restoration(snapshots, tree)
    remember(restoration.present_tree)
    return restoration.carry_out(restoration.plan())


class _Restoration:
    def __init__(self, snapshots: Snapshots, tree: str) -> None:
        self._snapshots = snapshots
        self._root = snapshots.root
        self._target = snapshots.objects.entries(tree)
        taken = snapshots.take()
        with snapshots.locked() as known:
            self._omitted = known.omitted(tree)
            self._undoable = known.overwritten(tree)
            # An undo takes back what a restore wrote, even where the restored ignore rules hide it.
            # So the present must hold those files too.
            self._undone: set[str] = set()
            self.present_tree = snapshots.objects.write(taken, self._still_as_written())
            known.note_taken(self.present_tree, known.omitted(taken))
        self._present = snapshots.objects.entries(self.present_tree)

    def plan(self) -> RestorePlan:
        disk = Disk(self._root)
        left_alone: dict[str, str] = {}
        surplus = self._present.keys() - self._target.keys()
        spared = self._left_out_of_target(surplus - self._undone)
        delete = set()
        for path in surplus:
            if path in spared:
                left_alone[path] = NOT_IN_CHECKPOINT
            elif self._is_saved(disk, path):
                delete.add(path)
            else:
                left_alone[path] = NOT_SAVED

        write = []
        spellings = {path.casefold(): path for path in delete}
        for path, entry in self._target.items():
            # Where case doesn't count, deleting one spelling takes the other with it.
            if (twin := spellings.get(path.casefold())) and disk.status(twin) == disk.status(path):
                write.append(path)
            elif self._present.get(path) != entry and _on_disk(disk, path)[0] != entry:
                if obstacle := self._obstacle(disk, path, delete):
                    left_alone[path] = obstacle
                else:
                    write.append(path)
        return RestorePlan(sorted(write), sorted(delete), _listed(left_alone))

    def carry_out(self, plan: RestorePlan) -> RestorePlan:
        entries = {path: self._target[path] for path in plan.write}
        with self._snapshots.locked() as known:
            known.note_overwritten(self.present_tree, entries)
        failed: dict[str, str] = {}

        def attempt(path: str, action: Callable[..., None], *arguments: object) -> None:
            try:
                # The user may have saved a file since the plan was made.
                if obstacle := self._obstacle(Disk(self._root), path, set()):
                    failed[path] = obstacle
                else:
                    action(self._root / path, *arguments)
            except OSError as error:
                failed[path] = f"could not be changed: {error.strerror}"

        for path in plan.delete:
            attempt(path, Path.unlink)
        tidy(self._root, [*plan.delete, *self._undoable], self._target)
        contents = self._snapshots.objects.contents(entries.values())
        for (path, entry), content in zip(entries.items(), contents, strict=True):
            attempt(path, write_file, entry.mode, content)
        return RestorePlan(
            [path for path in plan.write if path not in failed],
            [path for path in plan.delete if path not in failed],
            _listed({left.path: left.reason for left in plan.left_alone} | failed),
        )

    def _still_as_written(self) -> Iterator[Edit]:
        disk = Disk(self._root)
        for path, written in self._undoable.items():
            entry, content = _on_disk(disk, path)
            if entry == written:
                self._undone.add(path)
                yield Edit(path, written.mode, content)

    def _left_out_of_target(self, paths: set[str]) -> set[str]:
        """Return the paths that may have existed at the checkpoint, although it doesn't hold them."""
        files = {path: entry for path, entry in self._target.items() if Path(path).name == ".gitignore"}
        ignore_files = {
            path.removesuffix(".gitignore"): os.fsdecode(content).splitlines()
            for path, content in zip(files, self._snapshots.objects.contents(files.values()), strict=True)
        }
        return {
            path
            for path in paths
            if rules.reason_for_ignored(path) is not rules.Reason.IGNORED
            or any(
                path.startswith(folder) and matches(path.removeprefix(folder), patterns)
                for folder, patterns in ignore_files.items()
            )
            or not self._omitted.isdisjoint([path, *(f"{folder}/" for folder in parents(path))])
        }

    def _is_saved(self, disk: Disk, path: str) -> bool:
        return path in self._present and _on_disk(disk, path)[0] == self._present[path]

    def _obstacle(self, disk: Disk, path: str, going: set[str]) -> str | None:
        """Why this path must not be replaced, once the files in `going` are gone."""
        try:
            for folder in parents(path):
                if not disk.is_folder(folder) and disk.status(folder) and folder not in going:
                    return IN_THE_WAY
            if disk.is_folder(path):
                inside = (file.relative_to(self._root).as_posix() for file in files_in(self._root / path))
                return None if all(file in going for file in inside) else IN_THE_WAY
            status = disk.status(path)
        except OSError:
            return NOT_SAVED
        return None if status is None or self._is_saved(disk, path) else NOT_SAVED


def _on_disk(disk: Disk, path: str) -> tuple[Entry | None, bytes]:
    with suppress(OSError):
        status = disk.status(path)
        if status and is_storable(status) and status.st_size <= rules.MAX_TRACKED_BYTES:
            mode, content = disk.read(path, status)
            return Entry.of(mode, content), content
    return None, b""


def _listed(reasons: Mapping[str, str]) -> list[LeftOut]:
    return [LeftOut(path, reason) for path, reason in sorted(reasons.items())]
