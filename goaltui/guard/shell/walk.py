"""Finds every simple command in a command line, however deep."""

import dataclasses
from collections.abc import Iterator

from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.syntax import Command


def simple_commands(command: str) -> list[str]:
    """Lists the simple commands, as the host's permission rules match them. Raises `Unparsable`."""
    return list(dict.fromkeys(" ".join(found.argv) for found in _commands(parse(command)) if found.words))


def _commands(node: object) -> Iterator[Command]:
    if isinstance(node, Command):
        yield node
    if dataclasses.is_dataclass(node):
        node = tuple(getattr(node, field.name) for field in dataclasses.fields(node))
    if isinstance(node, tuple):
        for child in node:
            yield from _commands(child)
