"""Backing off from a provider that fails."""

from goaltui.guard.engine.step import Step
from goaltui.guard.model.host_state import Fault
from goaltui.text import clock_time, one_line

FIRST_PAUSE_SECONDS = 60
LONGEST_RESET_SECONDS = 24 * 3600  # A later reset time is more likely a mistake than a fact.


def failed(step: Step, fault: Fault) -> None:
    goal, options = step.goal, step.options
    is_news = not goal.fault or goal.fault.kind != fault.kind
    goal.failures, goal.fault, goal.urgent = goal.failures + 1, fault, True
    if is_news and fault.complaint:
        step.notify("needs_you", one_line(fault.complaint))
    beyond_limit = goal.failures - options.provider_fail_limit
    if beyond_limit < 0:
        return
    doubled = min(FIRST_PAUSE_SECONDS * 2 ** min(beyond_limit, 32), options.provider_pause_ms / 1000)
    goal.retry_at = step.now + (
        min(fault.retry_after, LONGEST_RESET_SECONDS) if fault.retry_after else doubled
    )
    if beyond_limit == 0:
        step.notice(
            f"The provider keeps failing ({describe(fault)}). The goal tries again at "
            f"{clock_time(goal.retry_at, step.now)}, and keeps trying."
        )


def recovered(step: Step) -> None:
    goal = step.goal
    goal.failures, goal.fault, goal.retry_at = 0, None, None


def describe(fault: Fault) -> str:
    return f"{fault.kind}: {one_line(fault.message)}"
