"""Reads the ledger as a history of runs, each with its outcome."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from goaltui.guard.files.disk import parents
from goaltui.guard.model.proof import Call, CallState
from goaltui.guard.proof.recipes import Recipe, recipe_behind
from goaltui.guard.proof.runners import runs_in
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.suites import is_test_file
from goaltui.guard.proof.tally import Tally, never_started, tally
from goaltui.guard.proof.tools import TEST_SCRIPT
from goaltui.guard.proof.trees import Trees

_MANIFESTS = ("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "Gemfile", "Makefile")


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
        self._widened = cache(self._widen)
        self._test_files = cache(self._find_test_files)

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
            if is_alike and any(self._covers(part, later.run, wider.call.output) for part in wider.parts):
                return later
        return None

    def _replaces(self, later: Attempt, earlier: Attempt) -> bool:
        if earlier.failed and later.outcome is Outcome.HIDDEN and later.tally is Tally.UNKNOWN:
            return False
        parts = later.parts if later.outcome is Outcome.PASSED else (later.run,)

        def is_covered(run: Run) -> bool:
            return any(self._covers(part, run, later.call.output) for part in parts)

        inner = earlier.recipe.runs if earlier.recipe and len(earlier.recipe.commands) == 1 else ()
        return is_covered(earlier.run) or (bool(inner) and all(map(is_covered, inner)))

    def _attempts(self, call: Call) -> Iterator[Attempt]:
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

    def _covers(self, wide: Run, narrow: Run, output: str) -> bool:
        """`output` is that of the wide run."""
        if narrow.tool is TEST_SCRIPT and wide.tests and narrow.script.endswith(wide.tool.suffixes):
            narrow = replace(narrow, runner=wide.runner)
        if wide.runner != narrow.runner and narrow.runner not in wide.implies:
            return False
        if not (wide.covers(narrow) or self._widened(wide).covers(narrow)):
            return False
        # A run in a folder leaves out the projects below it, unless it names them or reports on them.
        below = narrow.directory != wide.directory and wide.directory in (".", *parents(narrow.directory))
        is_project = any(f"{narrow.directory}/{name}" in self._trees.now.files for name in _MANIFESTS)
        return not (below and is_project) or PurePosixPath(narrow.directory).name in f"{wide.text} {output}"

    def _widen(self, run: Run) -> Run:
        """`pytest tests` is as wide as `pytest` if that is where all the tests are."""
        whole = replace(run, targets=frozenset())
        files = self._test_files(run.directory, run.tool.suffixes) if run.targets else []
        return whole if files and all(map(run.takes_in, files)) else run

    def _find_test_files(self, directory: str, suffixes: tuple[str, ...]) -> list[str]:
        return [path for path in self._trees.now.test_files(directory) if path.endswith(suffixes)]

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
    is_gone = "*" not in target and is_test_file(target) and not (folder / target).exists()
    return None if is_gone else target
