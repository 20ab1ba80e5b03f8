"""A first snapshot that builds on the user's git is the same as one that reads every file."""

import os
import shutil
from unittest.mock import Mock

import pytest

from goaltui.guard.workspace import reuse
from goaltui.guard.workspace.disk import Disk
from goaltui.guard.workspace.snapshots import Snapshots
from tests.support.builder import ODD_NAMES, commit, git, stored, write


@pytest.fixture
def read(monkeypatch):
    """The files that snapshots read. Even a small repository's objects are reused."""
    paths, original = [], Disk.read
    monkeypatch.setattr(reuse, "MIN_INDEX_BYTES", 0)
    monkeypatch.setattr(
        Disk, "read", lambda disk, path, status: paths.append(path) or original(disk, path, status)
    )
    return paths


def age_files(project):
    """Make git's index younger than every file, as it is in a repository at rest."""
    index = project / git(project, "rev-parse", "--git-path", "index").decode().strip()
    os.utime(index, (index.stat().st_mtime + 1,) * 2)


def on_disk(project, paths):
    return {path: (project / path).read_bytes() for path in paths}


@pytest.mark.parametrize("objects", ["loose", "packed", "on another disk", "borrowed"])
def test_clean_files_are_not_read_and_outlive_the_repository(
    project, tmp_path, storage, read, objects, monkeypatch
):
    files = {name: os.fsencode(name) for name in [*ODD_NAMES, "a", "d/b"]}
    commit(project, files)
    if objects != "loose":
        git(project, "gc")
    if objects == "on another disk":
        monkeypatch.setattr(os, "link", Mock(side_effect=OSError("Invalid cross-device link")))
    root = tmp_path / "clone" if objects == "borrowed" else project
    if objects == "borrowed":
        git(tmp_path, "clone", "--shared", str(project), "clone")
    age_files(root)
    snapshots = Snapshots(root, storage)
    tree = snapshots.take()
    assert read == []
    shutil.rmtree(project / ".git")
    assert stored(snapshots, tree) == files
    snapshots.collect()
    assert stored(snapshots, tree) == files


def test_whatever_differs_from_its_blob_is_read(project, storage, read):
    names = ["clean", "edited", "staged", "assumed", "skipped", "script", "gone", "dropped", "gen/ignored"]
    write(project, {".gitattributes": "crlf text\nupper filter=upper\n", "crlf": b"a\r\n", "upper": "abc"})
    git(project, "init")
    git(project, "config", "filter.upper.clean", "tr a-z A-Z")
    git(project, "config", "core.fileMode", "false")
    commit(project / "nested", {"inner": "1"})
    commit(project, dict.fromkeys(names, "1"))
    git(project, "update-index", "--assume-unchanged", "assumed")
    git(project, "update-index", "--skip-worktree", "skipped")
    write(project, dict.fromkeys(["edited", "staged", "assumed", "skipped", "new"], "22"))
    (project / "script").chmod(0o755)
    (project / "gone").unlink()
    git(project, "add", "staged", "script")
    git(project, "rm", "--cached", "dropped")
    age_files(project)
    snapshots = Snapshots(project, storage, ["gen"])
    tree = snapshots.take()
    held = {*names, ".gitattributes", "crlf", "upper", "new", "nested/inner"} - {"gone", "gen/ignored"}
    assert stored(snapshots, tree) == on_disk(project, held)
    assert snapshots.objects.entries(tree)["script"].mode == "100755"
    assert held - set(read) == {"clean", ".gitattributes"}
