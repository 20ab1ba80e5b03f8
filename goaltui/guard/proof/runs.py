"""Recognises one simple command as a run of a known tool, and says how much of the project it takes in."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from goaltui.guard.proof import tools
from goaltui.guard.proof.tools import TOOLS, Tool
from goaltui.guard.shell.options import Arguments, split_arguments
from goaltui.guard.shell.wrappers import program_name

_PYTHON = re.compile(r"python[\d.]*|py|pypy3?|coverage")
_INTERPRETERS = ("ruby", "node", "sh", "bash")
_FILLER = ("run", "run-script", "discover")
_WHOLE_SUITE = ("", "test", "spec")
_PROJECT_FILE = re.compile(r"(?<![^/])[^/]*\.(?:slnx?|[cf]sproj)$")
_NO_EFFECT = ("--", "--watch=false", "--watchAll=false")
_AS_BY_DEFAULT = re.compile(
    r"-[\w-]+ (?:test_?\*\.py|\.|addopts="
    r"|(?:\./)?(?:tsconfig\.json|pyproject\.toml|pytest\.ini|\w+\.config\.\w+))"
)
_SKIPS_TESTS = re.compile(r"-D (?:skipTests|maven\.test\.skip)(?:=true)?|(?:-x|--exclude-task) :?test")


@dataclass(frozen=True, kw_only=True)
class Run:
    runner: str  # Such as "pytest", "cargo test" or "make lint".
    tool: Tool
    text: str = ""
    tests: bool = False
    script: str = ""  # The file that it runs, if it names one.
    task: str = ""  # The make target or package script.
    directory: str = "."
    targets: frozenset[str] = frozenset()  # None of them means everything.
    filters: frozenset[str] = frozenset()
    extras: frozenset[str] = frozenset()
    implies: frozenset[str] = frozenset()  # Other runners that a pass vouches for.
    hidden: bool = False  # The whole command can exit 0 without this run having done so.
    followed: bool = False  # Other commands come after it.
    prepared: frozenset[str] = frozenset()  # Words, paths among them, of the commands before it only.
    formatted: bool = False  # A formatter comes before it.

    @cached_property
    def scope(self) -> frozenset[str]:
        """Its targets, seen from where `directory` is seen from."""
        return frozenset(posixpath.normpath(f"{self.directory}/{each}") for each in self.targets or ["."])

    def covers(self, other: "Run") -> bool:
        """Whether this run takes in all that the other does."""
        return (
            (other.runner == self.runner or other.runner in self.implies)
            and self.filters <= other.filters
            and self.extras >= other.extras
            and all(map(self.takes_in, other.scope))
        )

    def takes_in(self, path: str) -> bool:
        return any(
            target == "." or f"{path}/".startswith(f"{target}/") or ("*" in target and _fits(path, target))
            for target in self.scope
        )


def _fits(path: str, glob: str) -> bool:
    return fnmatchcase(path, glob.replace("**/", "*")) and (
        "**" in glob or path.count("/") == glob.count("/")
    )


def recognise(argv: Sequence[str]) -> list[Run]:
    """The runs of a command that has no wrapper left. `make lint test` makes two."""
    program, *words = behind_interpreter(argv)
    name = re.sub(r"(?<=\w)@.*", "", program_name(program))  # As in `npx jest@29`.
    name = tools.ALIASES.get(name, name)
    subcommand = next((word for word in words if not word.startswith(("-", "+"))), "")
    if f"{name} {subcommand}" in TOOLS:
        name, words = f"{name} {subcommand}", words[words.index(subcommand) + 1 :]
    elif name in tools.PACKAGE_MANAGERS and subcommand in TOOLS:  # As in `yarn jest`.
        return recognise(words[words.index(subcommand) :])
    tool = TOOLS.get(name) or (tools.TEST_SCRIPT if tools.TEST_SCRIPT_PATH.fullmatch(program) else None)
    if tool is None:
        return []
    arguments = _split(words, tool)
    if arguments.has(*f"{tools.INERT} {tool.inert}".split()) or "watch" in arguments.operands[:1]:
        return []
    if tool.needs and not arguments.has(*tool.needs.split()):
        return []
    narrowing = f"{tool.filters} {tool.narrows}".split()
    filters = (f"{option} {value}" for option, value in arguments.options if option in narrowing)
    run = Run(
        runner=name,
        tool=tool,
        text=" ".join(argv),
        tests=tool.tests,
        script=program if "/" in program or tool is tools.TEST_SCRIPT else "",
        directory=posixpath.join(".", *arguments.values(*tool.chdir.split())),
        filters=frozenset(each for each in filters if not _AS_BY_DEFAULT.fullmatch(each)),
        extras=frozenset(option for option, _ in arguments.options if option in tool.widens.split()),
        implies=frozenset(tool.implies),
        hidden=arguments.has(*tool.lenient.split()),
    )
    operands = [word for word in arguments.operands if word not in _FILLER and not word.isdigit()]
    if name in tools.LIFECYCLES:
        return list(_phases(run, operands, arguments))
    if tool.tasks:
        return list(_tasks(run, operands))
    if tool is tools.TEST_SCRIPT:
        # What it is asked to run counts as a part of it, and `shop.cart` as a part of `shop`.
        operands = [f"{program}/{word.replace('.', '/')}" for word in operands] or [program]
    return [replace(run, targets=_targets(operands, tool))]


def behind_interpreter(argv: Sequence[str]) -> Sequence[str]:
    """As in `python -m pytest` and `ruby -Itest test/cart_test.rb`."""
    name, words = program_name(argv[0]), argv[1:]
    if _PYTHON.fullmatch(name) or (name in _INTERPRETERS and "--test" not in words):
        words = words[1:] if name == "coverage" else words
        rest = split_arguments(words, ("-W", "-X", "-I", "-r", "-c", "-e", "--source"), mixed=False)
        if rest.operands and not rest.has("-c", "-e", "--check", "-O"):
            return behind_interpreter(rest.operands)
    return argv


def _split(words: Sequence[str], tool: Tool) -> Arguments:
    valued = f"{tool.filters} {tool.valued} {tool.chdir}".split()
    words = [word for word in words if word not in _NO_EFFECT]
    long = [word for word in words if tool.one_dash and re.match(r"-[a-z]{2}", word)]
    flags = [word for word in long if word.partition("=")[0] not in valued]
    rest = split_arguments([word for word in words if word not in flags], valued)
    return Arguments((*rest.options, *((flag.partition("=")[0], "") for flag in flags)), rest.operands)


def _targets(operands: Sequence[str], tool: Tool) -> frozenset[str]:
    if tool.packages:
        operands = [
            word.removesuffix("...") if word.endswith(("...", ".go")) else f"{word}/*.go"
            for word in operands or ["."]
        ]
    targets = {
        posixpath.normpath(re.sub(r"::|:(?=\d+$)", "/", _PROJECT_FILE.sub("", word))) for word in operands
    }
    return frozenset() if "." in targets else frozenset(targets)


def _tasks(run: Run, operands: Sequence[str]) -> Iterator[Run]:
    program = run.runner
    if program in tools.PACKAGE_MANAGERS:
        if operands[:1] == ["workspace"]:
            run, operands = replace(run, filters=run.filters | set(operands[1:2])), operands[2:]
        run = replace(run, targets=_targets(operands[1:], run.tool))
        program, tasks = "npm", ["test" if word == "t" else word for word in operands[:1] if word != "ci"]
    else:
        settings = {word for word in operands if "=" in word}
        run = replace(run, filters=run.filters | settings)
        tasks = [word for word in operands if word not in settings] or [""]
    for task in tasks:
        tests = bool(tools.TEST_TASK.search(task))
        if (tests or not task or tools.OTHER_TASK.search(task)) and not tools.NO_TASK.search(task):
            implies = run.implies if task in _WHOLE_SUITE else frozenset()
            yield replace(run, runner=f"{program} {task}".strip(), task=task, tests=tests, implies=implies)


def _phases(run: Run, operands: Sequence[str], arguments: Arguments) -> Iterator[Run]:
    phases = tools.LIFECYCLES[run.runner]
    settings = [f"{option} {value}" for option, value in arguments.options]
    skipped = any(map(_SKIPS_TESTS.fullmatch, settings))
    filters = run.filters | {each for each in settings if each.startswith(("-D test=", "-D groups="))}
    lenient = any(each.startswith("-D maven.test.failure.ignore") for each in settings)
    for operand in operands:
        module, _, task = operand.rpartition(":")
        earlier = phases[: phases.index(task)] if task in phases else ()
        tests = task == "test" or "test" in earlier or task.endswith("Test")
        if (tests or task in phases or tools.OTHER_TASK.search(task)) and not tools.NO_TASK.search(task):
            yield replace(
                run,
                runner=f"{run.runner} {phases[0] if skipped else task}",
                tests=tests and not skipped,
                filters=frozenset() if skipped else filters | ({module} - {""}),
                implies=frozenset(f"{run.runner} {phase}" for phase in earlier if not skipped),
                hidden=run.hidden or lenient,
            )
