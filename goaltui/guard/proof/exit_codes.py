"""Walks a shell command for its runs, and works out whether its exit code speaks for each."""

import posixpath
import re
from dataclasses import dataclass, field, replace

from goaltui.guard.proof.runs import Run, recognise
from goaltui.guard.shell import syntax
from goaltui.guard.shell.dialect import SH_LIKE
from goaltui.guard.shell.options import split_arguments
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.wrappers import WRAPPERS, peel, program_name

_NARROWING_VARIABLES = ("PYTEST_ADDOPTS=", "GOFLAGS=", "TESTBRIDGE_TEST_ONLY=")
_EXITS_WELL = re.compile(r"\bexit 0\b")
_MAX_SHELLS = 4


def walk(script: syntax.Node) -> tuple[list[str], list[tuple[int, Run]]]:
    """The simple commands in their order, and the runs, each with the place of its command."""
    state = _Walk()
    state.node(script, _Shell(), counts=True)
    return state.commands, state.runs


@dataclass
class _Shell:
    directory: str = "."
    errexit: bool = False
    pipefail: bool = False
    fatal: bool = True  # If this shell exits with a failure, so does the whole command.
    trapped: bool = False  # A trap may exit with a code of its own.
    exported: frozenset[str] = frozenset()
    depth: int = 0

    def apply(self, argv: tuple[str, ...]) -> None:
        """Takes over the options of `set` or `sh`."""
        for flag, value in zip(argv, (*argv[1:], ""), strict=False):
            if re.fullmatch(r"[-+][a-z]+", flag):
                if "e" in flag or value == "errexit":
                    self.errexit = flag[0] == "-"
                if value == "pipefail":
                    self.pipefail = flag[0] == "-"

    def child(self, *, counts: bool) -> "_Shell":
        return replace(self, fatal=counts or (self.errexit and self.fatal))


