"""Works out a goal's one deadline from its state, after every step."""

from goaltui.guard.engine import caps
from goaltui.guard.engine.step import Outcome, Step
from goaltui.guard.model.host_state import Ask


def scheduled(step: Step) -> Outcome:
    goal = step.goal
    timers = [caps.time_limit(goal)]
    if goal.watched:
        timers += [goal.look_at, *(ask_deadline(step, ask) for ask in goal.asks)]
    goal.deadline = min((timer for timer in timers if timer is not None), default=None)
    return step


def ask_deadline(step: Step, ask: Ask) -> float | None:
    timeout = step.options.ask_timeout_sec
    return step.goal.after_awake(ask.time, timeout) if timeout else None
