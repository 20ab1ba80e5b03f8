"""Finds the runs of test, build, lint and type-check tools in a shell command."""

import re
from functools import lru_cache

from goaltui.guard.proof.exit_codes import walk
from goaltui.guard.proof.neighbours import among
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.tools import ALIASES, TOOLS
from goaltui.guard.shell import syntax
from goaltui.guard.shell.parser import parse
from goaltui.text import one_line

_WORD = re.compile(r"[\w-]+")
_PROGRAMS = {_WORD.findall(name)[0] for name in (*TOOLS, *ALIASES)} - {"node", "tsx", "uv", "py"}
_MAX_RUNS = 50


def is_check(command: str) -> bool:
    """Whether the command runs a test, build, lint or type-check tool."""
    return bool(runs_in(command))


def hidden_exit_note(command: str) -> str | None:
    hidden = next((run for run in runs_in(command) if run.hidden), None)
    if hidden is None:
        return None
    return (
        f"[goal] This command hides the exit code of `{one_line(hidden.text, 80)}`, so it is no proof. "
        "Before you claim completion, run that with nothing after it, or start with `set -eo pipefail;`."
    )


def runs_in(command: str) -> tuple[Run, ...]:
    """In the order in which they run, with directories relative to the command's own."""
    cued = "test" in command or "spec" in command or "build" in command
    return _runs_in(command) if cued or not _PROGRAMS.isdisjoint(_WORD.findall(command)) else ()


@lru_cache(maxsize=512)
def _runs_in(command: str) -> tuple[Run, ...]:
    try:
        commands, found = walk(parse(command))
    except syntax.Unparsable:
        return ()
    runs = (among(run, commands[:place], commands[place + 1 :]) for place, run in found[-_MAX_RUNS:])
    return tuple(filter(None, runs))
