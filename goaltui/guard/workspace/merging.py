"""Carries the changes between two trees over to a third."""

import tempfile
from pathlib import Path

from goaltui.guard.workspace.disk import SYMLINK, Entry
from goaltui.guard.workspace.git import Git, GitError
from goaltui.guard.workspace.objects import Edit, Objects
from goaltui.guard.workspace.snapshots import Snapshots


def merge(
    snapshots: Snapshots, ancestor: str, ours: str, theirs: str, *, markers: bool = False
) -> tuple[str, list[str]]:
    """Apply to `ours` what changed from `ancestor` to `theirs`. Return the tree, and the files that conflict.

    Those stay as `ours` has them. With `markers`, a text file gets conflict markers, and any other is theirs.
    """
    if ancestor in (ours, theirs):
        return theirs if ancestor == ours else ours, []
    our_changes = snapshots.objects.differences(ancestor, ours)
    edits, conflicts = [], []
    for path, (old, new) in snapshots.objects.differences(ancestor, theirs).items():
        _, mine = our_changes.get(path, (old, old))
        if mine == new:
            continue
        edit, clean = Edit.to(path, new), mine == old
        if not clean and old and mine and new and SYMLINK not in (old.mode, mine.mode, new.mode):
            edit, clean = _merge_entries(snapshots.objects, path, old, mine, new)
        if clean or markers:
            edits.append(edit)
        if not clean:
            conflicts.append(path)
    return snapshots.edit(ours, edits), conflicts


def merge_file(ancestor: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Return the merged content, and whether it is free of conflicts. A binary file in conflict is theirs."""
    if ancestor in (ours, theirs):
        return theirs if ancestor == ours else ours, True
    with tempfile.TemporaryDirectory() as name:
        folder, versions = Path(name), {"ours": ours, "ancestor": ancestor, "theirs": theirs}
        for version, content in versions.items():
            (folder / version).write_bytes(content)
        try:
            Git.own(folder).run("merge-file", *versions)
        except GitError:
            marked = (folder / "ours").read_bytes()
            return theirs if marked == ours else marked, False
        return (folder / "ours").read_bytes(), True


def _merge_entries(
    objects: Objects, path: str, ancestor: Entry, ours: Entry, theirs: Entry
) -> tuple[Edit, bool]:
    content, clean = merge_file(*objects.contents([ancestor, ours, theirs]))
    return Edit(path, ours.mode if theirs.mode == ancestor.mode else theirs.mode, content), clean
