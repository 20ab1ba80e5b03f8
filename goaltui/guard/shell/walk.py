"""Finds every simple command in a command line, however deep."""

import dataclasses
from collections.abc import Iterator

from goaltui.guard.shell.dialect import Dialect, dialect_of
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.syntax import Command


def simple_commands(command: str, shell: str = "sh") -> list[str]:
    """Lists the simple commands, as the host's permission rules match them. Raises `Unparsable`."""
    found = _commands(parse(command, dialect=dialect_of(shell) or Dialect.SH))
    lines = (" ".join(each.argv) for each in found if each.words)
    return list(dict.fromkeys(line for line in lines if not line.startswith("<")))  # Not PowerShell's values.


def _commands(node: object) -> Iterator[Command]:
    if isinstance(node, Command):
        yield node
    if dataclasses.is_dataclass(node):
        node = tuple(getattr(node, field.name) for field in dataclasses.fields(node))
    if isinstance(node, tuple):
        for child in node:
            yield from _commands(child)
