"""Which files a snapshot holds."""

import os
import shutil

import pytest

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.project import project_root
from goaltui.guard.workspace.snapshots import SnapshotError, Snapshots
from tests.support.builder import commit, git, make_large, reasons, stored, write


def held(snapshots):
    return set(stored(snapshots, snapshots.take()))


def test_a_plain_folder_leaves_out_caches_logs_and_credentials(project, snapshots):
    kept = ["a.py", ".env.example", "logs/reader.py", "venv/source.py", "secrets.py", "id_rsa.pub"]
    dropped = ["node_modules/x/i.js", "src/__pycache__/a.pyc", "env/pyvenv.cfg", "env/lib/x.py", "run.log"]
    dropped += ["target/CACHEDIR.TAG", "target/debug/app", ".env.local", "keys/server.pem", "out/x", "out/y"]
    write(project, dict.fromkeys(kept + dropped, "x") | {".gitignore": "out/"})
    make_large(project / "dump.bin")
    assert held(snapshots) == {*kept, ".gitignore"}
    assert reasons(snapshots.left_out()) == {
        ".env.local": "credentials",
        "dump.bin": "over 10 MB",
        "env/": "tool cache",
        "keys/server.pem": "credentials",
        "node_modules/": "tool cache",
        "out/": "ignored",
        "run.log": "log",
        "src/__pycache__/": "tool cache",
        "target/": "tool cache",
    }


def test_all_of_the_users_ignore_rules_apply(project, snapshots, home):
    git(project, "init")
    write(home, {"excludes": "global", ".gitconfig": "[core]\nexcludesFile = ~/excludes"})
    write(project, {".git/info/exclude": "local", "d/.gitignore": "shared"})
    write(project, dict.fromkeys(["global", "local", "d/shared", "shared"], "x"))
    assert held(snapshots) == {"d/.gitignore", "shared"}


def test_tracked_files_count_whatever_matches_them(project, snapshots):
    paths = ["built.js", "fixture.log", ".env", "node_modules/patched.js", "large"]
    write(project, dict.fromkeys(paths, "x"))
    make_large(project / "large")
    commit(project, {".gitignore": "built.js"})
    assert held(snapshots) == {*paths, ".gitignore"}
    git(project, "rm", "--cached", *paths)
    assert held(snapshots) == {".gitignore"}


def test_a_gitignore_that_lists_what_to_keep_lets_no_credentials_in(project, snapshots):
    write(project, {".gitignore": "/*\n!/src\n!/src/**", "src/a": "", "src/.env": "", "src/a.pyc": ""})
    assert held(snapshots) == {"src/a"}


@pytest.mark.parametrize("glob", ["gen", "gen/", "./gen", " gen/** ", "/gen/*", "*.out", "{root}/gen"])
def test_ignore_covers_tracked_and_untracked_files(project, storage, snapshots, glob):
    commit(project, {"gen/tracked.out": "x", "a": "x"})
    write(project, {"gen/new.out": "x"})
    narrow = Snapshots(project, storage, [glob.format(root=project)])
    assert held(narrow) == {"a"}
    assert held(snapshots) == {"a", "gen/tracked.out", "gen/new.out"}
    assert held(narrow) == {"a"}
    assert reasons(narrow.left_out()) == {"gen/": "ignored"}


def test_ignore_can_make_exceptions_only_to_itself(project, storage):
    write(project, {".gitignore": "keep.b", "x.a": "", "keep.a": "", "keep.b": ""})
    assert held(Snapshots(project, storage, ["*.a", "!keep.*"])) == {".gitignore", "keep.a"}


def test_storage_inside_the_project_is_left_out(project):
    write(project, {"a": "x"})
    snapshots = Snapshots(project, project / "state [1]")
    assert held(snapshots) == held(snapshots) == {"a"}


def test_nested_repositories_count_by_their_own_rules(project, storage, snapshots):
    commit(project, {"a": "x"})
    commit(project / "lib", {".gitignore": "*.o", "tracked.o": "x"})
    write(project, {"lib/new": "x", "lib/new.o": "x", "lib/deep/file": "x"})
    git(project / "lib/deep", "init")
    assert held(snapshots) == {"a", "lib/.gitignore", "lib/tracked.o", "lib/new", "lib/deep/file"}
    assert reasons(snapshots.left_out()) == {"lib/new.o": "ignored"}
    assert snapshots.tracked(["a", "lib/tracked.o", "lib/new", "lib/deep/file"]) == {"a", "lib/tracked.o"}
    assert held(Snapshots(project, storage, ["lib/*"])) == {"a"}


