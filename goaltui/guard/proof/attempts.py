"""Reads one shell call as the runs that it made in the project, each with its outcome."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from os.path import expanduser, isdir, lexists
from pathlib import Path

from goaltui.guard.model.proof import Call, CallState
from goaltui.guard.proof.idioms import is_test_file
from goaltui.guard.proof.recipes import Recipe, recipe_behind
from goaltui.guard.proof.runners import runs_in
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.tally import Tally, never_started, tally
from goaltui.guard.proof.tools import TEST_SCRIPT
from goaltui.guard.proof.trees import Trees


class Outcome(Enum):
    PASSED = auto()
    FAILED = auto()
    HIDDEN = auto()  # The exit code is not its own.
    RUNNING = auto()


@dataclass(frozen=True, eq=False)
class Attempt:
    call: Call
    run: Run  # Its directory is relative to the project.
    recipe: Recipe | None
    outcome: Outcome
    tally: Tally = Tally.UNKNOWN

    @property
    def tests(self) -> bool:
        inner = self.recipe.runs if self.recipe else ()
        return self.run.tests or any(run.tests for run in inner)

    @property
    def failed(self) -> bool:
        """By its exit code, or by what it printed."""
        return self.outcome is Outcome.FAILED or (
            self.outcome is Outcome.HIDDEN and self.tally is Tally.FAILED
        )

    @property
    def parts(self) -> tuple[Run, ...]:
        """Itself, and the runs that its recipe makes."""
        return (self.run, *(run for run in (self.recipe.runs if self.recipe else ()) if not run.hidden))

    @cached_property
    def account(self) -> str:
        return "\n".join([*(self.recipe.commands if self.recipe else ()), self.call.output])

    def __str__(self) -> str:
        return f"`{self.run.text}`" + ("" if self.run.directory == "." else f" in {self.run.directory}")


class AttemptReader:
    def __init__(self, trees: Trees) -> None:
        self._root = trees.snapshots.root
        self._recipe = cache(lambda run: recipe_behind(run, trees.now))
        self.runs = cache(self._place_all)

    def attempts(self, call: Call) -> Iterator[Attempt]:
        runs = self.runs(call.input, call.directory)
        if not runs:
            return
        printed = tally(call.output)
        if call.exit and printed is Tally.UNKNOWN and never_started(call.exit, call.output):
            return
        recipes = [self._recipe(run) if run.tool.tasks else None for run in runs]
        attempts = [Attempt(call, *each, Outcome.PASSED) for each in zip(runs, recipes, strict=True)]
        has_counts = printed in (Tally.PASSED, Tally.FAILED)
        if has_counts and runs[-1].tool.tasks and not any(attempt.tests for attempt in attempts):
            attempts[-1] = replace(attempts[-1], run=replace(runs[-1], tests=True))  # As a bare `rake` does.
        first_test = next((place for place, each in enumerate(attempts) if each.tests), None)
        stopped_by_tests = bool(call.exit) and printed is not Tally.UNKNOWN and first_test is not None
        for place, attempt in enumerate(attempts):
            if attempt.tests:
                if printed is not Tally.EMPTY or call.state is not CallState.DONE:
                    yield _settled(replace(attempt, tally=printed))
            elif not stopped_by_tests or attempt.run.hidden:
                yield _settled(attempt)
            elif place < (first_test or 0):  # It passed, or the tests would not have begun.
                yield attempt
            elif printed is Tally.PASSED:  # Otherwise it never began.
                yield _settled(attempt)

    def _place_all(self, command: str, workdir: str) -> list[Run]:
        return list(
            filter(None, (_placed(run, self._root / workdir, self._root) for run in runs_in(command)))
        )


def _settled(attempt: Attempt) -> Attempt:
    return replace(attempt, outcome=_outcome(attempt))


def _outcome(attempt: Attempt) -> Outcome:
    call, run = attempt.call, attempt.run
    if call.state is CallState.RUNNING:
        return Outcome.RUNNING
    if run.hidden or (call.state is CallState.DONE and call.exit is None):
        return Outcome.HIDDEN
    if call.exit == 0:
        swallowed = attempt.tally is Tally.FAILED and (run.tool.tasks or run.tool is TEST_SCRIPT)
        return Outcome.FAILED if swallowed else Outcome.PASSED
    return Outcome.HIDDEN if run.followed and attempt.tally is Tally.PASSED else Outcome.FAILED


def _placed(run: Run, workdir: Path, root: Path) -> Run | None:
    """None for a run of what is outside the project or gone, such as a scratch test."""
    folder = (workdir / expanduser(run.directory)).resolve()  # noqa: PTH111 - Path's raises on `~nobody`.
    if not (folder.is_relative_to(root) and isdir(folder)):  # noqa: PTH112 - Path's raises on a long name.
        return None
    if run.tool is TEST_SCRIPT and not lexists(folder / run.script):
        return None
    named = [
        each for each in run.targets if not (run.tool.paths and each.isalnum()) or lexists(folder / each)
    ]
    found = frozenset(filter(None, (_in_project(target, folder, root) for target in named)))
    if named and not found:
        return None
    directory = folder.relative_to(root).as_posix()
    return replace(run, directory=directory, targets=frozenset() if "." in found else found)


def _in_project(target: str, folder: Path, root: Path) -> str | None:
    """The target, relative to the folder. One that is no path, such as a test's name, stays as it is."""
    if Path(target).is_absolute():
        real = Path(target).resolve()
        return posixpath.relpath(real.as_posix(), folder.as_posix()) if real.is_relative_to(root) else None
    is_gone = "*" not in target and is_test_file(target) and not lexists(folder / target)
    return None if is_gone else target
