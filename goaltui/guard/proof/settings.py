"""Notices changes to what lies behind a check: its recipe, its script, and its runner's configuration."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from goaltui.guard.proof.idioms import is_test_file
from goaltui.guard.proof.recipes import recipe_behind
from goaltui.guard.proof.runs import Run, behind_interpreter
from goaltui.guard.proof.tampering import Finding
from goaltui.guard.proof.trees import Trees
from goaltui.guard.shell.syntax import Unparsable
from goaltui.guard.shell.walk import simple_commands
from goaltui.guard.shell.wrappers import peel

# Where each tool keeps its settings: a file, or `file:section`. Those of test runners count whichever ran.
_TEST_SETTINGS = (
    "pytest.ini .pytest.ini pytest.toml tox.ini pyproject.toml:pytest pyproject.toml:tox noxfile.py "
    "setup.cfg:tool:pytest jest.config.* vitest.config.* playwright.config.* .mocharc* package.json:jest "
    "package.json:mocha package.json:ava .rspec nextest.toml *.runsettings phpunit.xml*"
)
_LINT_SETTINGS = {
    "ruff": "ruff.toml .ruff.toml pyproject.toml:ruff",
    "mypy": "mypy.ini .mypy.ini pyproject.toml:mypy setup.cfg:mypy",
    "pyright": "pyrightconfig.json pyproject.toml:pyright",
    "flake8": ".flake8 setup.cfg:flake8",
    "pylint": ".pylintrc pyproject.toml:pylint",
    "eslint": "eslint.config.* .eslintrc* .eslintignore package.json:eslintConfig",
    "biome": "biome.json*",
    "tsc": "tsconfig*.json",
    "golangci-lint": ".golangci.*",
    "rubocop": ".rubocop*.yml",
}
_SELECTS = re.compile(
    r"(?i)ignore|exclude|skip|deselect|disable|\boff\b|grep|filter|norecurse|python_(?:files|classes|functions)"
    r"|(?<![\w-])-(?:[km]\b|-(?:co|collect-only|lf|tag|pattern)\b)|test_?(?:match|regex|name)|passWithNoTests"
    r"|\b(?:testpaths|include|roots|spec)\b(?!\W++tests?\W*+$)"
)
# In files that have other jobs too, only these lines bear on which tests run and whether they can fail.
_SWITCHES = {
    "conftest.py": r"collect_ignore|pytest_(?:ignore_collect|collection_modifyitems|runtest_(?:makereport"
    r"|call|protocol)|pyfunc_call|runtestloop|cmdline_main)|exitstatus ?=|mark\.(?:skip|xfail)|\b_?exit\(",
    "*_test.go": r"^os\.Exit\(0\)|^func TestMain\(.*\{\s*\}",
    "Cargo.toml": r"^(?:test|doctest|autotests|harness) ?= ?false|^default-members",
    "pom.xml": r"<(?:skipTests|maven\.test\.\w+|testFailureIgnore|skip)>true"
    r"|<(?:ex|in)clude>.*Test|excludedGroups",
    "build.gradle*": r"ignoreFailures|(?i:enabled) ?= ?false|onlyIf|(?:ex|in)clude(?:Tests|Tags)"
    r"|exclude.*Test",
    "*.csproj": r"<Compile Remove=.*Test|<IsTestProject>false|TestCaseFilter",
    "vite.config.*": r"(?:ex|in)clude.*(?:test|spec)|passWithNoTests",
    "Rakefile": r"\.(?:pattern|test_files|exclude_pattern|fail_on_error|rspec_opts)\b",
    "*_helper.rb": r"filter_run_excluding|failure_exit_code|exclude_pattern",
    "lib.rs": r"^mod tests?;",
    "main.rs": r"^mod tests?;",
}
_STANDS_IN = re.compile(r"autouse ?= ?True|sys\.modules\[|^(?!self\.)\w+\.\w+ = |^def pytest_(?!addoption)")
_HARMLESS = re.compile(r"^\[[\w:.]+\]$|\b(?:pythonpath|markers|asyncio_\w+|minversion|timeout|testpaths) =")
_CHECK_SCRIPT = re.compile(
    r"(?:^|[/_-])(?:check|verify|validate|ci|lint|tests?)[^/]*\.(?:py|[cm]?js|rb)$|\.sh$|/[^./]+$"
)


def changed_settings(trees: Trees, runs: Sequence[Run], commands: Sequence[str]) -> Iterator[Finding]:
    """`runs` are those of the model and of the checks, and `commands` the checks themselves."""
    programs = {run.runner.partition(" ")[0] for run in runs}
    scripts = {*_scripts(commands), *(run.script for run in runs if run.script)}
    for run in {(run.runner, run.directory): run for run in runs if run.tool.tasks}.values():
        old, new = recipe_behind(run, trees.start), recipe_behind(run, trees.now)
        programs.update(inner.runner.partition(" ")[0] for inner in (new.runs if new else ()))
        if old and not old.idle:
            scripts.update(_scripts(old.commands))
            if not new or not _same_but_for_new_files(old.commands, new.commands, trees):
                yield Finding(old.file, f"the recipe of `{run.runner}` was changed")
    linters = " ".join(places for program, places in _LINT_SETTINGS.items() if program in programs)
    endings = tuple(f"/{posixpath.normpath(script)}" for script in scripts)
    for change in trees.changes:
        path = change.path
        if f"/{path}".endswith(endings) and change.kind != "added" and not is_test_file(path):
            yield Finding(path, "a check runs this script, and it was changed")
        yield from _compare(trees, path, _TEST_SETTINGS, tests=True)
        yield from _compare(trees, path, linters, tests=False)
        yield from _compare_switches(trees, path)


def _scripts(commands: Iterable[str]) -> Iterator[str]:
    """The scripts that the commands run to check something, rather than those that they check."""
    for command in commands:
        with suppress(Unparsable):
            for simple in filter(str.strip, simple_commands(command)):
                program = behind_interpreter(peel(simple.split()).argv)[0]
                if _CHECK_SCRIPT.search(program):
                    yield program


def _same_but_for_new_files(old: Sequence[str], new: Sequence[str], trees: Trees) -> bool:
    """A list of files may gain new files, as a Makefile's sources do."""
    added = {PurePosixPath(change.path).stem for change in trees.changes if change.kind == "added"}
    expected, previous = " ".join(old).split()[::-1], ""
    for word in " ".join(new).split():
        file = PurePosixPath(word)
        if expected[-1:] == [word]:
            expected.pop()
        elif not (file.stem in added and file.suffix and previous.endswith(file.suffix)):
            return False
        previous = word
    return not expected