def test_a_submodules_files_count_with_or_without_its_repository(project, snapshots, tmp_path):
    commit(tmp_path / "library", {"code": "1"})
    commit(project)
    git(project, "submodule", "add", str(tmp_path / "library"), "sub")
    write(project, {"sub/code": "2"})
    tree = snapshots.take()
    assert stored(snapshots, tree)["sub/code"] == b"2"
    shutil.rmtree(project / ".git/modules")
    assert snapshots.take() == tree
    assert snapshots.tracked(["sub/code"]) == set()
    (project / "sub/.git").unlink()
    assert snapshots.take() == tree


def test_a_linked_worktree_is_a_project_of_its_own(project, storage, tmp_path):
    commit(project, {"src/a": "x"})
    linked = tmp_path / "linked"
    git(project, "worktree", "add", str(linked))
    write(project, {".git/info/exclude": "local"})
    write(linked, {"local": "x", "new": "x"})
    (tmp_path / "shortcut").symlink_to(linked)
    assert project_root(tmp_path / "shortcut/src") == linked
    snapshots = Snapshots(linked, storage)
    assert held(snapshots) == {"src/a", "new"}
    assert snapshots.tracked(["src/a", "new"]) == {"src/a"}


def test_outside_git_the_project_is_the_folder_itself(project, snapshots):
    write(project, {"src/a": "x"})
    (project / ".git").mkdir()
    assert project_root(project / "src") == project / "src"
    assert held(snapshots) == {"src/a"}
    assert snapshots.tracked(["src/a"]) == set()
    assert not snapshots.has_commit("HEAD")


def test_nothing_is_read_through_a_symlink_or_from_a_pipe(project, snapshots, tmp_path):
    commit(project, {"d/a": "x", "pipe": "x"})
    (project / "d").rename(tmp_path / "outside")
    (project / "d").symlink_to(tmp_path / "outside")
    (project / "pipe").unlink()
    os.mkfifo(project / "pipe")
    assert held(snapshots) == {"d"}
    assert reasons(snapshots.left_out()) == {"pipe": "not a regular file"}


def test_what_cannot_be_read_is_listed(project, snapshots):
    commit(project, {"a": "x", "closed/b": "x", "secret": "x"})
    whole = snapshots.take()
    (project / "secret").chmod(0)
    if os.access(project / "secret", os.R_OK):
        pytest.skip("this user can read everything")
    (project / "closed").chmod(0)
    assert held(snapshots) == {"a"}
    assert reasons(snapshots.left_out()) == {"closed/": "unreadable", "secret": "unreadable"}
    (project / "closed").chmod(0o755)
    (project / "secret").chmod(0o644)
    assert snapshots.take() == whole


@pytest.mark.parametrize(
    ("limit", "value", "files", "message"),
    [
        ("MAX_PROJECT_FILES", 3, 4, "more than 3 files"),
        ("MAX_PROJECT_FILES", 1, 60, "more than 1 files"),
        ("MAX_PROJECT_BYTES", 3, 4, "GB"),
    ],
)
def test_a_project_past_the_limits_is_refused(project, snapshots, monkeypatch, limit, value, files, message):
    monkeypatch.setattr(rules, limit, value)
    write(project, {f"file{number}": "x" for number in range(files)})
    with pytest.raises(SnapshotError, match=message):
        snapshots.take()


def test_the_home_folder_is_refused(home, storage):
    with pytest.raises(SnapshotError, match="whole home folder"):
        Snapshots(home, storage).take()


def test_bulk_data_is_left_out_and_stays_out(project, snapshots, monkeypatch):
    monkeypatch.setattr(rules, "MAX_NEW_UNTRACKED_BYTES", 100_000)
    commit(project, {"tracked": bytes(200_000)})
    write(project, {"app.py": "x", "data/0": bytes(50_000), "data/1": bytes(60_000), "data/2": bytes(70_000)})
    assert held(snapshots) == held(snapshots) == {"tracked", "app.py", "data/0"}
    assert reasons(snapshots.left_out()) == {"data/1": "bulk data", "data/2": "bulk data"}
