"""A quick snapshot is the same as one that looks at every file."""

import sys
from random import Random

import pytest

from goaltui.guard.workspace import watching
from goaltui.guard.workspace.scan import Scan
from goaltui.guard.workspace.snapshots import Snapshots
from tests.support.builder import ODD_NAMES, commit, make_large, scramble, stored, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is watched")


@pytest.fixture
def full_looks(project, snapshots, monkeypatch):
    """Starts a watcher, and counts the times that it was not enough."""
    commit(project, {".gitignore": "out/\n*.o", "src/a": "1", "out/tracked": "1"})
    commit(project / "lib", {"inner": "1"})
    (project / "empty").mkdir()
    looks, original = [], Scan.look_at_all
    monkeypatch.setattr(watching, "MIN_FILES", 0)
    snapshots.take(quick=True)
    monkeypatch.setattr(Scan, "look_at_all", lambda *given: looks.append(given) or original(*given))
    return looks


def test_changed_files_need_no_look_at_the_others(project, snapshots, full_looks):
    counted = {"src/a": b"2", "out/tracked": b"2", "empty/new": b"2", "lib/new": b"2", "star*[a]?": b"2"}
    write(project, counted | dict.fromkeys(["out/new", "src/a.o", ".env", "src/__pycache__/a.pyc"], "2"))
    make_large(project / "large")
    (project / "lib/inner").unlink()
    tree = snapshots.take(quick=True)
    assert stored(snapshots, tree) == counted | {".gitignore": b"out/\n*.o"}
    assert snapshots.take(quick=True) == tree
    assert not full_looks
    assert snapshots.take() == tree
    assert len(full_looks) == 1


def test_it_agrees_with_a_full_look_whatever_happens(project, snapshots, tmp_path, full_looks):
    random, witness = Random(3), Snapshots(project, tmp_path / "witness")
    for number in range(40):
        scramble(project, random)
        if number % 10 == 5:
            write(project, {".gitignore": random.choice("abc"), ODD_NAMES[-1]: str(number)})
        assert snapshots.take(quick=True) == witness.take()
