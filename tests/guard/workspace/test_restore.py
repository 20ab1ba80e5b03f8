"""A restore never loses anything, and can be undone."""

import shutil
import subprocess
import sys
from random import Random

import pytest

from goaltui.guard.model.journal import Checkpoint
from goaltui.guard.workspace.history import History
from goaltui.guard.workspace.restore import IN_THE_WAY, NOT_IN_CHECKPOINT, NOT_SAVED
from goaltui.guard.workspace.rollback import Rollback
from goaltui.guard.workspace.snapshots import SnapshotError, Snapshots
from tests.support.builder import ODD_NAMES, commit, git, make_large, picture, reasons, scramble, write


def rollback(snapshots, tree):
    history = History(snapshots, [Checkpoint(number=0, time=0, tree=tree, reason="")], [], is_working=False)
    return Rollback(history, 0, history.observe(), whole=True)


def restore(snapshots, tree, remember):
    way_back = rollback(snapshots, tree)
    remember(way_back.undo_tree)
    return way_back.carry_out()


def there_and_back(snapshots, tree):
    """Restore and undo. Returns the plan, and the files in between."""
    before, remembered = picture(snapshots.root), []
    promised = rollback(snapshots, tree).plan()
    assert picture(snapshots.root) == before
    assert restore(snapshots, tree, remembered.append) == promised
    restored = picture(snapshots.root)
    restore(snapshots, remembered[0], remembered.append)
    assert picture(snapshots.root) == before
    return promised, restored


def outside_git(files):
    return {path: file for path, file in files.items() if ".git" not in path.split("/")}


@pytest.mark.parametrize("kind", ["plain", "repository", "worktree"])
def test_every_kind_of_file_comes_back(tmp_path, project, snapshots, kind):
    if kind == "repository":
        commit(project)
    elif kind == "worktree":
        commit(tmp_path / "main")
        git(tmp_path / "main", "worktree", "add", str(project))
    write(project, dict.fromkeys([*ODD_NAMES, "script", "plain", "deep/er/file"], b"old\r\n\0"))
    (project / "script").chmod(0o755)
    (project / "link").symlink_to("nowhere")
    tree, wanted = snapshots.take(), picture(project)

    write(project, dict.fromkeys([*ODD_NAMES[::2], "new/folder/file"], "new"))
    for name in [*ODD_NAMES[1::2], "link"]:
        (project / name).unlink()
    shutil.rmtree(project / "deep")
    write(project, {"link": "now a file"})
    (project / "script").chmod(0o644)
    (project / "plain").chmod(0o755)
    assert there_and_back(snapshots, tree)[1] == wanted
    assert not (project / "deep").exists()


def test_the_index_and_ignored_files_stay_intact(project, snapshots):
    commit(project, {".gitignore": "ignored", "staged": "0", "dirty": "0"})
    commit(project / "nested", {"file": "0"})
    tree = snapshots.take()
    write(project, dict.fromkeys(["staged", "nested/file"], "1"))
    git(project, "add", "staged")
    write(project, dict.fromkeys(["staged", "dirty", "untracked", "new/ignored", "new/a", ".env"], "2"))
    expected = picture(project) | dict.fromkeys(["staged", "dirty", "nested/file"], ("file", b"0"))
    del expected["untracked"], expected["new/a"]
    plan, restored = there_and_back(snapshots, tree)
    assert restored == expected
    assert (plan.write, plan.delete) == (["dirty", "nested/file", "staged"], ["new/a", "untracked"])


def test_a_new_nested_repository_keeps_its_history(project, snapshots):
    write(project, {"clone": "a file"})
    tree = snapshots.take()
    (project / "clone").unlink()
    commit(project / "clone", {"a": "x"})
    plan, restored = there_and_back(snapshots, tree)
    assert reasons(plan.left_alone) == {"clone": IN_THE_WAY}
    assert "clone/.git/HEAD" in restored


def test_files_and_folders_swap_unless_something_unsaved_is_in_the_way(project, snapshots):
    write(project, {".gitignore": "*.o", "free": "1", "held": "1", "folder/a": "1", "run.log/a": "1"})
    tree = snapshots.take()
    for name in ("free", "held"):
        (project / name).unlink()
    for name in ("folder", "run.log"):
        shutil.rmtree(project / name)
    write(project, dict.fromkeys(["free/a", "held/a", "held/x/b.o", "folder", "run.log"], "2"))
    (project / "free/empty").mkdir()
    plan, restored = there_and_back(snapshots, tree)
    assert reasons(plan.left_alone) == {"held": IN_THE_WAY, "run.log/a": IN_THE_WAY}
    assert restored.keys() == {".gitignore", "free", "held/x/b.o", "folder/a", "run.log"}


def test_nothing_is_written_through_a_symlink(project, snapshots, tmp_path):
    write(project, {"d/a": "inside", "e/a": "inside", "f": "inside", ".gitignore": ""})
    tree = snapshots.take()
    write(tmp_path, {"outside/a": "outside"})
    for name in "de":
        shutil.rmtree(project / name)
        (project / name).symlink_to(tmp_path / "outside")
    (project / "f").unlink()
    (project / "f").symlink_to(tmp_path / "outside/a")
    write(project, {".gitignore": "e"})
    plan, restored = there_and_back(snapshots, tree)
    assert restored["d/a"] == restored["f"] == ("file", b"inside")
    assert reasons(plan.left_alone) == {"e/a": IN_THE_WAY}
    assert (tmp_path / "outside/a").read_text() == "outside"


