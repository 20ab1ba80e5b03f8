"""The provider: backing off from one that fails."""

import math
from dataclasses import replace

from goaltui.guard.engine.step import Step
from goaltui.guard.model.host_state import Fault
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Outage
from goaltui.guard.wording import views
from goaltui.text import clock_time, one_line

FIRST_PAUSE_SECONDS = 60
LONGEST_RESET_SECONDS = 24 * 3600  # A later reset time is more likely a mistake than a fact.
LONG_WAIT_SECONDS = 300  # The host's retries of a passing error are over long before this.


def failed(step: Step, fault: Fault, fallback_at: float | None = None) -> None:
    """Count a failed turn, and back off if it is time to, but no longer than until a fallback is free."""
    earlier, options = step.goal.outage or Outage(fault, 0, since=step.now), step.options
    failures = earlier.failures + 1
    step.set(outage=replace(earlier, fault=fault, failures=failures, retry_at=None))
    if fallback_at == step.now:
        return
    if fault.complaint and not (earlier.told and earlier.fault.kind == fault.kind):
        _notify(step, fault.complaint)
    elif failures > 1 and not earlier.told:
        _notify(step, views.outage(fault))
    if (beyond_limit := failures - options.provider_fail_limit) < 0:
        return
    doubled = min(FIRST_PAUSE_SECONDS * 2 ** min(beyond_limit, 32), options.provider_pause_ms / 1000)
    pause = min(fault.retry_after, LONGEST_RESET_SECONDS) if fault.retry_after else doubled
    retry_at = min(step.now + pause, fallback_at or math.inf)
    step.set(outage=replace(step.goal.outage or earlier, retry_at=retry_at))
    if beyond_limit == 0:
        step.notice(
            f"The provider keeps failing ({views.cause_of(fault)}). The goal tries again at "
            f"{clock_time(retry_at, step.now)}, and keeps trying."
        )


def host_waits(step: Step, fault: Fault, until: float) -> bool:
    """Show a wait of the host's own as an outage. Tell whether it will be a long one when it ends."""
    earlier = step.goal.outage or Outage(fault, 0, since=step.now)
    step.set(outage=replace(earlier, fault=fault, retry_at=until))
    return until - earlier.since >= LONG_WAIT_SECONDS


def tell_of_long_wait(step: Step) -> None:
    if (outage := step.goal.outage) and outage.retry_at and not outage.told:
        text = (
            f"{views.outage(outage.fault)}; OpenCode tries again at {clock_time(outage.retry_at, step.now)}"
        )
        step.log(Kind.BACK_OFF, text)
        _notify(step, text)


def answered(step: Step) -> None:
    """End a wait of the host's. Failed turns stay counted until a whole turn has gone well."""
    if step.goal.outage and not step.goal.outage.failures:
        recovered(step)
    end_back_off(step)


def _notify(step: Step, text: str) -> None:
    if outage := step.goal.outage:
        step.set(outage=replace(outage, told=True))
        step.notify("needs_you", one_line(text, 500))


def end_back_off(step: Step) -> None:
    """Stop waiting for the provider. The count of failures stands until it has answered."""
    if outage := step.goal.outage:
        step.set(outage=replace(outage, retry_at=None))


def recovered(step: Step) -> None:
    step.set(outage=None)


def set_back(step: Step, seconds: float) -> None:
    if (outage := step.goal.outage) and outage.retry_at:
        step.set(outage=replace(outage, retry_at=outage.retry_at - seconds))
