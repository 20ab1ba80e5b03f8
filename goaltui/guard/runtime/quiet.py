"""Tells the user's edits from the model's, by whether anything of the goal's was running at the time."""

import contextlib
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

REMEMBERED = 2000
SLACK_SECONDS = 0.05  # A file's time can lag behind the clock by a tick.


class QuietTimes:
    """The times at which a goal's model was only thinking. They go by the real clock, as files' times do."""

    def __init__(self) -> None:
        self._since: dict[str, float] = {}
        self._periods: defaultdict[str, deque[tuple[float, float]]] = defaultdict(
            lambda: deque(maxlen=REMEMBERED)
        )

    def begin(self, goal_id: str) -> None:
        self._since.setdefault(goal_id, time.time())

    def end(self, goal_id: str) -> None:
        if since := self._since.pop(goal_id, None):
            self._periods[goal_id].append((since, time.time() - SLACK_SECONDS))

    def changed_by_others(self, goal_id: str, root: Path, paths: Iterable[str]) -> set[str]:
        """Return the paths whose last change fell in a quiet time."""
        periods = [*self._periods[goal_id], (self._since.get(goal_id, time.time()), time.time())]
        found = set()
        for path in paths:
            with contextlib.suppress(OSError):
                changed = (root / path).lstat().st_ctime
                if any(start < changed < end for start, end in periods):
                    found.add(path)
        return found
