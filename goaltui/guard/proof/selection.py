"""Chooses the commands that the guard runs for a goal, where the user named none."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Call, CallState
from goaltui.guard.proof.recognition import Kind, checks_in
from goaltui.guard.proof.testrun import Results

MOST_COMMANDS = 3
_NOT_RUNNABLE = (126, 127)  # The exit codes by which shells say so.


def could_not_start(results: Results) -> bool:
    finished = results.finished
    never_began = finished.exit is None and not finished.seconds
    return never_began or (finished.exit in _NOT_RUNNABLE and not results.per_test)


def tells_nothing(results: Results) -> bool:
    """Whether a run says nothing about the project: it could not start, found no tests or had to be ended."""
    return could_not_start(results) or results.empty or results.finished.exit is None


def suites_of_model(goal: Goal, calls: Sequence[Call]) -> list[str]:
    """The whole-suite commands that the model ran, the latest first."""
    return list(_latest(goal, calls, Kind.SUITE))[:MOST_COMMANDS]


def unsettled_static_checks(goal: Goal, calls: Sequence[Call]) -> list[str]:
    """The builds, linters and type checks that failed when the model last ran them, or may have."""
    latest = _latest(goal, calls, Kind.STATIC)
    return [command for command, call in latest.items() if _may_have_failed(call)][:MOST_COMMANDS]


def _may_have_failed(call: Call) -> bool:
    exit_code_may_be_hidden = any(sign in call.input for sign in "|;\n")
    return call.state is CallState.DONE and (call.exit != 0 or exit_code_may_be_hidden)


def _latest(goal: Goal, calls: Sequence[Call], kind: Kind) -> dict[str, Call]:
    latest: dict[str, Call] = {}
    for call in reversed(calls) if not goal.rules.no_check else ():
        for command in _commands(goal, call, kind) if call.is_check else ():
            latest.setdefault(command, call)
    return latest


def _commands(goal: Goal, call: Call, kind: Kind) -> Iterator[str]:
    """The checks of one kind in a call, as they are run from the goal's folder."""
    folder = Path(os.path.realpath(call.directory or goal.workspace.directory))
    way = os.path.relpath(folder, os.path.realpath(goal.workspace.directory))
    for check in checks_in(call.input, str(folder)):
        steps = re.findall(r"""\bcd ["']?([^"'&]*[^"'& ])""", check.command)
        inside = Path(os.path.realpath(folder.joinpath(*map(os.path.expanduser, steps)))).is_relative_to(
            goal.workspace.root
        )
        # The ledger holds no secrets, so a command that had one cannot be run from it.
        if check.kind is kind and inside and "[masked]" not in check.command:
            yield check.command if way == "." else f"cd {shlex.quote(way)} && {check.command}"
