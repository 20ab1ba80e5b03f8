"""Works out what going back to a goal's checkpoint means for the files, the safety copy and git's index."""

import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from goaltui.guard.model.journal import CheckpointKind
from goaltui.guard.model.marks import Mark, Period, SafetyCopy
from goaltui.guard.workspace import permissions, repository, restore, safety_copy
from goaltui.guard.workspace.disk import EXECUTABLE, SYMLINK, Entry, folders_of
from goaltui.guard.workspace.git import SnapshotError
from goaltui.guard.workspace.history import History, idle_periods
from goaltui.guard.workspace.restore import Restoration, RestorePlan
from goaltui.guard.workspace.snapshots import LeftOut
from goaltui.guard.workspace.writing import tidy

T = TypeVar("T")
EDITED_SINCE = "it was edited since, in a way that doesn't merge; --all overwrites it"
IGNORED_SINCE = "the goal has ignored it since"
NO_COPY = "it was too large for the safety copy"


class Rollback:
    """The way from `present` back to a checkpoint. Unless `whole`, it undoes only the goal's own changes."""

    def __init__(self, history: History, number: int, present: Mark, *, whole: bool = False) -> None:
        self._history, self._snapshots, self._present = history, history.snapshots, present
        self._checkpoint = history.checkpoint(number)
        self._chain = [*history.marks_from(number), present]
        self._start = self._chain[0]
        self._is_undo = self._checkpoint.kind is CheckpointKind.UNDO
        # An older version left no marks around its restores, so their changes would pass for the user's.
        self._whole = whole or (self._is_undo and self._start.begins is not Period.RESTORING)
        self._entries = cache(self._snapshots.objects.entries)
        written = list(restore.still_as_written(self._snapshots, self._checkpoint.tree))
        self.undo_tree = self._snapshots.edit(present.tree, written)
        """The present files, with those that only an earlier restore knows of."""
        self._files = self._checkpoints_files({edit.path for edit in written})
        self._restoration = self._with_safety_copy(self._files)
        self._index = self._index_entries()

    def plan(self) -> RestorePlan:
        plan = self._restoration.plan()
        return replace(plan, restage=sorted(self._index), warnings=list(self._warnings()))

    def carry_out(self) -> RestorePlan:
        """Return what was done. Once the first file is touched, a failure is reported and not raised."""
        plan, target = self.plan(), self._restoration.target
        written = {path: target[path] for path in plan.write if path in self._files.target}
        with self._snapshots.locked() as known:
            # The restore that this one undoes may have been killed while it wrote a file.
            tidy(self._snapshots.root, known.overwritten(self._checkpoint.tree), target)
            known.note_overwritten(self.undo_tree, written)
        done = self._restoration.carry_out(plan)
        if self._index and self._start.git:
            try:
                repository.stage(self._snapshots, self._index, self._start.git)
            except SnapshotError as error:
                return replace(done, left_alone=[*done.left_alone, LeftOut("git's index", str(error))])
        return replace(done, restage=plan.restage)

    def _others_changes(self, part: Callable[[Mark], T | None]) -> list[tuple[T, T]]:
        return [] if self._whole else idle_periods(self._chain, part)

    def _checkpoints_files(self, undone: set[str]) -> Restoration:
        changes = self._others_changes(self._with_permissions)
        tree, conflicts = self._history.replay(self._checkpoint.tree, changes)
        present, target = self._entries(self.undo_tree), self._entries(tree)
        left_out = self._history.left_out_at(self._checkpoint.number)
        surplus = present.keys() - target.keys() - undone
        spared = restore.left_out_of(self._snapshots, self._checkpoint.tree, surplus, left_out)
        start = self._with_permissions(replace(self._start, tree=self._checkpoint.tree))
        reasons = dict.fromkeys(spared, restore.NOT_IN_CHECKPOINT) | dict.fromkeys(conflicts, EDITED_SINCE)
        reasons |= dict.fromkeys(
            filter(self._snapshots.is_ignored_by_goal, target.keys() - present.keys()), IGNORED_SINCE
        )
        return Restoration(
            self._snapshots, present, target, self._permissions(start, changes, target), reasons
        )

    def _with_safety_copy(self, files: Restoration) -> Restoration:
        then, now = self._start.safety_copy, self._present.safety_copy
        if not now:
            return files
        if not then:
            hidden = {path: entry for path, entry in self._entries(now.tree).items() if path in files.target}
            return replace(files, present={**hidden, **files.present})
        changes = self._others_changes(lambda mark: mark.safety_copy)
        tree, conflicts = self._history.replay(then.tree, changes)
        present, target = self._entries(now.tree), dict(self._entries(tree))
        spared = {
            path: why for path, why in files.spared.items() if path not in target or path in files.target
        }
        for path in present.keys() - target.keys() - files.present.keys():
            # The copy looks at some files only, so one that it lacked may have been there all the same.
            if path in then.unsaved or not (self._is_undo or path.endswith(safety_copy.JOURNALS)):
                target[path] = present[path]
        logs = set(filter(safety_copy.is_log, present.keys() & target.keys()))
        target |= {path: present[path] for path in logs}
        spared |= dict.fromkeys(conflicts - logs - files.target.keys(), EDITED_SINCE)
        fates = self._history.own_changes_to_left_out(self._present)
        spared |= dict.fromkeys(fates.keys() & then.unsaved.keys() - files.target.keys(), NO_COPY)
        return Restoration(
            self._snapshots,
            {**present, **files.present},
            {**target, **files.target},
            {**self._permissions(then, changes, target), **files.permissions},
            spared,
        )

    def _with_permissions(self, mark: Mark) -> Mark:
        return mark if mark.permissions else replace(mark, permissions=self._snapshots.permissions(mark.tree))

    def _permissions(
        self,
        start: Mark | SafetyCopy,
        changes: Sequence[tuple[Mark, Mark] | tuple[SafetyCopy, SafetyCopy]],
        target: dict[str, Entry],
    ) -> dict[str, int]:
        """Return the permissions at the start, with the changes that others have made to them."""

        def of(files: Mark | SafetyCopy) -> dict[str, int]:
            return permissions.expand(files.permissions, self._entries(files.tree))

        bits = of(start)
        for old, new in changes:
            if old.permissions and (old.tree, old.permissions) != (new.tree, new.permissions):
                bits.update(of(new).items() - of(old).items())
        return {
            path: bits[path]
            for path, entry in target.items()
            if path in bits
            and entry.mode != SYMLINK
            and bool(bits[path] & stat.S_IXUSR) == (entry.mode == EXECUTABLE)
        } | {path: bits[path] for path in (f"{folder}/" for folder in folders_of(target)) if path in bits}

    def _index_entries(self) -> dict[str, str]:
        """Return the entries that make git's index stage what it staged at the checkpoint."""
        then, now = self._start.git, self._present.git
        if not then or not now or then.unfinished or now.unfinished:
            return {}
        wanted = {**now.committed, **then.staged}
        for old, new in self._others_changes(lambda mark: mark.git):
            restaged = {path for path, _ in old.staged.items() ^ new.staged.items()}
            for path in restaged | repository.changed_by_commits(self._snapshots.root, old.head, new.head):
                wanted.pop(path, None)
        index = repository.index_entries(self._snapshots.root) if wanted else {}
        return {path: entry for path, entry in wanted.items() if index.get(path, "") != entry}

    def _warnings(self) -> Iterator[str]:
        earlier = [mark for mark in self._history.marks if mark.checkpoints <= self._start.checkpoints]
        then = self._start.git or next((mark.git for mark in reversed(earlier) if mark.git), None)
        now = self._present.git
        if now and now.unfinished:
            yield f"A {now.unfinished} is under way. A restore doesn't end it, and leaves git's index alone."
        if then and now and then.branch != now.branch:
            yield f"The checkpoint comes from branch {then.branch}, and you are on {now.branch}."
        elif then and now and then.head != now.head:
            yield "HEAD has moved since the checkpoint. The restore changes files, and undoes no commit."
        if self._history.missed_its_stop and not self._whole:
            yield "Nothing recorded the goal's stop, so its last changes may stay. --all undoes them too."
