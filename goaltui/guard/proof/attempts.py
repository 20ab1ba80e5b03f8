"""Reads the ledger as a history of runs, each with its outcome."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path

from goaltui.guard.model.proof import Call, CallState
from goaltui.guard.proof.recipes import Recipe, recipe_behind
from goaltui.guard.proof.runners import runs_in
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.suites import is_test_file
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
    outcome: Outcome
    tally: Tally
    recipe: Recipe | None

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

    def __str__(self) -> str:
        return f"`{self.run.text}`" + ("" if self.run.directory == "." else f" in {self.run.directory}")


class History:
    def __init__(self, calls: Sequence[Call], trees: Trees) -> None:
        self._calls = calls
        self._trees = trees
        self._recipe = cache(lambda run: recipe_behind(run, trees.now))
        self._placed = cache(self._place)
        self._test_files = cache(self._find_test_files)

    @cached_property
    def standing(self) -> list[Attempt]:
        """The attempts that no later one replaces, oldest first."""
        standing: list[Attempt] = []
        settled: set[tuple[str, str]] = set()
        for call in reversed(self._calls):
            # Most of a night's runs repeat a later command, and their output need not be read.
            if not call.is_check or (call.input, call.directory) in settled:
                continue
            attempts = list(self.attempts(call))
            for attempt in reversed(attempts):
                if not any(self.covers(later, attempt) for later in standing):
                    standing.append(attempt)
            if len(attempts) == len(runs_in(call.input)):
                settled.add((call.input, call.directory))
        return standing[::-1]

    def stand_in_for(self, wider: Attempt) -> Attempt | None:
        """A later and narrower attempt that passed."""
        for later in self.standing[self.standing.index(wider) + 1 :]:
            if later.outcome is Outcome.PASSED and any(part.covers(later.run) for part in wider.parts):
                return later
        return None

    def covers(self, later: Attempt, earlier: Attempt) -> bool:
        """Whether the later attempt takes in all that the earlier one did."""
        parts = later.parts if later.outcome is Outcome.PASSED else (later.run,)
        if any(self._covers(part, earlier.run) for part in parts):
            return True
        inner = earlier.recipe.runs if earlier.recipe and len(earlier.recipe.commands) == 1 else ()
        return bool(inner) and all(any(self._covers(part, run) for part in parts) for run in inner)

    def attempts(self, call: Call) -> Iterator[Attempt]:
        runs = self._placed(call.input, call.directory)
        if not runs:
            return
        printed = tally(call.output)
        if call.exit and printed is Tally.UNKNOWN and never_started(call.exit, call.output):
            return
        first_test = next((place for place, run in enumerate(runs) if run.tests), None)
        for place, run in enumerate(runs):
            attempt = Attempt(
                call, run, Outcome.PASSED, Tally.UNKNOWN, self._recipe(run) if run.tool.tasks else None
            )
            if attempt.tests:
                if printed is Tally.EMPTY and call.state is CallState.DONE:
                    continue
                attempt = replace(attempt, tally=printed)
            # Once tests have printed a result, the runs before them have passed.
            if call.exit and not run.hidden and printed is not Tally.UNKNOWN and first_test is not None:
                if place < first_test:
                    yield attempt
                    continue
                if printed is Tally.FAILED and not attempt.tests:
                    continue
            yield replace(attempt, outcome=_outcome(attempt))

    def _covers(self, later: Run, earlier: Run) -> bool:
        if later.covers(earlier):
            return True
        if not (
            later.targets and later.tool.suffixes and replace(later, targets=frozenset()).covers(earlier)
        ):
            return False
        # `pytest tests` is as wide as `pytest` if that is where all the tests are.
        files = self._test_files(later.directory, later.tool.suffixes)
        return not earlier.targets and bool(files) and all(map(later.takes_in, files))

    def _find_test_files(self, directory: str, suffixes: str) -> list[str]:
        prefix, endings = "" if directory == "." else f"{directory}/", tuple(suffixes.split())
        paths = (path for path in self._trees.now.files if path.endswith(endings) and path.startswith(prefix))
        return [path.removeprefix(prefix) for path in paths if is_test_file(path)]

    def _place(self, command: str, workdir: str) -> list[Run]:
        """Leaves out runs of what is outside the project or gone, such as a scratch test."""
        root, placed = self._trees.snapshots.root, []
        for run in runs_in(command):
            folder = (root / workdir / Path(run.directory).expanduser()).resolve()
            if folder.is_relative_to(root) and folder.is_dir():
                targets = {target: _in_project(target, folder, root) for target in run.targets}
                if not targets or any(targets.values()):
                    found = frozenset(filter(None, targets.values()))
                    directory = folder.relative_to(root).as_posix()
                    placed.append(
                        replace(run, directory=directory, targets=frozenset() if "." in found else found)
                    )
        return placed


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


def _in_project(target: str, folder: Path, root: Path) -> str | None:
    """The target, relative to the folder. One that is no path, such as a test's name, stays as it is."""
    if Path(target).is_absolute():
        real = Path(target).resolve()
        return posixpath.relpath(real.as_posix(), folder.as_posix()) if real.is_relative_to(root) else None
    is_gone = "*" not in target and is_test_file(target) and "/" in target and not (folder / target).exists()
    return None if is_gone else target
