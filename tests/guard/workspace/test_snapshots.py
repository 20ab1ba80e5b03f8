"""Taking and comparing trees."""

import itertools
import os
import shutil
from random import Random

import pytest

from goaltui.guard.workspace import stat_cache
from goaltui.guard.workspace.snapshots import Change, SnapshotError, Snapshots
from tests.support.builder import ODD_NAMES, commit, git, let_files_rest, picture, scramble, stored, write


def test_staging_and_committing_change_nothing(project, snapshots):
    write(project, {"a": "1", "d/b": "2"})
    plain = snapshots.take()
    git(project, "init")
    assert snapshots.take() == plain
    assert not snapshots.has_commit("HEAD")
    commit(project)
    assert snapshots.take() == plain == git(project, "rev-parse", "HEAD^{tree}").decode().strip()


def test_has_commit(project, snapshots):
    commit(project, {"a": "1"})
    assert snapshots.has_commit(git(project, "rev-parse", "--short", "HEAD").decode().strip())
    assert not any(map(snapshots.has_commit, ["0" * 40, "deadbeef", snapshots.take(), "--all", "", "a\0"]))


def test_changes_and_diff(project, snapshots):
    write(project, {"edited": "1\n2\n", "gone": "1\n", "binary": b"\0\1", "script": ""})
    old = snapshots.take()
    write(project, {"edited": "1\n3\n4\n", "binary": b"\0\2", "*": b"caf\xe9\n"})
    (project / "gone").rename(project / "moved")
    (project / "script").chmod(0o755)
    new = snapshots.take()
    assert snapshots.changes(old, new) == [
        Change("*", "added", 1, 0),
        Change("binary", "modified", 0, 0),
        Change("edited", "modified", 2, 1),
        Change("gone", "deleted", 0, 1),
        Change("moved", "added", 1, 0),
        Change("script", "modified", 0, 0),
    ]
    assert snapshots.changes(new, new) == []
    assert snapshots.diff(old, new, ["edited"]).endswith(" 1\n-2\n+3\n+4\n")
    assert snapshots.diff(old, new, ["*"]).endswith("+caf\ufffd\n")


def test_a_diff_stops_at_its_limit(project, snapshots):
    empty = snapshots.take()
    write(project, {"long": "line\n" * 100_000})
    new = snapshots.take()
    assert snapshots.diff(empty, new, limit=200) == snapshots.diff(empty, new)[:200]


def test_odd_names_come_back_as_they_went_in(project, storage):
    snapshots = Snapshots(project, storage, ["unrelated"])
    empty = snapshots.take()
    files = {name: os.fsencode(name) for name in ODD_NAMES}
    write(project, files)
    tree = snapshots.take()
    assert stored(snapshots, tree) == files
    assert {change.path for change in snapshots.changes(empty, tree)} == files.keys()
    commit(project)
    assert snapshots.tracked(files) == files.keys()
    assert snapshots.take() == tree


def test_the_users_git_neither_interferes_nor_is_touched(project, snapshots, home, tmp_path, monkeypatch):
    content = b"$Id: kept $\r\nlower\r\n"
    commit(project, {".gitattributes": "* text eol=lf ident filter=upper -diff", "staged": "1"})
    write(project, {"a": content, "staged": "2"})
    git(project, "add", "staged")
    hook = f"touch {tmp_path}/ran"
    settings = f'[core]\nautocrlf = true\nfsmonitor = {hook}\n[filter "upper"]\nclean = {hook}\n'
    write(home, {".gitconfig": f"{settings}[diff]\nnoprefix = true\nexternal = {hook}"})
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE"):
        monkeypatch.setenv(name, str(tmp_path / "ran"))
    before = picture(project)

    old = snapshots.take()
    assert stored(snapshots, old)["a"] == content
    assert snapshots.tracked(["a", "staged"]) == {"staged"}
    assert snapshots.left_out() == []
    assert picture(project) == before
    write(project, {"a": "new\n"})
    assert "+++ b/a\n@@" in snapshots.diff(old, snapshots.take())
    assert not (tmp_path / "ran").exists()


def test_a_quick_edit_of_the_same_size_and_date_is_seen(project, snapshots):
    for number in range(10):
        write(project, {"a": str(number)})
        os.utime(project / "a", (1e9, 1e9))
        assert stored(snapshots, snapshots.take())["a"] == b"%d" % number


@pytest.mark.parametrize("many", [1000, 10])
def test_a_repeat_agrees_with_a_first_take_whatever_happens(tmp_path, monkeypatch, many):
    """The files are old enough for their status to be trusted. If they are many, git compares it."""
    monkeypatch.setattr(stat_cache, "MIN_FILES", many)
    random = Random(1)
    fresh = (tmp_path / f"fresh{number}" for number in itertools.count())
    projects = [Snapshots(tmp_path / name, tmp_path / "storage") for name in ("plain", "git", "nested")]
    for each in projects:
        write(each.root, {"/".join(path): "x" for path in itertools.product("abc", repeat=3)})
        write(each.root, dict.fromkeys([*ODD_NAMES, "still", "lib/still", "tracked.log", "hidden"], "x"))
    commit(tmp_path / "git")
    commit(tmp_path / "nested/lib")

    def check(snapshots):
        assert snapshots.take() == Snapshots(snapshots.root, next(fresh)).take()

    for round_number in range(2):
        let_files_rest()
        for each in projects:
            check(each)
            for file in (each.root / "still", each.root / "lib/still"):
                status = file.stat()
                file.write_text(str(round_number))
                os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
            write(each.root, {".gitignore": "" if round_number else "hidden"})
            for _ in range(7):
                scramble(each.root, random)
                check(each)
    git(tmp_path / "git", "rm", "--cached", "tracked.log")
    check(projects[1])
    (tmp_path / "nested/lib").rename(tmp_path / "outside")
    (tmp_path / "nested/lib").symlink_to(tmp_path / "outside")
    check(projects[2])


def test_missing_git_is_named(snapshots, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SnapshotError, match="Install git"):
        snapshots.take()


def test_checkpoints_outlive_their_project(project, snapshots):
    write(project, {"a": "x"})
    tree = snapshots.take()
    shutil.rmtree(project)
    with pytest.raises(SnapshotError, match="is gone"):
        snapshots.take()
    snapshots.collect()
    assert stored(snapshots, tree)["a"] == b"x"


@pytest.mark.parametrize("tree", ["1" * 40, "--help", ""])
def test_an_unknown_tree_is_an_error(snapshots, tree):
    known = snapshots.take()
    for ask in (lambda: stored(snapshots, tree)["a"], lambda: snapshots.changes(known, tree)):
        with pytest.raises(SnapshotError, match="No snapshot"):
            ask()
    with pytest.raises(SnapshotError, match="No snapshot"):
        snapshots.keep("goal", tree)
