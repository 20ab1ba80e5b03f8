"""How a goal got on over the night: the number that it improves, or else its passing tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Checkpoint, CheckpointKind
from goaltui.guard.model.results import Attempt, Measure, Score
from goaltui.guard.store.store import Store
from goaltui.guard.wording import scores


class Point(NamedTuple):
    time: float
    value: float
    checkpoint: int | None  # None if it was thinned out.
    note: str
    dropped: bool = False  # The guard took this change back.


@dataclass(frozen=True)
class Trend:
    label: str  # One word.
    title: str
    points: Sequence[Point]  # At least one.
    unit: str = ""

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The ends of the axis. It starts at 0, unless that would flatten the differences."""
        values = [point.value for point in self.points]
        low, high = min(values), max(values)
        return 0.0 if 0 <= low <= high / 2 else low, high


def read_trend(store: Store, goal: Goal) -> Trend | None:
    checkpoints = [each for each in store.checkpoints.of(goal.id) if each.kind is not CheckpointKind.UNDO]
    if (measure := goal.rules.measure) and (score := goal.results.score):
        return _number(measure, score, checkpoints, goal.started or goal.created)
    return _passing_tests(store, goal, checkpoints)


def _number(measure: Measure, score: Score, checkpoints: Sequence[Checkpoint], started: float) -> Trend:
    def checkpoint_of(attempt: Attempt) -> int | None:
        same = (each for each in checkpoints if each.tree == attempt.tree and each.time <= attempt.time)
        return max((each.number for each in same), default=None)

    first = checkpoints[0].number if checkpoints else None
    points = [Point(started, score.start.value, first, "at the start")]
    for each in score.attempts:
        if each.value is not None:
            fate = f"taken back, as {each.rejection}" if each.rejection else "kept"
            note = f"attempt {each.number}, {fate}"
            points.append(Point(each.time, each.value, checkpoint_of(each), note, bool(each.rejection)))
    target = "" if measure.target is None else f"(target {scores.number(measure.target)})"
    return Trend("Number", scores.aim(measure).replace("`", ""), points, target)


def _passing_tests(store: Store, goal: Goal, checkpoints: Sequence[Checkpoint]) -> Trend | None:
    counts, points = store.test_runs.counts(goal.id), []
    # The baseline's runs may have left files of their own, and so another tree than the start's.
    start = goal.baseline_tree
    for each in checkpoints:
        if found := counts.get(start if start and each.kind is CheckpointKind.START else each.tree):
            note = f"{found.passed} passing" + "".join(
                f", {number} {word}"
                for number, word in ((found.failed, "failing"), (found.skipped, "skipped"))
                if number
            )
            points.append(Point(each.time, float(found.passed), each.number, note))
    return Trend("Tests", "Passing tests", points, "passing") if points else None
