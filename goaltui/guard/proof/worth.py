"""Whether a passing test run is worth the label `verified`. Exiting 0 is not enough: `echo ok` does that."""

import posixpath

from goaltui.guard.proof.attempts import Attempt
from goaltui.guard.proof.recipes import recipe_behind
from goaltui.guard.proof.suites import Suite, count_assertions, is_test_file
from goaltui.guard.proof.tally import Tally
from goaltui.guard.proof.tools import TEST_SCRIPT
from goaltui.guard.proof.trees import Trees


def proves_something(attempt: Attempt, trees: Trees) -> bool:
    run, recipe, counted = attempt.run, attempt.recipe, attempt.tally is Tally.PASSED
    if attempt.tally is Tally.FAILED:
        return False
    if recipe and not any(inner.tests and inner.tool is not TEST_SCRIPT for inner in recipe.runs):
        # Nothing that we know runs here, so only a recipe that the project came with is taken on trust.
        original = recipe_behind(run, trees.start)
        only_lints = len([inner for inner in recipe.runs if not inner.tests]) >= len(recipe.commands)
        swallows = any("|| true" in command for command in recipe.commands[-1:])
        return bool(original and not original.idle and not (recipe.idle or only_lints or swallows))
    if run.tool is TEST_SCRIPT and not any(
        posixpath.basename(path) == run.runner for path in trees.now.files
    ):
        return False
    if not (counted or any(part.tests and part.tool.quiet for part in attempt.parts)):
        return False
    return _has_real_tests(attempt, trees)


def _has_real_tests(attempt: Attempt, trees: Trees) -> bool:
    """The project's own tests count. Tests that are new must assert something."""
    run = attempt.run
    prefix = "" if run.directory == "." else f"{run.directory}/"
    rust = any(part.runner.startswith("cargo") for part in attempt.parts)
    files = [
        path for path in trees.now.files if path.endswith(".rs" if rust else "") and path.startswith(prefix)
    ]
    files = files if rust else list(filter(is_test_file, files))
    named = [path for path in files if posixpath.basename(path) == run.runner]
    if not named and run.targets:
        leaves = [f"{prefix}{target}/" for target in run.targets]
        named = [
            path
            for path in files
            if any(f"{path}/".startswith(leaf) or leaf.startswith(f"{path}/") for leaf in leaves)
        ]
    if not (files := named or files):
        return attempt.tally is Tally.PASSED and run.tool is not TEST_SCRIPT  # Doctests, or unusual names.
    changed = {change.path for change in trees.changes}
    if not rust and not changed.issuperset(files):
        return True
    if rust and attempt.tally is Tally.PASSED and not changed.intersection(files):
        return True
    suites = (Suite(path, text) for path, text in trees.now.texts(files[:2000]).items())
    return any(
        any(case.assertions for case in suite.cases) or (not rust and count_assertions(suite.scaffold))
        for suite in suites
    )
