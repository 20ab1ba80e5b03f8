"""Tells a goal's own changes from those that were made while it was not working.

Its marks divide time into periods. To leave the idle ones out of a diff or a restore, their changes are
replayed on the checkpoint that it starts from.
"""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

from goaltui.guard.model.journal import Checkpoint, CheckpointKind
from goaltui.guard.model.marks import Mark, Period, SafetyCopy
from goaltui.guard.workspace import merging, repository, restore, safety_copy
from goaltui.guard.workspace.git import SnapshotError
from goaltui.guard.workspace.snapshots import Snapshots

T = TypeVar("T")
NOW = sys.maxsize  # The place of the present among the checkpoints.


class Replayed(NamedTuple):
    tree: str
    conflicts: set[str]


@dataclass(frozen=True)
class History:
    """A goal's checkpoints and marks. Its methods block on git, and need no store."""

    snapshots: Snapshots
    checkpoints: Sequence[Checkpoint]
    recorded: Sequence[Mark]
    is_working: bool

    @cached_property
    def marks(self) -> list[Mark]:
        """The recorded marks, with a guess for each start or stop that no guard saw."""
        marks = list(self.recorded)
        if self.checkpoints and not (
            marks and marks[0].begins is Period.WORKING and marks[0].checkpoints <= 1
        ):
            first = self.checkpoints[0]
            marks.insert(0, Mark(begins=Period.WORKING, checkpoints=first.number + 1, tree=first.tree))
        filled = []
        for mark, following in zip(marks, [*marks[1:], None], strict=False):
            filled.append(mark)
            has_stopped = following.begins is Period.RESTORING if following else not self.is_working
            if mark.begins is Period.WORKING and has_stopped:
                filled.append(self._guessed_stop(mark, following.checkpoints if following else NOW))
        return filled

    @cached_property
    def stop(self) -> Mark:
        """The mark at which the goal's work last stopped."""
        return [following for mark, following in pairwise(self.marks) if mark.begins is Period.WORKING][-1]

    @property
    def missed_its_stop(self) -> bool:
        """Whether the goal may have changed files after its last checkpoint, which nothing recorded."""
        return bool(self.recorded) and not self.is_working and self.stop not in self.recorded

    def checkpoint(self, number: int) -> Checkpoint:
        if found := next((each for each in self.checkpoints if each.number == number), None):
            return found
        if not self.checkpoints:
            raise SnapshotError("No checkpoint was taken.")
        last = self.checkpoints[-1].number
        why = "It was thinned out or lost" if 0 <= number < last else f"Its last is {last}"
        raise SnapshotError(f"The goal has no checkpoint {number}. {why}.")

    def number_of(self, tree: str | None) -> int:
        """Return the number of the latest checkpoint with this tree, or else that of the start."""
        return max((each.number for each in self.checkpoints if each.tree == tree), default=0)

    def observe(self, begins: Period = Period.IDLE, *, safety_limit: int | None = None) -> Mark:
        """Record the project as it is. With a limit in bytes, look for more files for the safety copy."""
        snapshots = self.snapshots
        tree = snapshots.take(quick=begins is Period.WORKING)  # That also starts a watcher for its turns.
        earlier = next((mark.safety_copy for mark in reversed(self.recorded) if mark.safety_copy), None)
        if safety_limit is None:
            left_out, copy = [], earlier and safety_copy.repeat(snapshots, earlier)
        else:
            left_out = snapshots.left_out(just_taken=True)
            paths = {
                *safety_copy.irreplaceable(snapshots, left_out, logs=True),
                *(earlier.paths if earlier else ()),
            }
            copy = safety_copy.take(snapshots, paths, safety_limit)
        last = self.recorded[-1].git if self.recorded else None
        return Mark(
            begins=begins,
            checkpoints=NOW,
            tree=tree,
            permissions=snapshots.permissions(tree),
            left_out=tuple(each.path for each in left_out),
            safety_copy=copy,
            # No work may begin while the user's uncommitted work is unknown.
            git=repository.read_state(snapshots, last, needed=begins is Period.WORKING),
        )

    def observe_for_restore(self, number: int) -> Mark:
        """Record the project, with a copy of the checkpoint's files that have since been ignored or grown."""
        mark, root = self.observe(Period.RESTORING), self.snapshots.root
        differences = self.snapshots.objects.differences(self.checkpoint(number).tree, mark.tree)
        missing = [path for path, (_, now) in differences.items() if not now]
        if mark.safety_copy and (hidden := [path for path in missing if os.path.lexists(root / path)]):
            wider = replace(mark.safety_copy, paths=(*mark.safety_copy.paths, *hidden))
            return replace(mark, safety_copy=safety_copy.repeat(self.snapshots, wider))
        return mark

    def own_changes(self, now: str | None = None, *, since: int = 0) -> tuple[str, str]:
        """Return two trees that differ by what the goal did after a checkpoint.

        The second is `now` if that is given. Else it is the present, or the files as the goal left them.
        """
        start, chain = self.checkpoint(since), self.marks_from(since)
        if now is None and not self.is_working and self.stop in chain:
            chain = chain[: max(place for place, mark in enumerate(chain) if mark is self.stop) + 1]
        else:
            chain.append(Mark(begins=Period.IDLE, checkpoints=NOW, tree=now or self.snapshots.take()))
        return self.replay(start.tree, idle_periods(chain, lambda mark: mark)).tree, chain[-1].tree

    def real_changes(self, now: str, *, since: int) -> tuple[str, str]:
        """Return `own_changes`, less the files that have only come into the trees or gone out of them.

        That happens when the ignore rules change.
        """
        snapshots, (before, after) = self.snapshots, self.own_changes(now, since=since)
        changed = snapshots.objects.differences(before, after)
        added = [path for path, (old, _) in changed.items() if not old]
        revealed = restore.left_out_of(snapshots, self.checkpoint(since).tree, added, self.left_out_at(since))
        hidden = filter(snapshots.is_ignored_by_goal, changed)
        return snapshots.compose(before, after, {*revealed, *hidden}), after

    def left_out_at(self, number: int) -> tuple[str, ...]:
        """Return the paths that were last known to be left out when a checkpoint was taken."""
        earlier = [mark for mark in self.marks if mark.checkpoints <= number + 1]
        return next((mark.left_out for mark in reversed(earlier) if mark.left_out), ())

    def own_changes_between(self, first: int, last: int) -> tuple[str, str]:
        if first > last:
            return self.own_changes_between(last, first)[::-1]
        marks = [mark for mark in self.marks if mark.checkpoints <= last]
        return replace(self, recorded=marks, is_working=True).own_changes(
            self.checkpoint(last).tree, since=first
        )

    def own_changes_to_left_out(self, present: Mark | None) -> dict[str, str]:
        """Say what the goal did to the files that no checkpoint holds. `present` ends an open period."""
        changes = {}
        marks = [*self.recorded, *([present] if present else [])]
        for old, new in periods(marks, Period.WORKING, lambda mark: mark.safety_copy):
            differences = self.snapshots.objects.differences(old.tree, new.tree)
            touched = {path for path, (was, _) in differences.items() if was}
            touched.update(path for path, _ in old.unsaved.items() - new.unsaved.items())
            for path in touched:
                remains = path in new.unsaved or (path in differences and differences[path][1])
                if not path.endswith(safety_copy.JOURNALS) and not (remains and safety_copy.is_log(path)):
                    fate = "modified" if remains else "deleted"
                    changes[path] = f"{fate}, and has no copy" if path in old.unsaved else fate
        return dict(sorted(changes.items()))

    def marks_from(self, number: int) -> list[Mark]:
        """Return the marks from a checkpoint on. If it has no mark of its own, one stands in."""
        later = [mark for mark in self.marks if mark.checkpoints > number]
        if later and later[0].checkpoints == number + 1:
            return later
        begins = next((m.begins for m in reversed(self.marks) if m.checkpoints <= number), Period.WORKING)
        return [Mark(begins=begins, checkpoints=number + 1, tree=self.checkpoint(number).tree), *later]

    def replay(
        self, tree: str, changes: Iterable[tuple[Mark, Mark] | tuple[SafetyCopy, SafetyCopy]]
    ) -> Replayed:
        conflicts: set[str] = set()
        for old, new in changes:
            tree, unmerged = merging.merge(self.snapshots, old.tree, tree, new.tree)
            conflicts.update(unmerged)
        return Replayed(tree, conflicts)

    def _guessed_stop(self, start: Mark, before: int) -> Mark:
        own = [
            Mark(begins=Period.IDLE, checkpoints=each.number + 1, tree=each.tree)
            for each in self.checkpoints
            if start.checkpoints <= each.number < before and each.kind is not CheckpointKind.UNDO
        ]
        return own[-1] if own else Mark(begins=Period.IDLE, checkpoints=start.checkpoints, tree=start.tree)


def periods(marks: Iterable[Mark], kind: Period, part: Callable[[Mark], T | None]) -> list[tuple[T, T]]:
    """Return one part of the marks at the start and the end of each period of a kind.

    A mark that lacks this part is passed over, so the period before it runs on.
    """
    known = [(mark.begins, value) for mark in marks if (value := part(mark))]
    return [(old, new) for (begins, old), (_, new) in pairwise(known) if begins is kind]


def idle_periods(marks: Iterable[Mark], part: Callable[[Mark], T | None]) -> list[tuple[T, T]]:
    return periods(marks, Period.IDLE, part)