def test_a_file_that_is_now_left_out_is_not_overwritten(project, snapshots):
    write(project, {"grown": "1", "hidden": "1"})
    tree = snapshots.take()
    make_large(project / "grown")
    write(project, {"hidden": "2", ".gitignore": "hidden"})
    expected = picture(project)
    del expected[".gitignore"]
    plan, restored = there_and_back(snapshots, tree)
    assert reasons(plan.left_alone) == {"grown": NOT_SAVED, "hidden": NOT_SAVED}
    assert restored == expected


def test_a_file_that_the_checkpoint_left_out_is_not_deleted(project, snapshots):
    spared = ["data/set", "sub/local", ".env", "shrunk", "node_modules/a"]
    write(project, dict.fromkeys(spared, "x") | {".gitignore": "data/", "sub/.gitignore": "local"})
    make_large(project / "shrunk")
    tree = snapshots.take()
    commit(project, {".gitignore": "", "sub/.gitignore": "", "shrunk": "small", "new": "x"})
    plan, restored = there_and_back(snapshots, tree)
    assert reasons(plan.left_alone) == dict.fromkeys(spared, NOT_IN_CHECKPOINT)
    assert outside_git(restored).keys() == {*spared, ".gitignore", "sub/.gitignore"}


def test_an_undo_takes_back_files_that_either_gitignore_hides(project, snapshots):
    commit(project, {".gitignore": "forced", "forced": "1", "built": "1", "fixture.log": "1"})
    tree, wanted = snapshots.take(), outside_git(picture(project))
    git(project, "rm", "forced", "built", "fixture.log")
    write(project, {".gitignore": "built", "forced": "2"})
    assert outside_git(there_and_back(snapshots, tree)[1]) == wanted


def test_an_undo_can_itself_be_undone(project, snapshots):
    commit(project, {".gitignore": "hidden", "hidden": "1"})
    tree, remembered = snapshots.take(), []
    git(project, "rm", "hidden")
    restore(snapshots, tree, remembered.append)
    assert there_and_back(snapshots, remembered[0])[0].delete == ["hidden"]


def test_the_goals_ignored_paths_are_left_alone(project, storage):
    snapshots = Snapshots(project, storage, ["gen"])
    commit(project, {"gen/a": "1", "a": "1"})
    tree = snapshots.take()
    write(project, {"gen/a": "2", "gen/b": "2", "a": "2"})
    plan, _ = there_and_back(snapshots, tree)
    assert (plan.write, plan.delete) == (["a"], [])


def test_permissions_come_back_as_they_were(project, snapshots):
    modes = {
        "private/key": 0o600,
        "private": 0o700,
        "shared": 0o664,
        "tool": 0o750,
        "opened": 0o400,
        "a": 0o644,
    }
    write(project, dict.fromkeys(["private/key", "shared", "tool", "opened", "a", "b"], "1"))
    for path, mode in modes.items():
        (project / path).chmod(mode)
    tree = snapshots.take()
    shutil.rmtree(project / "private")
    for path in ("shared", "tool", "a"):
        (project / path).unlink()
    (project / "opened").chmod(0o666)
    assert "opened" in restore(snapshots, tree, lambda _: None).write
    assert {path: (project / path).stat().st_mode & 0o777 for path in modes} == modes


def test_an_edit_made_during_the_restore_survives(project, snapshots):
    write(project, {"a": "1"})
    tree = snapshots.take()
    write(project, {"a": "2", "b": "2"})
    plan = restore(snapshots, tree, lambda _: write(project, {"a": "3", "b": "3"}))
    assert reasons(plan.left_alone) == {"a": NOT_SAVED, "b": NOT_SAVED}
    assert picture(project) == dict.fromkeys("ab", ("file", b"3"))


def test_an_unknown_tree_is_refused(snapshots):
    with pytest.raises(SnapshotError, match="No snapshot"):
        rollback(snapshots, "1" * 40)


KILLED_RESTORE = """
import os, sys
from pathlib import Path
from tests.guard.workspace.test_restore import restore
from goaltui.guard.workspace.snapshots import Snapshots

def die(event, arguments):
    if event == "os.rename" and arguments[1].endswith(sys.argv[4]):
        os._exit(9)

sys.addaudithook(die)
restore(Snapshots(Path(sys.argv[1]), Path(sys.argv[2])), sys.argv[3], lambda tree: print(tree, flush=True))
"""


@pytest.mark.parametrize("victim", ["edited", "swapped/file", "vanished/file"])
@pytest.mark.parametrize("then", ["finish", "undo"])
def test_a_killed_restore_can_be_finished_or_undone(project, storage, snapshots, victim, then):
    write(project, dict.fromkeys(["a", "edited", "swapped/file", "vanished/file"], "old"))
    tree, old = snapshots.take(), picture(project)
    for name in ("swapped", "vanished"):
        shutil.rmtree(project / name)
    write(project, dict.fromkeys(["a", "edited", "swapped", "added"], "new"))
    new = picture(project)
    command = [sys.executable, "-c", KILLED_RESTORE, project, storage, tree, victim]
    killed = subprocess.run(command, capture_output=True, text=True)
    assert killed.returncode == 9
    restore(snapshots, tree if then == "finish" else killed.stdout.strip(), lambda _: None)
    assert picture(project) == (old if then == "finish" else new)


def test_any_state_can_be_reached_from_any_other(project, snapshots):
    random, states = Random(2), {}
    for _ in range(15):
        for _ in range(5):
            scramble(project, random)
        states[snapshots.take()] = picture(project)
    for tree in random.choices(list(states), k=15):
        assert restore(snapshots, tree, lambda _: None).left_alone == []
        assert picture(project) == states[tree]
