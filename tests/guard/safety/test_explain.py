import json
import os

import pytest
from click.testing import CliRunner

from goaltui import paths
from goaltui.cli.explain import explain


@pytest.fixture(autouse=True)
def bash(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")


def run(*arguments, stdin=None):
    result = CliRunner().invoke(explain, arguments, input=stdin)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_it_explains_without_running(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("touch a") == "Allowed.\n"
    assert not (tmp_path / "a").exists()
    assert run("git reset --hard").startswith("Denied: it discards uncommitted work")


def test_the_project_need_not_exist():
    assert json.loads(run("--project", "/nowhere", "--json", "touch /nowhere/a"))["verdict"] == "allow"
    assert json.loads(run("--project", "/nowhere", "--json", "touch ../a"))["verdict"] == "deny"


def test_each_line_gets_a_verdict_even_a_bad_one():
    lines = [
        b'\xef\xbb\xbf{"command": "ls"}',
        b"ls",
        b"[1]",
        b'{"command": 1}',
        b"\xff",
        b"",
        b'{"command": "> /a"}',
    ]
    first, *bad, last = map(json.loads, run("-", stdin=b"\r\n".join(lines)).splitlines())
    assert first["verdict"] == "allow"
    assert [line["verdict"] for line in bad] == ["deny"] * 4
    assert all("not a JSON object" in line["reason"] for line in bad)
    assert "outside the project" in last["reason"]


@pytest.mark.parametrize(
    ("shell", "command", "allowed"),
    [
        ("/bin/zsh", "ls *.py(N)", True),
        ("/bin/zsh", "echo x >! ~/.zshrc", False),
        ("/bin/bash", "echo x >! ~/.zshrc", True),
        ("/usr/bin/pwsh", r"ri ~\a", False),
        ("/usr/bin/fish", "rm ~/a", False),
    ],
)
def test_it_goes_by_the_users_shell(monkeypatch, shell, command, allowed):
    monkeypatch.setenv("SHELL", shell)
    assert (run("--project", "/nowhere", command) == "Allowed.\n") == allowed


def test_another_shell_can_be_named():
    assert "outside the project" in run("--shell", "pwsh", "--project", "/nowhere", r"ri ~\a")
    assert "can be read" in CliRunner().invoke(explain, ["--shell", "cmd", "dir"]).stderr


def test_it_honours_the_options():
    command = ("--project", "/nowhere", "touch ~/data/a && dropdb shop")
    assert run(*command).startswith("Denied")
    paths.config_file().parent.mkdir(parents=True)
    paths.config_file().write_text('allowWrite = ["~/data"]\nallow = ["dropdb shop"]')
    assert run(*command) == "Allowed.\n"


def test_every_running_process_counts_as_outside_a_goal():
    assert "did not start" in run(f"kill {os.getppid()}")