@dataclass
class _Walk:
    """`counts` says that a failure of the node at hand makes the whole command fail."""

    runs: list[tuple[int, Run]] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)  # Each simple command so far, with its redirects.
    functions: set[str] = field(default_factory=set)

    def node(self, node: syntax.Node, shell: _Shell, *, counts: bool) -> None:
        match node:
            case syntax.Command():
                self._command(node, shell, counts=counts or (shell.errexit and shell.fatal))
            case syntax.Script():
                self._script(node.statements, shell, counts=counts)
            case syntax.Chain():
                self._chain(node, shell, counts=counts)
            case syntax.Pipeline(stages, negated):
                for place, stage in enumerate(stages, start=1):
                    if negated or not (shell.pipefail or place == len(stages)):
                        self._unseen(shell, stage)
                    else:
                        self.node(stage, shell.child(counts=counts), counts=counts)
            case syntax.Subshell(body):
                self.node(body, shell.child(counts=counts), counts=counts)
            case syntax.Redirected(body):
                self.node(body, shell, counts=counts)
            case syntax.For(body=body):
                self.node(body, shell, counts=False)
            case syntax.If(branches, otherwise):
                self._unseen(
                    shell, *(part for branch in branches for part in branch), *filter(None, [otherwise])
                )
            case syntax.While(condition, body):
                self._unseen(shell, condition, body)
            case syntax.Function(name):
                self.functions.add(name)
            case syntax.Background(body):
                self._unseen(shell, body)

    def _unseen(self, shell: _Shell, *nodes: syntax.Node) -> None:
        for node in nodes:
            self.node(node, replace(shell, fatal=False), counts=False)

    def _script(self, statements: tuple[syntax.Node, ...], shell: _Shell, *, counts: bool) -> None:
        for statement, following in zip(statements, (*statements[1:], None), strict=False):
            status = _status_passed_on(following, statements[-1])
            piped = replace(shell, pipefail=True) if "PIPESTATUS[0]" in status else shell
            self.node(statement, piped, counts=counts if following is None else bool(status) and shell.fatal)
            if _argv(statement)[:1] == ("exit",):
                return

    def _chain(self, chain: syntax.Chain, shell: _Shell, *, counts: bool) -> None:
        links = [("&&", chain.first), *chain.rest]
        rescued = max(
            (n for n, (sign, node) in enumerate(links) if sign == "||" and not _fails(node)), default=0
        )
        exits = shell.fatal and links[-1][0] == "||" and _fails(links[-1][1])
        errexit = shell.errexit
        for place, (sign, node) in enumerate(links):
            # `set -e` spares all but the last link, and what follows `||` may never run.
            if spared := errexit and (place < len(links) - 1 or sign == "||"):
                shell.errexit = False
            self.node(node, shell, counts=(counts or exits) and sign == "&&" and place >= rescued)
            shell.errexit |= spared

    def _command(self, command: syntax.Command, shell: _Shell, *, counts: bool) -> None:
        for word in (*command.words, *(value for each in command.assignments for value in each.values)):
            for part in word.parts:
                if isinstance(part, syntax.Substitution):
                    seen = counts and not command.words
                    self.node(part.script, replace(shell, fatal=seen), counts=seen)
        peeled = peel(command.argv)
        if not (argv := peeled.argv) or argv[0] in self.functions:
            return
        name = program_name(argv[0])
        counts = (
            counts
            and not shell.trapped
            and all(WRAPPERS[wrapper].keeps_status for wrapper in peeled.wrappers)
        )
        directory = _moved(shell.directory, *peeled.directories)
        settings = [f"{each.name}={value.text}" for each in command.assignments for value in each.values]
        environment = shell.exported.union(settings, peeled.environment)
        if name in ("cd", "pushd"):
            shell.directory = _moved(directory, *split_arguments(argv[1:]).operands[:1])
        elif name == "set":
            shell.apply(argv[1:])
        elif name == "export":
            shell.exported = environment
        elif name == "trap":
            shell.trapped |= any(_EXITS_WELL.search(word) for word in argv[1:2])
        elif name in SH_LIKE and (script := _inline_script(argv)) and shell.depth < _MAX_SHELLS:
            inner = _Shell(directory, fatal=counts, exported=environment, depth=shell.depth + 1)
            inner.apply(argv[1:])
            self.node(parse(script), inner, counts=counts)
        else:
            filters = {each for each in environment if each.startswith(_NARROWING_VARIABLES)}
            for run in recognise(argv):
                where, hidden = _moved(directory, run.directory), run.hidden or not counts
                found = replace(run, directory=where, hidden=hidden, filters=run.filters | filters)
                self.runs.append((len(self.commands), found))
            self.commands.append(" ".join([*argv, *(each.target.text for each in command.redirects)]))


def _moved(directory: str, *steps: str) -> str:
    """A step that only the shell could work out, such as `$(git rev-parse --show-toplevel)`, stays put."""
    for step in steps:
        if not re.search(r"[$`]", step):
            directory = posixpath.normpath(step if step.startswith("~") else posixpath.join(directory, step))
    return directory


def _inline_script(argv: tuple[str, ...]) -> str:
    arguments = split_arguments(argv[1:], ["-o"], mixed=False)
    return arguments.operands[0] if arguments.has("-c") and arguments.operands else ""


def _argv(node: syntax.Node | None) -> tuple[str, ...]:
    return node.argv if isinstance(node, syntax.Command) else ()


def _fails(node: syntax.Node) -> bool:
    """Whether this is the `exit 1` of `|| exit 1`, or a group that ends in one."""
    if isinstance(node, syntax.Script) and node.statements:
        last = _argv(node.statements[-1])
        return last not in (("exit",), ("exit", "$?")) and _fails(node.statements[-1])
    return _argv(node)[:1] == ("exit",) and _argv(node)[1:] != ("0",)


def _status_passed_on(following: syntax.Node | None, last: syntax.Node) -> str:
    """The `$?` of `; exit $?`, or of `; code=$?; ...; exit $code`."""
    status = ""
    if _argv(following)[:1] == ("exit",):
        status = "".join(_argv(following)[1:]) or "$?"
    elif isinstance(following, syntax.Command) and not following.words:
        for saved in following.assignments:
            if _argv(last) in (("exit", f"${saved.name}"), ("exit", f"${{{saved.name}}}")):
                status = "".join(value.text for value in saved.values)
    return status if status in ("$?", "${PIPESTATUS[0]}") else ""
