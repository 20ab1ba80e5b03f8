"""Expands words as the shell would, as far as their values can be known."""

import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from goaltui.guard.safety.placeholders import SOME, UNKNOWN, folder_of, is_unknown, join, last_name
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.shell.dialect import Dialect
from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.shell.syntax import ITEM, Arithmetic, Part, Substitution, Text, Variable, Word

_TILDE = re.compile(r"^([\w-]+=)?~([\w.+-]*)(?=/|$)")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
_RANGE = re.compile(r"\{\w++\.\.\w++(?:\.\.\d++)?\}")
_SPACE = re.compile(r"[ \t\n]+")
_MAX_TRIMMED = 512
# A backslash before one of these is more likely an escape, meant for another program.
_BACKSLASH = re.compile(r"\\(?![;\"'()])")
_POWERSHELL_HOME = re.compile(rf"(?:^|(?<=[{ITEM}:]))~(?=[/{ITEM}]|$)")
_ZSH_QUALIFIERS = re.compile(r"\([^()|]*+\)$")
_NARROWING_QUALIFIER = re.compile(r"[macLe\d@]|\^F")
_ZSH_CHOICES = re.compile(r"\(([^()]*\|[^()]*+)\)")


@dataclass(frozen=True)
class Expander:
    budget: StepBudget
    substitute: Callable[[Substitution, ShellState], str]

    def fields(self, words: Iterable[Word], state: ShellState) -> list[str]:
        """The arguments that the words become. Globs stay as they are."""
        fields: list[str] = []
        for word in words:
            self.budget.spend(len(word.parts))
            if state.dialect is Dialect.ZSH:
                word = _without_zsh_globs(word)
            first = word.parts[0]
            if state.dialect is Dialect.POWERSHELL:
                text = self.text(word, state)
                fields += text.split(ITEM) if isinstance(first, Variable) and first.index else [text]
            elif len(word.parts) == 1 and isinstance(first, Text) and "{" not in first.text:
                fields.append(self._tilde(first, state))
            elif any(isinstance(part, Text) and not part.quoted and "{" in part.text for part in word.parts):
                fields += self._braces(self._split(word, state))
            else:
                fields += self._split(word, state)
        return fields

    def text(self, word: Word, state: ShellState) -> str:
        """The word as one string, as in an assignment or a heredoc."""
        if state.dialect is Dialect.POWERSHELL:
            text = "".join(self._powershell_text(part, state) for part in word.parts)
            return _POWERSHELL_HOME.sub(lambda _: state.value("HOME"), text)
        return "".join(" ".join(self._values(part, state, index)) for index, part in enumerate(word.parts))

    def _powershell_text(self, part: Part, state: ShellState) -> str:
        text = ITEM.join(self._values(part, state, 1))
        if isinstance(part, Text):
            return _BACKSLASH.sub("/", text)
        return text.replace("\n", ITEM) if isinstance(part, Substitution) and part.kind == "$" else text

    def _split(self, word: Word, state: ShellState) -> list[str]:
        fields: list[list[str]] = [[]]
        for index, part in enumerate(word.parts):
            values = self._values(part, state, index)
            splits = isinstance(part, Variable | Substitution) and not part.quoted
            # zsh splits a variable into words only when a flag asks it to.
            whole = state.dialect is Dialect.ZSH and isinstance(part, Variable) and part.operator != "split"
            if splits and not whole:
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
            case "" | "?" | ":?" | "split":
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
            case modifiers if modifiers.startswith(":"):
                return [_modified(value, modifiers, state.directory) for value in values]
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


def _without_zsh_globs(word: Word) -> Word:
    """Rewrites `(a|b)` as braces, and drops qualifiers such as `(N)`. After `*(m+7)`, only some names fit."""
    *others, last = word.parts
    if not isinstance(last, Text) or last.quoted or "(" not in last.text:
        return word
    text = last.text
    if qualifiers := _ZSH_QUALIFIERS.search(text):
        text = text[: qualifiers.start()]
        text = text.replace("*", SOME) if _NARROWING_QUALIFIER.search(qualifiers[0]) else text
    return Word((*others, Text(_ZSH_CHOICES.sub(lambda found: f"{{{found[1].replace('|', ',')}}}", text))))


def _modified(path: str, modifiers: str, directory: str) -> str:
    """Applies zsh's modifiers, such as `:h` for the folder and `:t` for the last name."""
    for letter in modifiers[1:32:2] if path != UNKNOWN else "":
        stem, extension = posixpath.splitext(path)
        results = {"h": folder_of(path), "t": last_name(path), "r": stem, "e": extension[1:]}
        path = results.get(letter, join(directory, path))
    return path


def _look_up(variable: Variable, state: ShellState) -> list[str]:
    name, index = variable.name, variable.index
    if name in ("$", "!", "?", "#", "RANDOM"):
        return [SOME]
    if name == "PWD":
        return [state.directory]
    if name in ("@", "*"):
        name, index = "@", "@"
    elif name.isdecimal() and name != "0":
        name, index = "@", str(int(name[:9]) - 1)
    elif state.dialect is Dialect.ZSH:  # Its arrays count from 1, and a bare name is the whole array.
        index = str(int(index[:9]) - 1) if index.isdecimal() else "@"
    values = state.variables.get(name, (UNKNOWN,))
    if values == (UNKNOWN,) or (index and not index.isdecimal()):
        return list(values)
    position = int(index[:9] or 0)
    return [values[position] if position < len(values) else ""]
