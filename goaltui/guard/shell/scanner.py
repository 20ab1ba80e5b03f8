"""The base of every reader of shell text: a position in the source, and a bound on its work."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from goaltui.guard.shell.syntax import Unparsable


@dataclass
class StepBudget:
    """What one parse may still spend. Counting steps bounds time and memory without signals or clocks."""

    steps: int = 200_000
    depth: int = 40

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Unparsable("it has too many words and commands")

    def descend(self, levels: int) -> None:
        self.depth -= levels
        if self.depth < 0:
            raise Unparsable("it is nested too deeply")

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self.descend(1)
        yield
        self.descend(-1)


class Scanner:
    def __init__(self, source: str, budget: StepBudget) -> None:
        self.source = source
        self.budget = budget
        self.position = 0

    def at(self, *texts: str) -> bool:
        return self.source.startswith(texts, self.position)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.position):
            self.budget.spend(1 + (found.end() - self.position) // 64)
            self.position = found.end()
        return found

    def skip(self, text: str) -> bool:
        if found := self.source.startswith(text, self.position):
            self.budget.spend(1)
            self.position += len(text)
        return found

    def expect(self, text: str) -> None:
        if not self.skip(text):
            raise Unparsable(f"a closing {text} is missing")
