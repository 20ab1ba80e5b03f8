"""The clock: the times at which the machine slept, which count toward no time-out."""

from goaltui.guard.engine.step import Step

KEPT_INTERVALS = 20


def slept(step: Step, since: float) -> None:
    earlier = step.goal.sleep_intervals
    start = max([since, *(end for _, end in earlier)])
    step.set(sleep_intervals=(*earlier[1 - KEPT_INTERVALS :], (start, step.now)))


def forget_sleep(step: Step) -> None:
    step.set(sleep_intervals=())
