"""Finds the tests, builds, linters and type checks in a command line, for the guard to run again."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from goaltui.guard.shell import syntax
from goaltui.guard.shell.options import split_arguments
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.wrappers import peel, program_name


class Kind(StrEnum):
    SUITE = "suite"
    SOME_TESTS = "some tests"
    STATIC = "static"  # A build, a linter or a type check.


@dataclass(frozen=True)
class Check:
    kind: Kind
    command: str  # It runs by itself from the folder in which its line began.


# These match the start of a command that has no wrapper, interpreter or path left.
_TESTS = re.compile(
    r"(?:pytest|py\.test|unittest(?: discover)?|tox|nox|jest|vitest(?: run)?|mocha|ava|jasmine"
    r"|rspec|phpunit|ctest|(?:node|tsx)(?= (?:\S+ )*--test(?: |$))|(?:run_?)?tests?\.(?:sh|py)"
    r"|(?:go|cargo|bun|deno|dotnet|mix|swift|rails|hatch|playwright|manage\.py) test"
    r"|cargo nextest run)(?: |$)"
)
_STATIC = re.compile(
    r"(?:ruff check|flake8|pylint|mypy|(?:based)?pyright|ty check|eslint|oxlint|(?:vue-)?tsc|rubocop"
    r"|biome (?:check|lint|ci)|golangci-lint run|staticcheck|go vet|cargo (?:check|clippy)"
    r"|(?:go|cargo|dotnet|swift|vite|next) build|deno (?:lint|check)|shellcheck"
    r"|(?:ruff format|black|isort|prettier|cargo fmt) .*--check)(?: |$)"
)
_INTERPRETER = re.compile(r"python[\d.]*|py|pypy3?|coverage|(?:ba)?sh")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_TASK_RUNNERS = ("make", "just", "rake", "mvn", "mvnw", "gradle", "gradlew")
_SUITE_TASK = re.compile(r"t|tests?|spec|check|verify")
_TEST_TASK = re.compile(r"(?!.*(?:watch|update))(?:.*[:_-])?tests?(?:[:_-].*)?")
_STATIC_TASK = re.compile(r"(?:build|compile|assemble|lint|vet|mypy|tsc|type-?check|types)(?::check)?")
# With these options a tool checks nothing, never ends or rewrites the project.
_NO_CHECK = re.compile(
    r"--(?:version|help|watch(?:All)?|ui|init|list\w*|dry-run|co|collect-only|no-run|fix\S*|write|apply"
    r"|update\S*|snapshot-update|autocorrect\S*)|-h|-u|watch"
)
_NARROWING = (
    *("-k", "-m", "-t", "-g", "-run", "-skip", "--deselect", "--ignore", "--grep", "--filter", "--tests"),
    *("--testNamePattern", "--test-name-pattern", "--testPathPattern", "--testPathPatterns", "--package"),
)
_NARROWING_FLAG = re.compile(
    r"--(?:lf|last-failed|sw|changed|only\w+|lib|doc)|-short|-D(?:test=|skipTests).*"
)
_VALUED = (
    *("-n", "-j", "-p", "-W", "-C", "-e", "-count", "-timeout", "--tb", "--maxfail", "--timeout", "--cov"),
    *("--color", "--cov-report", "--durations", "--reporter", "--require", "--import", "--features"),
    *("--prefix", "--dir"),
)
_EVERYTHING = re.compile(r"(?:\./)?(?:\.|\.\.\.|tests?|spec|src|__tests__)?/?(?:\*\S*)?")
_SETS_THE_SCENE = ("cd", "export", "source", ".")


def checks_in(line: str, directory: str = "") -> tuple[Check, ...]:
    """Returns the checks of a command line, without their pipes and redirects.

    Paths into `directory`, where the line began, become relative, so that a check runs in a copy too.
    """
    try:
        return tuple(dict.fromkeys(_checks(parse(line), [], directory)))
    except syntax.Unparsable:
        return ()


def _checks(node: syntax.Node, scene: list[str | None], directory: str) -> Iterator[Check]:
    """Yield the checks in a node.

    `scene` gathers the commands that later ones depend on, such as `cd`. None is one that can't be rerun.
    """
    match node:
        case syntax.Script(statements):
            for statement in statements:
                yield from _checks(statement, scene, directory)
        case syntax.Chain(first, rest):
            for link in (first, *(link for _, link in rest)):
                yield from _checks(link, scene, directory)
        case syntax.Pipeline(stages):
            for stage in stages:
                yield from _checks(stage, scene.copy(), directory)
        case syntax.Subshell(body) | syntax.Redirected(body) | syntax.Background(body):
            yield from _checks(body, scene.copy(), directory)
        case syntax.Command():
            moved = any(step and step.startswith("cd ") for step in scene)
            step = _spelled(node, "" if moved else directory)
            if not node.words or node.argv[0] in _SETS_THE_SCENE:
                scene += [] if step == "cd ." else [step]
            elif None not in (*scene, step) and (kind := _kind(node.argv, directory)):
                yield Check(kind, " && ".join(filter(None, (*scene, step))))


def _spelled(command: syntax.Command, directory: str) -> str | None:
    """Writes a command out again, unless it would run other commands to get its words."""

    def spell(word: syntax.Word) -> str:
        return "".join(_spelled_part(part, directory) for part in word.parts)

    words = [*command.words, *(value for each in command.assignments for value in each.values)]
    if any(isinstance(part, syntax.Substitution) for word in words for part in word.parts):
        return None
    settings = [
        f"{each.name}{'+' * each.joins}={''.join(map(spell, each.values))}" for each in command.assignments
    ]
    argv = list(map(spell, command.words))
    return " ".join([*argv, *settings] if argv == ["export"] else [*settings, *argv])


def _spelled_part(part: syntax.Part, directory: str) -> str:
    if isinstance(part, syntax.Text):
        text = _relative(part.text, directory)
        return shlex.quote(text) if part.quoted else text
    return f'"{part.text}"'


def _relative(text: str, directory: str) -> str:
    return re.sub(rf"^{re.escape(directory)}(?=/|$)", ".", text) if directory else text


def _kind(argv: Sequence[str], directory: str) -> Kind | None:
    program, *words = peel(argv).argv
    name = program_name(program).partition("@")[0]
    words = [_relative(word, directory) for word in words if word != "--" and not word.startswith("+")]
    if _INTERPRETER.fullmatch(name):
        words = words[1:] if name == "coverage" else words
        inner = split_arguments(words, ("-W", "-X", "-c", "--source"), mixed=False)
        return _kind(inner.operands, directory) if inner.operands and not inner.has("-c") else None
    if any(map(_NO_CHECK.fullmatch, words)):
        return None
    text = " ".join([name, *words])
    if _STATIC.match(text):
        return Kind.STATIC
    arguments = split_arguments(words, (*_VALUED, *_NARROWING))
    operands = [word for word in arguments.operands if word not in ("run", "clean") and "=" not in word]
    kind: Kind | None = None
    if found := _TESTS.match(text):
        kind, operands = Kind.SUITE, [word for word in operands if word not in found[0].split()]
    elif name in _PACKAGE_MANAGERS and operands:
        task, *operands = operands
        if not (kind := _task_kind(task, static="check")):
            return _kind(words[words.index(task) :], directory)  # As in `yarn jest`.
    elif name in _TASK_RUNNERS and "-n" not in words:
        # A task that is not known may do anything, so the command must not be run again.
        kinds, operands = set(map(_task_kind, operands)), []
        kind = None if None in kinds else next((each for each in Kind if each in kinds), None)
    narrowed = (
        arguments.has(*_NARROWING)
        or any(map(_NARROWING_FLAG.fullmatch, words))
        or not all(map(_EVERYTHING.fullmatch, operands))
        or (name == "cargo" and arguments.has("-p"))
        or (name == "go" and "./..." not in words)
    )
    return Kind.SOME_TESTS if kind is Kind.SUITE and narrowed else kind


def _task_kind(task: str, static: str = "") -> Kind | None:
    if task == static or _STATIC_TASK.fullmatch(task):
        return Kind.STATIC
    if _SUITE_TASK.fullmatch(task):
        return Kind.SUITE
    return Kind.SOME_TESTS if _TEST_TASK.fullmatch(task) else None