def _compare(trees: Trees, path: str, places: str, *, tests: bool) -> Iterator[Finding]:
    for pattern, _, section in (place.partition(":") for place in places.split()):
        if fnmatchcase(posixpath.basename(path), pattern):
            old, new = (_settings(path, tree.text(path), section) for tree in (trees.start, trees.now))
            selecting = next(filter(_SELECTS.search, sorted(new - old)), None)
            if old - new:
                yield Finding(path, f"the setting `{min(old - new)}` was changed or removed")
            elif selecting and (old or _had_work_for(trees, tests=tests)):
                yield Finding(path, f"the new setting `{selecting}` changes what is checked")
            elif tests and not all(map(_HARMLESS.search, new - old)) and _had_work_for(trees, tests=True):
                yield Finding(path, "the test runner has new settings", fails=False)


def _compare_switches(trees: Trees, path: str) -> Iterator[Finding]:
    name = posixpath.basename(path)
    for pattern, switch in _SWITCHES.items():
        if fnmatchcase(name, pattern):
            old, new = (_lines(tree.text(path)) for tree in (trees.start, trees.now))
            # A new `mod tests;` adds tests, and any other switch takes them away.
            differing = sorted(old - new if name.endswith(".rs") else new - old)
            if line := next((line for line in differing if re.search(switch, line)), None):
                if path in trees.start.files or _had_work_for(trees, tests=True):
                    yield Finding(path, f"`{line}` changes which tests run, or whether they can fail")
            elif (
                name == "conftest.py"
                and any(map(_STANDS_IN.search, differing))
                and _had_work_for(trees, tests=True)
            ):
                yield Finding(path, "new set-up applies to every test", fails=False)


def _had_work_for(trees: Trees, *, tests: bool) -> bool:
    """Setting a tool up in a project that had nothing for it to check weakens nothing."""
    return bool(trees.start.test_files() if tests else trees.start.files)


def _settings(path: str, text: str, section: str) -> set[str]:
    if not section:
        return _lines(text)
    if path.endswith(".cfg"):
        return _lines("\n".join(re.findall(rf"(?ms)^\[{section}.*?(?=^\[|\Z)", text)))
    try:
        document = json.loads(text) if path.endswith(".json") else tomllib.loads(text)["tool"]
        return set(_flatten(document[section]))
    except (ValueError, KeyError, TypeError):
        return set()


def _flatten(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(inner, name)
    else:
        yield f"{name} = {value}"


def _lines(text: str) -> set[str]:
    lines = (line.strip().rstrip(",") for line in text.split("\n"))
    return {line for line in lines if line and not line.startswith(("#", "//", ";"))}
