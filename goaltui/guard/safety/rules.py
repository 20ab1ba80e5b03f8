"""The vocabulary of the table in `programs`, and how a row becomes actions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goaltui.guard.safety.actions import Effect, Touch
from goaltui.guard.safety.values import join
from goaltui.guard.shell.options import Arguments, split_arguments

NONE, ALL, FIRST, SECOND = slice(0), slice(None), slice(1), slice(1, 2)
LAST, BUT_FIRST, BUT_LAST = slice(-1, None), slice(1, None), slice(-1)

_REMOTE = re.compile(r"[\w@.-]{2,}:")


class Rule(NamedTuple):
    """One effect of a program. Lists of options are separated by spaces."""

    effect: Effect = Effect.WRITE
    operands: slice = NONE
    """The operands that it falls on. With `LAST`, those before are what is put there."""
    options: str = ""
    """The options whose values it falls on."""
    default: str = ""
    """Where it falls if neither gives a path."""
    when: str = ""
    also: str = ""
    unless: str = ""
    """It takes one of `when` and one of `also`, where they are given, and none of `unless`."""
    below: str = ""
    """It falls on this name inside the path."""


class Program:
    def __init__(
        self, *rules: Rule, valued: str = "", inert: str = "", dashless: bool = False, remote: bool = False
    ) -> None:
        """`valued` lists the other options that take a value, and `inert` those that stop it writing.

        With `dashless`, options look like `tar xf` or `dd of=x`. With `remote`, `host:path` is elsewhere.
        """
        self.rules = rules
        self.valued = frozenset(" ".join([valued, *(rule.options for rule in rules)]).split())
        self.inert = ("--help", "--version", "--dry-run", *inert.split())
        self.dashless = dashless
        self.remote = remote

    def touches(self, words: Sequence[str]) -> Iterator[Touch]:
        if self.dashless:
            words = [
                f"-{word}" if "=" in word[:4] or (index == 0 and word.isalpha()) else word
                for index, word in enumerate(words)
            ]
        split = split_arguments(words, self.valued)
        arguments = Arguments(split.options, tuple(filter(None, split.operands)))  # BSD has `sed -i ''`.
        if not arguments.has(*self.inert):
            for rule in self.rules:
                yield from self._apply(rule, arguments)

    def _apply(self, rule: Rule, arguments: Arguments) -> Iterator[Touch]:
        needs = [options.split() for options in (rule.when, rule.also) if options]
        if arguments.has(*rule.unless.split()) or not all(arguments.has(*options) for options in needs):
            return
        paths, sources = arguments.operands[rule.operands], arguments.operands[:-1]
        if rule.operands != LAST or not sources:
            sources = ()
            paths = () if rule.operands == LAST and rule.default else paths
        destination = arguments.operands[-1] if paths and rule.operands == BUT_LAST else ""
        for path in [*paths, *arguments.values(*rule.options.split())] or [rule.default]:
            if path not in ("", "-") and not (self.remote and _REMOTE.match(path)):
                yield Touch(rule.effect, join(path, rule.below) if rule.below else path, sources, destination)
