"""The provider: backing off from one that fails."""

from dataclasses import replace

from goaltui.guard.engine.step import Step
from goaltui.guard.model.host_state import Fault
from goaltui.guard.model.states import Outage
from goaltui.text import clock_time, one_line

FIRST_PAUSE_SECONDS = 60
LONGEST_RESET_SECONDS = 24 * 3600  # A later reset time is more likely a mistake than a fact.


def failed(step: Step, fault: Fault) -> None:
    earlier, options = step.goal.outage, step.options
    failures = earlier.failures + 1 if earlier else 1
    if fault.complaint and not (earlier and earlier.fault.kind == fault.kind):
        step.notify("needs_you", one_line(fault.complaint))
    beyond_limit = failures - options.provider_fail_limit
    if beyond_limit < 0:
        step.set(outage=Outage(fault, failures))
        return
    doubled = min(FIRST_PAUSE_SECONDS * 2 ** min(beyond_limit, 32), options.provider_pause_ms / 1000)
    retry_at = step.now + (min(fault.retry_after, LONGEST_RESET_SECONDS) if fault.retry_after else doubled)
    step.set(outage=Outage(fault, failures, retry_at))
    if beyond_limit == 0:
        step.notice(
            f"The provider keeps failing ({describe(fault)}). The goal tries again at "
            f"{clock_time(retry_at, step.now)}, and keeps trying."
        )


def end_back_off(step: Step) -> None:
    """Stop waiting for the provider. The count of failures stands until it has answered."""
    if outage := step.goal.outage:
        step.set(outage=replace(outage, retry_at=None))


def recovered(step: Step) -> None:
    step.set(outage=None)


def set_back(step: Step, seconds: float) -> None:
    if (outage := step.goal.outage) and outage.retry_at:
        step.set(outage=replace(outage, retry_at=outage.retry_at - seconds))


def describe(fault: Fault) -> str:
    return f"{fault.kind}: {one_line(fault.message)}"
