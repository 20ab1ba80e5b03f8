"""The command model: what a shell command says, before anything in it is expanded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from goaltui.errors import GoaltuiError

ITEM = "\x1f"
"""Separates the items of a list that is held in one string."""


class Unparsable(GoaltuiError):  # noqa: N818
    """The command is not valid shell, or is past a limit. The message says which."""


@dataclass(frozen=True, slots=True)
class Text:
    """Characters that stand for themselves. Unless `quoted`, globs, braces and `~` still apply."""

    text: str
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Variable:
    """`$name`, or `${name[index]<operator><argument>}`. The operator is "?!" for forms without a model.

    In zsh it may be modifiers such as ":h:t", or "split" for a flag that splits the value into words.
    """

    text: str
    name: str
    quoted: bool = False
    index: str = ""
    operator: str = ""
    argument: Word | None = None


@dataclass(frozen=True, slots=True)
class Substitution:
    """`$(script)` or backticks (kind "$"), a process substitution ("<", ">", "="), or a block ("{")."""

    text: str
    script: Script
    kind: str = "$"
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Arithmetic:
    text: str
    expression: Word


Part = Text | Variable | Substitution | Arithmetic


@dataclass(frozen=True, slots=True)
class Word:
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        """The word without its quotes, expansions left as they were typed."""
        return "".join([part.text for part in self.parts])


@dataclass(frozen=True, slots=True)
class Assignment:
    """`name=value` has one value, an array any number. `append` is `+=`, or a single element being set."""

    name: str
    values: tuple[Word, ...]
    append: bool = False
    joins: bool = False
    """It is `name+=text`, which lengthens a string, where `name+=(text)` adds an element."""


@dataclass(frozen=True, slots=True)
class Redirect:
    """For `<<` and `<<<`, `target` is the text that is fed in. `descriptor` is the `2` of `2>`, or empty."""

    operator: str
    target: Word
    descriptor: str = ""


@dataclass(frozen=True, slots=True)
class Command:
    """A simple command. `[[ ... ]]` and `(( ... ))` are commands too, named `[[` and `((`."""

    words: tuple[Word, ...]
    assignments: tuple[Assignment, ...] = ()
    redirects: tuple[Redirect, ...] = ()

    @property
    def argv(self) -> tuple[str, ...]:
        return tuple(word.text for word in self.words)


@dataclass(frozen=True, slots=True)
class Pipeline:
    """Two or more stages, or a single one after `!`."""

    stages: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Chain:
    """`first && a || b`, read from left to right."""

    first: Node
    rest: tuple[tuple[Literal["&&", "||"], Node], ...]


@dataclass(frozen=True, slots=True)
class Background:
    body: Node


@dataclass(frozen=True, slots=True)
class Script:
    """Statements separated by `;` or line ends: a whole command, a body, or a `{ ...; }` group."""

    statements: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Subshell:
    body: Script


@dataclass(frozen=True, slots=True)
class If:
    """`branches` pairs the condition and body of the `if` and of each `elif`."""

    branches: tuple[tuple[Script, Script], ...]
    otherwise: Script | None = None


@dataclass(frozen=True, slots=True)
class While:
    """`while`, `until`, and `for (( ... ))`, whose header is its condition."""

    condition: Script
    body: Script


@dataclass(frozen=True, slots=True)
class For:
    name: str
    words: tuple[Word, ...]
    body: Script


@dataclass(frozen=True, slots=True)
class Case:
    subject: Word
    arms: tuple[tuple[tuple[Word, ...], Script], ...]


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    body: Node


@dataclass(frozen=True, slots=True)
class Redirected:
    """A compound command with redirects after it, such as `done < list.txt`."""

    body: Node
    redirects: tuple[Redirect, ...]


Node = (
    Command
    | Pipeline
    | Chain
    | Background
    | Script
    | Subshell
    | If
    | While
    | For
    | Case
    | Function
    | Redirected
)
