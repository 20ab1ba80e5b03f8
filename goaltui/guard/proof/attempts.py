"""Reads the ledger as a history of runs, each with its outcome."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path

from goaltui.guard.model.proof import Call, CallState
from goaltui.guard.proof.coverage import Coverage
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


class History:
    def __init__(self, calls: Sequence[Call], trees: Trees) -> None:
        self._calls = calls
        self._trees = trees
        self._recipe = cache(lambda run: recipe_behind(run, trees.now))
        self._placed = cache(self._place)
        self._covers = Coverage(trees.now).covers

    @cached_property
    def standing(self) -> list[Attempt]:
        """The passes, and the other attempts that no later one replaces. Oldest first."""
        now = self._trees.now.fingerprint
        # Where an experiment was undone, what was found on these very files has the last word.
        calls = sorted(self._calls, key=lambda call: now in (call.tree_before, call.tree_after))
        standing: list[Attempt] = []
        settled: set[tuple[str, str]] = set()
        for call in reversed(calls):
            # Most of a night's runs repeat a later command, and their output need not be read.
            if not call.is_check or (call.input, call.directory) in settled:
                continue
            attempts = list(self._attempts(call))
            for attempt in reversed(attempts):
                replaced = (self._replaces(later, attempt) for later in reversed(standing))
                if attempt.outcome is Outcome.PASSED or not any(replaced):
                    standing.append(attempt)
            if len(attempts) == len(self._placed(call.input, call.directory)):
                settled.add((call.input, call.directory))
        return standing[::-1]

    def stand_in_for(self, wider: Attempt) -> Attempt | None:
        """A later and narrower attempt that passed."""
        for later in self.standing[self.standing.index(wider) + 1 :]:
            is_alike = later.outcome is Outcome.PASSED and later.tests == wider.tests
            if is_alike and any(self._covers(part, later.run, wider.account) for part in wider.parts):
                return later
        return None

    def _replaces(self, later: Attempt, earlier: Attempt) -> bool:
        if earlier.failed and later.outcome is Outcome.HIDDEN and later.tally is Tally.UNKNOWN:
            return False
        parts = later.parts if later.outcome is Outcome.PASSED else (later.run,)

        def is_covered(run: Run) -> bool:
            return any(self._covers(part, run, later.account) for part in parts)

        inner = earlier.recipe.runs if earlier.recipe and len(earlier.recipe.commands) == 1 else ()
        return is_covered(earlier.run) or (bool(inner) and all(map(is_covered, inner)))

    def _attempts(self, call: Call) -> Iterator[Attempt]:
        runs = self._placed(call.input, call.directory)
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


def _in_project(target: str, folder: Path, root: Path) -> str | None:
    """The target, relative to the folder. One that is no path, such as a test's name, stays as it is."""
    if Path(target).is_absolute():
        real = Path(target).resolve()
        return posixpath.relpath(real.as_posix(), folder.as_posix()) if real.is_relative_to(root) else None
    is_gone = "*" not in target and is_test_file(target) and not (folder / target).exists()
    return None if is_gone else target
