"""Follows literal paths through inline Python and Node.

The two share enough (strings, calls, assignments, `+`) for one forgiving reader, which skips whatever it
doesn't understand. Nothing is ever evaluated.
"""

import posixpath
import re
import shlex
from collections.abc import Sequence

from goaltui.guard.safety import inline_functions as known
from goaltui.guard.safety.denials import runs_download
from goaltui.guard.safety.placeholders import DOWNLOADED, SOME, UNKNOWN, is_unknown, join
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.safety.touches import Access, ProgramAction, RunShell, Touch
from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.shell.syntax import ITEM

_STRINGS = "|".join(
    [rf"{quotes}(?s:.*?)(?:{quotes}|\Z)" for quotes in ('"""', "'''", "`")]
    + [rf"{quote}(?>(?:[^{quote}\\\n]++|\\.)*){quote}?" for quote in "\"'"]
)
_TOKENS = {
    "python": re.compile(rf"#.*|([rbfRBF]{{0,2}}(?:{_STRINGS})|\w+|[=!<>]=|[^ \t])"),
    "node": re.compile(rf"//.*|({_STRINGS}|\w+|[=!<>]=+|=>|[^ \t])"),
}
_ACTING = (*known.FUNCTIONS, *known.PATH_METHODS, *known.OPENERS, *known.COMMAND_RUNNERS, "exec", "eval")
_INTERESTING = frozenset(name.rpartition(".")[2] for name in _ACTING)
_QUOTED = re.compile(r"([rbfRBF]{0,2})(['\"`])")
_FIELD = re.compile(r"\$?\{([^{}]*+)\}")
_WRITE_MODE = re.compile(r"(?:[wax]|r[bt]?\+)[bt+]*(?::\w+)?")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def inline_actions(language: str, code: str, state: ShellState, budget: StepBudget) -> list[ProgramAction]:
    budget.spend(len(code) // 16)
    tokens = [token for token in _TOKENS[language].findall(code) if token]
    if _INTERESTING.isdisjoint(tokens):
        return []
    budget.spend(len(tokens) // 2)
    reader = _Reader(tokens, state, budget)
    reader.items("")
    return reader.actions


def _below(folder: str, *names: str) -> str:
    """Joins names to a folder. An unknown name is taken to be relative."""
    return join(folder, *(name.replace(UNKNOWN, SOME) for name in names))


class _Reader:
    def __init__(self, tokens: list[str], state: ShellState, budget: StepBudget) -> None:
        self.actions: list[ProgramAction] = []
        self._tokens = tokens[::-1]
        self._state = state
        self._budget = budget
        self._directory = "."
        self._variables: dict[str, str] = {}

    def items(self, closer: str) -> list[str]:
        """Reads up to `closer`, and gives the value that each comma-separated item starts with."""
        items, fresh = [], True
        while self._tokens and not self._skip(closer):
            if self._skip(","):
                fresh = True
            elif not self._skip("\n"):
                value = self._expression()
                if fresh:
                    items.append(value)
                fresh = False
        return items

    def _peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _skip(self, *tokens: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in tokens else ""

    def _expression(self) -> str:
        value = self._term()
        while True:
            self._budget.spend(1 + len(value) // 64)
            if not (operator := self._skip("+", "/")):
                return value
            value = value + self._term() if operator == "+" else _below(value, self._term())

    def _term(self) -> str:
        if self._peek() in ("", ")", "]", "}"):
            self._tokens[-1:] = []
            return UNKNOWN
        token = self._tokens.pop()
        if quoted := _QUOTED.match(token):
            value = self._string(token, quoted)
        elif token in _CLOSERS:
            value = ITEM.join(self.items(_CLOSERS[token])) or UNKNOWN
        elif not token.isidentifier():
            return UNKNOWN
        elif token in ("for", "const", "let", "var") and self._tokens[-2:-1] in (["in"], ["of"]):
            self._tokens[-2] = "="  # The loop's variable stands for all of its items at once.
            return UNKNOWN
        elif self._skip("="):
            value = self._variables[token] = self._expression()
            return value
        else:
            value = self._variables.get(token, UNKNOWN)
        return self._trailers(token, value)

    def _string(self, token: str, quoted: re.Match[str]) -> str:
        text = token[quoted.end(1) :].strip(quoted[2])
        if "f" in quoted[1].lower() or quoted[2] == "`":
            text = _FIELD.sub(lambda field: self._field(field[1]), text)
        return text

    def _field(self, expression: str) -> str:
        is_home = any(word in expression for word in ("HOME", "home()", "homedir()"))
        value = self._state.value("HOME") if is_home else self._variables.get(expression, UNKNOWN)
        self._budget.spend(1 + len(value) // 64)
        return value

    def _trailers(self, name: str, value: str) -> str:
        """Reads the attributes, calls and subscripts after a term."""
        owner, receiver = "", UNKNOWN
        while True:
            names = {name, f"{owner}.{name}"}
            if names & known.HOME:
                value = self._state.value("HOME")
            elif names & known.HERE:
                value = self._state.directory
            if self._skip("."):
                owner, name, receiver = name, self._tokens.pop() if self._tokens else "", value
                value = self._attribute(name, receiver)
            elif bracket := self._skip("(", "["):
                arguments = self.items(_CLOSERS[bracket])
                self._budget.spend(1 + sum(map(len, (receiver, *arguments))) // 64)
                if names & {"require", "__import__"} and arguments:
                    name = arguments[0].removeprefix("node:")
                elif not names & (known.HOME | known.HERE):
                    paths = arguments if receiver == UNKNOWN else [receiver, *arguments]
                    self._record(names, receiver, paths)
                    value = self._result(names, receiver, paths)
            else:
                return value

    def _attribute(self, name: str, receiver: str) -> str:
        if name == "stdin":
            return self._state.stdin
        if name == "parent" and not is_unknown(receiver):
            return posixpath.dirname(receiver) or "."
        return DOWNLOADED if DOWNLOADED in receiver else UNKNOWN

    def _result(self, names: set[str], receiver: str, paths: list[str]) -> str:
        if names & known.DOWNLOADERS or DOWNLOADED in receiver:
            return DOWNLOADED
        if not paths:
            return UNKNOWN
        if "expanduser" in names:
            return self._state.value("HOME") + paths[0][1:] if paths[0].startswith("~") else paths[0]
        if names & known.ENVIRONMENT:
            return self._state.value(paths[0])
        if names & known.LISTERS:
            return join(*paths, *["*"] * ("iterdir" in names)).replace("*", SOME)
        return _below(*paths) if names & known.JOINERS else UNKNOWN

    def _record(self, names: set[str], receiver: str, paths: list[str]) -> None:
        first = paths[0] if paths else UNKNOWN
        if names & {"exec", "eval"} and first.startswith(DOWNLOADED):
            raise runs_download()
        if "chdir" in names:
            self._directory = join(self._directory, first)
        elif names & known.OPENERS and any(map(_WRITE_MODE.fullmatch, paths[1:])):
            self._touch([Access.WRITE], paths)
        elif names & known.COMMAND_RUNNERS and first and not is_unknown(first[0]):
            self._run(first, paths[1] if len(paths) > 1 else "")
        else:
            table = known.FUNCTIONS if receiver == UNKNOWN else known.PATH_METHODS
            self._touch(table.get(max(names & table.keys(), key=len, default=""), ()), paths)

    def _run(self, command: str, second: str) -> None:
        """Records a command, given as one string, a list of words, or a program and a list."""
        words = command.split(ITEM) + (second.split(ITEM) if ITEM in second else [])
        directory = join(self._directory, self._variables.pop("cwd", "."))
        if not is_unknown(directory):
            code = shlex.join(words) if len(words) > 1 else command
            self.actions.append(RunShell(code.replace(UNKNOWN, SOME), directory=directory))

    def _touch(self, accesses: Sequence[Access | None], values: list[str]) -> None:
        for access, value in zip(accesses, values, strict=False):
            for item in value.split(ITEM):
                path = join(self._directory, item.replace(UNKNOWN, SOME))
                self._budget.spend(1 + len(path) // 64)
                if access and item and not is_unknown(item[0]) and not is_unknown(path):
                    self.actions.append(Touch(access, path))
