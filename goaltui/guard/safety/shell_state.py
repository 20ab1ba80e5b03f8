"""A shell's folder, variables and streams at one point of a command."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from goaltui.guard.safety.placeholders import UNKNOWN
from goaltui.guard.shell.dialect import Dialect
from goaltui.guard.shell.syntax import Node

MAX_STATES = 16


@dataclass(frozen=True, slots=True)
class ShellState:
    directory: str
    variables: Mapping[str, tuple[str, ...]]
    """Every variable is an array. `@` holds the arguments; a name that is missing is unknown."""
    dialect: Dialect = Dialect.SH
    functions: Mapping[str, Node] = field(default_factory=dict)
    pushed: tuple[str, ...] = ()
    traps: tuple[str, ...] = ()
    stdin: str = UNKNOWN
    output: str | None = None
    """What has been printed so far, or None where nothing reads it."""
    failed: bool = False
    """The last command is known to have failed."""
    exited: bool = False
    """The last command was `exit`, `return`, `break` or `continue`."""

    def value(self, name: str) -> str:
        values = self.variables.get(name, (UNKNOWN,))
        return values[0] if values else ""

    def assign(self, name: str, *values: str) -> Self:
        return self.assign_all({name: values})

    def assign_all(self, variables: Mapping[str, tuple[str, ...]]) -> Self:
        return replace(self, variables={**self.variables, **variables})

    def printing(self, text: str) -> Self:
        return self if self.output is None else replace(self, output=self.output + text)


def merge(states: Iterable[ShellState]) -> list[ShellState]:
    """Joins the states of several branches. A branch that exited counts only if all of them did."""
    distinct: list[ShellState] = []
    for state in states:
        if len(distinct) < MAX_STATES and state not in distinct:
            distinct.append(state)
    return [state for state in distinct if not state.exited] or distinct
