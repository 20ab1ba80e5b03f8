"""Expands words as the shell would, as far as their values can be known."""

import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from goaltui.guard.safety.placeholders import SOME, UNKNOWN, is_unknown
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.shell.syntax import Arithmetic, Part, Substitution, Text, Variable, Word
from goaltui.guard.shell.words import StepBudget

_TILDE = re.compile(r"^([\w-]+=)?~([\w.+-]*)(?=/|$)")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
_RANGE = re.compile(r"\{\w++\.\.\w++(?:\.\.\d++)?\}")
_SPACE = re.compile(r"[ \t\n]+")
_MAX_TRIMMED = 512


@dataclass(frozen=True)
class Expander:
    budget: StepBudget
    substitute: Callable[[Substitution, ShellState], str]

    def fields(self, words: Iterable[Word], state: ShellState) -> list[str]:
        """The arguments that the words become. Globs stay as they are."""
        fields: list[str] = []
        for word in words:
            self.budget.spend(len(word.parts))
            first = word.parts[0]
            if len(word.parts) == 1 and isinstance(first, Text) and "{" not in first.text:
                fields.append(self._tilde(first, state))
            elif any(isinstance(part, Text) and not part.quoted and "{" in part.text for part in word.parts):
                fields += self._braces(self._split(word, state))
            else:
                fields += self._split(word, state)
        return fields

    def text(self, word: Word, state: ShellState) -> str:
        """The word as one string, as in an assignment or a heredoc."""
        return "".join(" ".join(self._values(part, state, index)) for index, part in enumerate(word.parts))

    def _split(self, word: Word, state: ShellState) -> list[str]:
        fields: list[list[str]] = [[]]
        for index, part in enumerate(word.parts):
            values = self._values(part, state, index)
            splits = isinstance(part, Variable | Substitution) and not part.quoted
            if splits:
                values = _SPACE.split(" ".join(values))
            self.budget.spend(len(values))
            for position, value in enumerate(values):
                if position:
                    fields.append([])
                if value or not splits:
                    fields[-1].append(value)
        return ["".join(pieces) for pieces in fields if pieces]

    def _braces(self, fields: list[str]) -> list[str]:
        done, waiting = [], [_RANGE.sub(SOME, field) for field in reversed(fields)]
        while waiting:
            field = waiting.pop()
            self.budget.spend(1 + len(field) // 16)
            if found := _BRACES.search(field):
                choices = found[1].split(",")
                self.budget.spend(len(choices) * (1 + len(field) // 64))
                waiting += [field[: found.start()] + one + field[found.end() :] for one in reversed(choices)]
            else:
                done.append(field)
        return done

    def _values(self, part: Part, state: ShellState, index: int) -> list[str]:
        match part:
            case Text():
                values = [part.text if index else self._tilde(part, state)]
            case Variable():
                values = self._variable(part, state)
            case Substitution():
                values = [self.substitute(part, state)]
            case Arithmetic():
                self.text(part.expression, state)
                values = [SOME]
        self.budget.spend(1 + len(values) + sum(map(len, values)) // 64)
        return values

    def _tilde(self, part: Text, state: ShellState) -> str:
        self.budget.spend(len(part.text) // 64)
        if part.quoted or "~" not in part.text or not (found := _TILDE.match(part.text)):
            return part.text
        home = state.value("HOME")
        folders = {"": home, "+": state.directory, "-": state.value("OLDPWD")}
        folder = folders.get(found[2], posixpath.join(posixpath.dirname(home), found[2]))
        return (found[1] or "") + folder + part.text[found.end() :]

    def _variable(self, variable: Variable, state: ShellState) -> list[str]:
        values = _look_up(variable, state)
        self.budget.spend(len(values) // 8)
        argument = self.text(variable.argument, state) if variable.argument else ""
        is_set = any(values) and values != [UNKNOWN]
        match variable.operator:
            case "" | "?" | ":?":
                return values
            case "-" | ":-" | "=" | ":=":
                return values if is_set else [argument]
            case "+" | ":+":
                return [argument if is_set else ""]
            case "/" | "//":
                old, _, new = argument.partition("/")
                self.budget.spend(sum(map(len, values)) * len(new) // 64)
                count = 1 if variable.operator == "/" else -1
                return [value.replace(old, new, count) if old else value for value in values]
            case "#" | "##" | "%" | "%%":
                return [self._trim(value, variable.operator, argument) for value in values]
            case _:
                return [UNKNOWN]

    def _trim(self, value: str, operator: str, pattern: str) -> str:
        if is_unknown(value) or len(value) + len(pattern) > _MAX_TRIMMED:
            return UNKNOWN
        self.budget.spend(2 * len(value) + 5 * len(pattern))
        cuts = range(len(value) + 1)
        for cut in cuts if operator in ("#", "%%") else reversed(cuts):
            head, tail = value[:cut], value[cut:]
            removed, kept = (head, tail) if "#" in operator else (tail, head)
            if fnmatchcase(removed, pattern):
                return kept.replace("*", SOME)  # What is left of `*.zip` is not every file.
        return value


def _look_up(variable: Variable, state: ShellState) -> list[str]:
    name, index = variable.name, variable.index
    if name in ("$", "!", "?", "#", "RANDOM"):
        return [SOME]
    if name == "PWD":
        return [state.directory]
    if name in ("@", "*"):
        name, index = "@", "@"
    elif name.isdigit() and name != "0":
        name, index = "@", str(int(name[:9]) - 1)
    values = state.variables.get(name, (UNKNOWN,))
    if values == (UNKNOWN,) or (index and not index.isdigit()):
        return list(values)
    position = int(index[:9] or 0)
    return [values[position] if position < len(values) else ""]
