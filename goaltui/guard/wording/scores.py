"""A number that is being improved, in words."""

from goaltui.guard.model.results import Attempt, Measure, Reading, Score


def number(value: float) -> str:
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"


def reading(found: Reading) -> str:
    return number(found.value) + f" (noise {found.noise:.2g})" * bool(found.noise)


def aim(measure: Measure) -> str:
    target = "" if measure.target is None else f", to {number(measure.target)}"
    return f"{'maximize' if measure.maximize else 'minimize'} `{measure.command}`{target}"


def standing(measure: Measure, score: Score | None) -> str:
    """Say what is being improved, and how far that has come."""
    if not score:
        return aim(measure)
    reached = "; the target is reached" * measure.reaches_target(score.best.value)
    began = number(score.start.value)
    return f"{aim(measure)}. It began at {began}, and the best is {reading(score.best)}{reached}"


def attempt_line(attempt: Attempt) -> str:
    value = "no number" if attempt.value is None else number(attempt.value)
    fate = f"taken back, as {attempt.rejection}" if attempt.rejection else "kept"
    return f"attempt {attempt.number}: {value}, {fate}" + f" (“{attempt.words}”)" * bool(attempt.words)
