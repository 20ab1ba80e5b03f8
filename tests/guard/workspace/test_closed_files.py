import shutil

import pytest

from goaltui.guard.workspace import closed_files
from goaltui.guard.workspace.closed_files import ClosedFiles
from tests.support.builder import commit, write

FILES = {"tests/test_a.py": "a", "tests/deep/b.py": "b", "src/c.snap": "c", "src/c.py": "code"}


@pytest.fixture
def project(tmp_path):
    commit(tmp_path / "project", {**FILES, ".gitignore": "*.o\n.env\ndata/\ndist/\n"})
    return (tmp_path / "project").resolve()


def remembered(project, *patterns):
    closed = ClosedFiles(project, patterns)
    closed.remember()
    return closed


def test_changes_are_undone_and_what_the_shell_wrote_is_kept(project, tmp_path):
    write(project, {".env": "SECRET=1", "data/gold": "1"})
    (project / ".env").chmod(0o600)
    closed = remembered(project, "tests", "/src/*.snap", ".env", "data/")
    write(project, {"tests/test_a.py": "x", "tests/new.py": "new", "src/c.snap": "y", "src/c.py": "work"})
    shutil.rmtree(project / "tests/deep")
    shutil.rmtree(project / "data")
    (project / ".env").unlink()

    done = closed.put_back(closed.changed(), tmp_path / "aside")

    assert (len(done.restored), done.failed, closed.changed()) == (6, [], [])
    expected = {**FILES, "src/c.py": "work", ".env": "SECRET=1", "data/gold": "1"}
    assert {path: (project / path).read_text() for path in expected} == expected
    assert (project / ".env").stat().st_mode & 0o777 == 0o600
    assert not (project / "tests/new.py").exists()
    assert [(tmp_path / "aside/tests" / name).read_text() for name in ("new.py", "test_a.py")] == ["new", "x"]


@pytest.mark.parametrize("path", ["tests/test_a.py", "tests/deep/new.py", "opencode.json"])
def test_a_quick_look_misses_no_change_until_it_has_been_remembered(project, path):
    closed = remembered(project, "/tests", "/opencode.json")
    write(project, {"src/c.py": "work"})
    assert closed.is_untouched()
    write(project, {path: "changed"})
    assert not closed.is_untouched()
    assert closed.changed() == [path]
    assert not closed.is_untouched()
    closed.remember()
    assert closed.is_untouched()


def test_what_builds_and_test_runs_leave_is_no_change(project):
    write(project, {"tests/old.o": "stale", "package.json": "{}"})
    closed = remembered(project, "tests", "package.json")
    left = ["tests/old.o", "tests/new.o", "tests/__pycache__/a.pyc", "tests/run.log", "dist/package.json"]
    write(
        project, dict.fromkeys([*left, "node_modules/x/package.json", "env/pyvenv.cfg", "env/tests/a"], "x")
    )
    write(project, {"tests/test_a.py": "a"})
    assert closed.changed() == []


def test_nothing_is_written_through_a_link_that_replaced_a_folder(project, tmp_path):
    closed = remembered(project, "*.snap")
    (tmp_path / "elsewhere").mkdir()
    shutil.rmtree(project / "src")
    (project / "src").symlink_to(tmp_path / "elsewhere")
    assert closed.put_back(closed.changed(), tmp_path / "aside").failed == [project / "src/c.snap"]
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_file_too_large_to_remember_is_reported_once_and_left(project, tmp_path, monkeypatch):
    monkeypatch.setattr(closed_files, "MOST_BYTES", 3)
    closed = remembered(project, "src")
    write(project, {"src/c.py": "changed", "src/c.snap": "changed"})
    done = closed.put_back(closed.changed(), tmp_path / "aside")
    assert (done.restored, done.failed) == ([project / "src/c.snap"], [project / "src/c.py"])
    assert ((project / "src/c.py").read_text(), closed.changed()) == ("changed", [])


def test_one_goal_does_not_bring_back_what_another_has_undone(project, tmp_path):
    first = remembered(project, "tests")
    write(project, {"tests/test_a.py": "planted", "tests/new.py": "planted"})
    second = remembered(project, "tests")
    second.accept(first.put_back(first.changed(), tmp_path / "aside").restored)
    assert second.changed() == []
