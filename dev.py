"""Sets up .venv in this checkout when needed, then runs goaltui, its tests or its linters.

usage: python3 dev.py run [goaltui arguments]
       python3 dev.py test [pytest arguments]
       python3 dev.py lint
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an older Python meets first
    sys.exit(f"goaltui needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")

import tomllib

CHECKOUT = Path(__file__).resolve().parent
PYPROJECT = CHECKOUT / "pyproject.toml"
VENV = CHECKOUT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")


def step(*command: str | Path) -> None:
    """A part of the set-up. Standard output is left to the program that was asked for."""
    if subprocess.call(command, cwd=CHECKOUT, stdout=sys.stderr):
        sys.exit(f"Set-up failed, for the reason above, in: {' '.join(map(str, command))}")


def requirements(group: str) -> list[str]:
    """A dependency group, spelled out, because the pip that comes with Python 3.11 has no `--group`."""
    entries = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["dependency-groups"][group]
    return [
        name
        for entry in entries
        for name in ([entry] if isinstance(entry, str) else requirements(entry["include-group"]))
    ]


def prepare(*, tools: bool) -> None:
    """Install, unless that was done for this very pyproject.toml in this very folder."""
    digest = hashlib.sha256(PYPROJECT.read_bytes() + bytes(CHECKOUT)).hexdigest()
    stamps = [VENV / "installed-goaltui", *([VENV / "installed-tools"] if tools else [])]
    if PYTHON.exists() and all(stamp.exists() and stamp.read_text() == digest for stamp in stamps):
        return
    print(f"Installing into {VENV} ...", file=sys.stderr)
    if not PYTHON.exists():
        step(sys.executable, "-m", "venv", "--clear", VENV)
    elif not any(SCRIPTS.glob("pip*")):  # The last attempt stopped halfway, or another tool made it.
        step(PYTHON, "-m", "ensurepip")
    extra = requirements("dev") if tools else []
    step(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", ".", *extra)
    for stamp in stamps:
        stamp.write_text(digest)


def tool(*arguments: str) -> int:
    return subprocess.call([PYTHON, "-m", *arguments], cwd=CHECKOUT)


def run(arguments: list[str]) -> int:
    prepare(tools=False)
    command = [str(SCRIPTS / "goaltui"), *arguments]
    if os.name != "nt":
        os.execv(command[0], command)  # So that signals reach goaltui itself.
    return subprocess.call(command)


def test(arguments: list[str]) -> int:
    prepare(tools=True)
    if not arguments:
        step(PYTHON, "-m", "tests.rig")  # A slow download shouldn't count toward a test's time-out.
    return tool("pytest", "--numprocesses=3", "--dist=worksteal", *arguments)


def lint() -> int:
    prepare(tools=True)
    layers = subprocess.call([SCRIPTS / "lint-imports", "--no-cache"], cwd=CHECKOUT)
    return int(any([layers, tool("ruff", "check"), tool("ruff", "format", "--check"), tool("mypy")]))


def main(arguments: list[str]) -> int | str | None:
    if arguments[:1] == ["run"]:
        return run(arguments[1:])
    if arguments[:1] == ["test"]:
        return test(arguments[1:])
    return lint() if arguments == ["lint"] else __doc__


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
