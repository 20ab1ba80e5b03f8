"""What a benchmark reports, and how it is printed."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One measurement. With a peer, `target` bounds the ratio to it; without, the value itself."""

    name: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float = 0.0
    target: float | None = None

    @property
    def score(self) -> float:
        return self.value / self.peer_value if self.peer else self.value

    def __str__(self) -> str:
        line = f"{self.name}: {self.value:.4g} {self.unit}"
        if self.peer:
            line += f"; {self.peer}: {self.peer_value:.4g} {self.unit}; ratio {self.score:.2f}"
        if self.target is not None:
            line += f" (at most {self.target:g}: {'met' if self.score <= self.target else 'MISSED'})"
        return line


def show(figures: Iterable[Figure]) -> None:
    for figure in figures:
        print(figure, flush=True)
