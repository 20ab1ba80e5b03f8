"""Scratch views, with real tools: each must run the view's code, and leave the project as it was."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from goaltui.guard.workspace.scratch import scratch_view
from goaltui.paths import cache_folder
from tests.support.builder import commit, write
from tests.support.environments import install_editable, needs, npm_workspace, sh

MODULE = "def main(): print('%s')\n"
CARGO = {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))}


@pytest.fixture
def views(snapshots, project):
    """Opens a view of each kind in turn, and checks that nothing in the project or in `also` was touched."""

    def opened(tree, also=()):
        before = state_of(project, *also)
        for overlay in (True, False):
            with scratch_view(snapshots, tree, overlay=overlay) as view:
                yield view
            assert state_of(project, *also) == before
            assert not list((cache_folder() / "scratch").iterdir())

    return opened


def state_of(*folders):
    files = (file for folder in folders for file in folder.rglob("*") if not file.is_dir())
    return {file: (file.lstat().st_ctime_ns, file.lstat().st_size) for file in files}


def run_in(view, command, **variables):
    program = [*view.entry, "sh", "-c", view.translate(command)]
    environment = view.environment({**os.environ, **variables})
    done = subprocess.run(program, cwd=view.root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def two_trees(project, snapshots, path, old, new):
    write(project, {path: old})
    first = snapshots.take()
    write(project, {path: new})
    return first, snapshots.take()


def test_a_view_shows_any_tree_and_keeps_all_writes(project, snapshots, views, tmp_path):
    write(project, {".gitignore": "data\n", "data/rows": "1", "a": "old", "gone/b": "old", "c/d": "old"})
    write(tmp_path, {"outside/e": "theirs"})
    write(project, {"data2/e": "old"})
    old = snapshots.take()
    for folder in ("gone", "c", "data2"):
        shutil.rmtree(project / folder)
    write(project, {".gitignore": "data\ndata2\n", "a": "new", "c": "new", "added/f": "new"})
    (project / "data2").symlink_to(tmp_path / "outside")
    new = snapshots.take()

    for view in views(old, also=[tmp_path / "outside"]):
        assert run_in(view, "ls; cat a gone/b c/d data2/e data/rows").split() == [
            *("a", "c", "data", "data2", "gone", "oldoldoldold1")
        ]
        view.show(new)
        assert run_in(view, "ls; cat a c").split() == ["a", "added", "c", "data", "newnew"]
        run_in(
            view, f"rm -r {project}/data; echo report > out.xml; yes | head -1; [ $(id -u) = {os.getuid()} ]"
        )
        assert (view.files / "out.xml").read_text() == "report\n"


@needs("unshare")
def test_the_overlay_is_used_where_the_system_allows_it(project, snapshots, views, tmp_path):
    mount = "mkdir l u w && unshare -Urm mount -t overlay o -o lowerdir=l,upperdir=u,workdir=w,userxattr l"
    allowed = subprocess.run(mount, shell=True, cwd=tmp_path, capture_output=True).returncode == 0
    write(project, {"a": "1"})
    assert [view.kind for view in views(snapshots.take())] == ["overlay" if allowed else "copy", "copy"]
    write(project, {"MODULE.bazel": ""})
    assert [view.kind for view in views(snapshots.take())] == ["copy", "copy"]


def test_an_editable_python_package_runs_the_views_code(project, snapshots, views, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "Application Support"))
    old, new = two_trees(project, snapshots, "src/shop/__init__.py", MODULE % "old", MODULE % "new")
    install_editable(project, project / ".venv")
    assert sh(project, ".venv/bin/shop") == "new"
    activated = {"PATH": f"{project}/.venv/bin:{os.environ['PATH']}", "VIRTUAL_ENV": f"{project}/.venv"}

    for view in views(old):
        assert run_in(view, ".venv/bin/shop") == "old"
        assert run_in(view, "cd / && shop", **activated) == "old"
        for tree, word in ((new, "new"), (old, "old")):  # The same size, and maybe the same second.
            view.show(tree)
            assert run_in(view, ". .venv/bin/activate && cd / && shop") == word


def test_a_python_environment_outside_the_project_runs_the_views_code(project, snapshots, views, tmp_path):
    old, _ = two_trees(project, snapshots, "shop/__init__.py", MODULE % "old", MODULE % "new")
    install_editable(project, tmp_path / "env")
    for view in views(old):
        assert run_in(view, "cd / && shop", PATH=f"{tmp_path}/env/bin:{os.environ['PATH']}") == "old"

    (project / ".venv").symlink_to(tmp_path / "env")
    write(project, {".gitignore": ".venv\n"})
    for view in views(old):
        assert run_in(view, ".venv/bin/shop") == "old"


@needs("npm")
def test_an_npm_workspace_runs_the_views_packages(project, snapshots, views):
    npm_workspace(project)
    old, _ = two_trees(project, snapshots, "packages/lib/index.js", "exports.v = 'old'", "exports.v = 'new'")

    for view in views(old):
        assert run_in(view, "cd packages/app && node -p \"require('lib').v\"") == "old"
        run_in(view, "echo {} > node_modules/.package-lock.json")


@needs("cargo")
@pytest.mark.parametrize("shared", [False, True], ids=["own target", "shared target"])
def test_cargo_rebuilds_for_the_view_alone(project, snapshots, views, tmp_path, shared):
    write(project, {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', ".gitignore": "target\n"})
    main = 'fn main() { println!("%s"); }'
    old, _ = two_trees(project, snapshots, "src/main.rs", main % "old", main % "new")
    variables = CARGO | ({"CARGO_TARGET_DIR": str(tmp_path / "builds")} if shared else {})
    assert sh(project, "cargo run -q --offline", **variables) == "new"

    for view in views(old, also=[tmp_path / "builds"]):
        assert run_in(view, "cargo run -q --offline", **variables) == "old"


@needs("cmake", "make")
def test_a_cmake_build_uses_the_views_source(project, snapshots, views):
    recipe = "project(a NONE)\nadd_custom_target(show COMMAND cat ${CMAKE_SOURCE_DIR}/word)\n"
    write(project, {"CMakeLists.txt": recipe, ".gitignore": "build\n"})
    old, _ = two_trees(project, snapshots, "word", "old\n", "new\n")
    sh(project, "cmake -B build")

    for view in views(old):
        assert "old" in run_in(view, "cmake --build build --target show").split()


@pytest.mark.parametrize("linked", [False, True], ids=["repository", "linked worktree"])
def test_git_in_a_view_reaches_neither_index_nor_branch(project, snapshots, views, tmp_path, linked):
    main = tmp_path / "main" if linked else project
    commit(main, {"a": "1"})
    if linked:
        sh(main, f"git worktree add -q {project}")
    old, _ = two_trees(project, snapshots, "a", "2", "3")

    for view in views(old, also=[main]):
        command = "git -c user.name=A -c user.email=a@example.com commit -qam second && git log --format=%s"
        log = run_in(view, command, GIT_DIR=str(main / ".git"))
        assert log.split() == ["second", "Work"]


def test_a_killed_process_leaves_no_view_behind(project, snapshots, storage):
    write(project, {"a": "1"})
    script = """
import os, pathlib, sys
from goaltui.guard.workspace.scratch import Snapshots, scratch_view
with scratch_view(Snapshots(*map(pathlib.Path, sys.argv[2:])), sys.argv[1]):
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, snapshots.take(), project, storage], check=True)
    assert list((cache_folder() / "scratch").iterdir())
    with scratch_view(snapshots, snapshots.take()):
        pass
    assert not list((cache_folder() / "scratch").iterdir())
