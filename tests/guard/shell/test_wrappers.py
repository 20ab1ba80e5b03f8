import pytest

from goaltui.guard.shell.dialect import Dialect, dialect_of
from goaltui.guard.shell.options import split_arguments
from goaltui.guard.shell.wrappers import Peeled, peel


@pytest.mark.parametrize(
    "wrapper",
    [
        "sudo -u root --",
        "/usr/bin/env -u A B=1",
        "timeout --signal KILL 5s",
        "nohup nice -n 5",
        "uv run --with rich --frozen",
        "uv tool run",
        "npx -y",
        "pnpm --filter web exec",
        "poetry run",
        "bundle exec",
    ],
)
def test_wrappers_come_off(wrapper):
    assert peel(f"{wrapper} pytest -u x".split()).argv == ("pytest", "-u", "x")


@pytest.mark.parametrize(
    "command", ["", "env", "env A=1", "command -v rm", "npm test", "uv pip list", "timeout 5"]
)
def test_other_commands_stay_whole(command):
    assert peel(command.split()) == Peeled(tuple(command.split()))


def test_what_the_wrappers_change_is_kept():
    peeled = peel(["env", "-C", "a", "CI=1", "uv", "--directory=b", "run", "pytest"])
    assert peeled == Peeled(("pytest",), ("env", "uv run"), ("a", "b"), ("CI=1",))


def test_options_are_split_as_getopt_does():
    arguments = split_arguments(["-xf", "a", "b", "-Cc", "--to=d", "--", "-e"], {"-f", "-C"})
    assert arguments.options == (("-x", ""), ("-f", "a"), ("-C", "c"), ("--to", "d"))
    assert arguments.operands == ("b", "-e")


@pytest.mark.parametrize(
    ("dialect", "shells"),
    [
        (Dialect.SH, ["sh", "-bash", "/opt/bash-5.2", r"C:\Program Files\Git\Bash.EXE"]),
        (Dialect.ZSH, ["/bin/zsh", "zsh-5.9"]),
        (Dialect.POWERSHELL, ["pwsh", "/usr/bin/pwsh-preview", r"C:\Windows\powershell.exe"]),
        (None, ["", "/usr/bin/fish", "nu", "tcsh", r"C:\Windows\cmd.exe"]),
    ],
)
def test_a_shell_is_known_by_its_name(dialect, shells):
    assert set(map(dialect_of, shells)) == {dialect}
