"""Tells the user's edits from the model's, by whether anything of the goal's was running at the time."""

import contextlib
import math
import time
from collections.abc import Iterable
from pathlib import Path

SLACK_SECONDS = 0.05  # A file's time can lag behind the clock by a tick.
BEGINS, ENDS = "begins", "ends"


class QuietTimes:
    """The times at which a goal's model was only thinking. They go by the real clock, as files' times do.

    They are kept in a file, a line for each start and end, so that they outlive the guard.
    """

    def __init__(self, folder: Path) -> None:
        self._file = folder / "quiet-times"

    def begin(self) -> None:
        self._note(time.time(), BEGINS)

    def end(self) -> None:
        self._note(time.time() - SLACK_SECONDS, ENDS)

    def _note(self, moment: float, word: str) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._file.open("a", encoding="ascii") as file:
            file.write(f"{moment} {word}\n")

    def changed_by_others(self, root: Path, paths: Iterable[str]) -> set[str]:
        """Return the paths whose last change fell in a quiet time."""
        periods, found = self._periods(), set()
        for path in paths:
            with contextlib.suppress(OSError):
                changed = (root / path).lstat().st_ctime
                if any(start < changed < end for start, end in periods):
                    found.add(path)
        return found

    def _periods(self) -> list[tuple[float, float]]:
        periods: list[tuple[float, float]] = []
        since = math.inf
        for line in self._file.read_text("ascii").splitlines() if self._file.exists() else ():
            moment, _, word = line.partition(" ")
            if word == BEGINS:
                since = min(since, float(moment))
            elif word == ENDS:
                periods.append((since, float(moment)))
                since = math.inf
        return [*periods, (since, math.inf)]
