import json
import shutil
import sys

import pytest

from goaltui import disk_space, paths
from goaltui.guard.engine.actions import Pause
from goaltui.opencode.folders import config_folder
from goaltui.opencode.service.discovery import service_file
from goaltui.setup import doctor
from tests.rig import free_port

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in programs are shell scripts")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a program on an otherwise empty PATH, which prints a version and does nothing else."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def put(name, version):
        write(tmp_path / "bin" / name, f"#!/bin/sh\necho '{version}'\n").chmod(0o755)

    return put


@pytest.fixture
def healthy(goaltui, program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program("opencode", "opencode v2.10.0")
    program("git", "git version 2.50.0")
    goaltui("install")


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def failures(goaltui):
    return [line for line in goaltui("doctor", exits=1).stdout.splitlines() if line.startswith("FAIL")]


def test_a_bare_machine(goaltui, program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    host, git, bridge = failures(goaltui)
    assert "npm install" in host
    assert "Install git" in git
    assert "goaltui install" in bridge
    assert not paths.state_folder().exists()


def test_a_stopped_service_is_no_fault(goaltui, healthy):
    assert "note  service" in goaltui("doctor").stdout


def test_a_store_that_is_yet_to_be_made_is_named_by_its_own_path(goaltui, healthy):
    assert f"0 goals in {paths.state_folder() / paths.STORE_FILE}" in goaltui("doctor").stdout
    assert not (paths.state_folder() / paths.STORE_FILE).exists()


def test_an_old_host(goaltui, healthy, program):
    program("opencode", "2.1.1")
    [line] = failures(goaltui)
    assert "needs 2.1.2" in line


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (service_file, '{"password": "s3cret"', "is damaged"),
        (paths.config_file, "stalLimit = 3", "Did you mean stallLimit"),
        (lambda: paths.state_folder() / paths.STORE_FILE, "rubbish " * 200, "is damaged"),
        (lambda: config_folder() / "commands/goal.md", "Mine.", "hides goaltui's /goal"),
    ],
)
def test_a_bad_file_is_named(goaltui, healthy, file, text, message):
    write(file(), text)
    [line] = failures(goaltui)
    assert str(file()) in line
    assert message in line
    assert "s3cret" not in line


def test_a_stale_service_file(goaltui, healthy):
    record = {"url": f"http://127.0.0.1:{free_port()}", "pid": 1, "version": "2.2.5", "password": "s3cret"}
    write(service_file(), json.dumps(record))
    [line] = failures(goaltui)
    assert "stale" in line


def test_a_goal_without_a_guard_and_a_guard_without_sh(goaltui, builder, request):
    goal = builder.start()
    request.getfixturevalue("healthy")
    [line] = failures(goaltui)
    assert f"{goal.id} is active, but no guard" in line
    builder.guard(shell="cmd.exe")
    assert "goaltui can't read" in goaltui("doctor").stdout


def test_installing_twice_and_uninstalling(goaltui, healthy, tmp_path):
    assert "create" in goaltui("install", "--project", "--dry-run").stdout
    assert not (tmp_path / ".opencode").exists()
    goaltui("install", "--project")
    assert "is a duplicate" in goaltui("doctor").stdout
    goaltui("uninstall", "--project")
    assert not (tmp_path / ".opencode").exists()
    assert "Uninstalled" in goaltui("uninstall").stdout
    assert "Nothing is installed" in goaltui("uninstall").stdout


def test_each_open_goals_folder_and_checkpoints_and_the_disk(goaltui, builder, monkeypatch):
    def about(topic):
        return [line for line in failures(goaltui) if line.split()[1] == topic]

    monkeypatch.chdir(builder.project.parent)
    monkeypatch.setattr(doctor, "find_opencode", lambda: None)
    builder.apply(builder.start(), Pause())
    assert about("goals") == about("disk") == []
    shutil.rmtree(builder.store.snapshot_folder)
    assert "are missing or damaged" in about("goals")[0]
    shutil.rmtree(builder.project)
    assert f"{builder.project} has been moved or deleted" in about("goals")[0]
    monkeypatch.setattr(disk_space, "free_bytes", lambda path: 0)
    assert "has only 0 MB free" in about("disk")[0]
