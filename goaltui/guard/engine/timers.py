"""Works out a goal's one deadline from its state, after every step."""

from goaltui.guard.engine import caps
from goaltui.guard.engine.step import Outcome, Step
from goaltui.guard.model.flight import Ask


def scheduled(step: Step) -> Outcome:
    goal = step.goal
    timers: list[float | None] = []
    if goal.active or goal.turn:
        timers += [goal.look_at, *(ask_deadline(step, ask) for ask in goal.asks)]
    if caps.binding(goal):
        timers.append(goal.caps.ends_at(goal.started))
    goal.deadline = min((timer for timer in timers if timer is not None), default=None)
    return step


def ask_deadline(step: Step, ask: Ask) -> float | None:
    timeout = step.options.ask_timeout_sec
    return step.goal.after_awake(ask.time, timeout) if timeout else None
