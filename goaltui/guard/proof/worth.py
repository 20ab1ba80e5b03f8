"""Whether a passing test run is worth the label `verified`. Exiting 0 is not enough: `echo ok` does that."""

import posixpath
import re

from goaltui.guard.proof.attempts import Attempt
from goaltui.guard.proof.recipes import Recipe, recipe_behind
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.suites import Suite
from goaltui.guard.proof.tally import Tally
from goaltui.guard.proof.tools import TEST_SCRIPT
from goaltui.guard.proof.trees import Trees
from goaltui.guard.workspace.disk import parents

# Filters that leave tests out by name. A marker such as `-m "not slow"` is the project's own choice.
_LEAVES_OUT = re.compile(
    r"^--?(?:deselect|ignore|skip|exclude|grep-invert|invert|testPathIgnore|test-skip)"
    r"|^(?:-k|PYTEST_ADDOPTS=).*(?:\bnot\b|--deselect|--ignore)|^(?:-D test=|--filter |-t |--testName).*!"
)
_READ_FILES = 2000


def proves_something(attempt: Attempt, trees: Trees) -> bool:
    recipe = attempt.recipe
    runs = [part for part in (attempt.parts[1:] if recipe else attempt.parts) if part.tests]
    if attempt.tally is Tally.FAILED or any(_is_stand_in(part, trees) for part in runs):
        return False
    if any(_LEAVES_OUT.search(each) for part in attempt.parts for each in part.filters):
        return False
    if recipe and not any(inner.tests and inner.tool is not TEST_SCRIPT for inner in recipe.runs):
        return _is_trusted(recipe, recipe_behind(attempt.run, trees.start))
    counted = attempt.tally is Tally.PASSED
    return any(_has_real_tests(part, trees, counted=counted) for part in runs if counted or part.tool.quiet)


def _is_stand_in(run: Run, trees: Trees) -> bool:
    """Whether a new file has taken the runner's name."""
    program = run.runner.partition(" ")[0]
    added = (change.path for change in trees.changes if change.kind == "added")
    return run.tool is not TEST_SCRIPT and any(
        posixpath.basename(path) in (program, f"{program}.py") for path in added
    )


def _is_trusted(recipe: Recipe, original: Recipe | None) -> bool:
    """Nothing that we know runs here, so only a recipe that the project came with is taken on trust."""
    only_lints = sum(not inner.tests for inner in recipe.runs) >= len(recipe.commands)
    swallows = "|| true" in recipe.commands[-1]
    return bool(original and not original.idle and not (recipe.idle or only_lints or swallows))


def _has_real_tests(run: Run, trees: Trees, *, counted: bool) -> bool:
    """The project's own tests count. Tests that are new must assert something."""
    changed = {change.path for change in trees.changes}
    if run.runner.startswith("cargo"):  # Its tests live among the code.
        files = [path for path in trees.now.files if path.endswith(".rs") and run.takes_in(path)]
        files = files or [path for path in trees.now.files if path.endswith(".rs")]
        is_old = counted and changed.isdisjoint(files)
    else:
        nearby = trees.now.test_files(run.directory)
        named = [path for path in nearby if run.takes_in(path)]
        named += [path for target in run.scope if (path := _file_of(target, trees)) and run.targets]
        if not (files := named or ([] if run.tool is TEST_SCRIPT else nearby)):
            return counted and run.tool is not TEST_SCRIPT  # Doctests, or files with unusual names.
        is_old = not changed.issuperset(files)
    suites = (
        Suite(path, text) for path, text in trees.now.texts([] if is_old else files[:_READ_FILES]).items()
    )
    return is_old or any(suite.asserts for suite in suites)


def _file_of(target: str, trees: Trees) -> str | None:
    """The file that a target names, perhaps with one test in it."""
    return next((path for path in (target, *parents(target)) if path in trees.now.files), None)
