"""Who does the work, what happens when their provider fails, and the caps that depend on them."""

import asyncio

import pytest

from goaltui.guard.engine.events import HostRetrying
from goaltui.guard.engine.inputs import InputError
from goaltui.guard.model.goal import Status
from goaltui.guard.model.host_state import Fault
from goaltui.guard.model.journal import Kind, TimeCategory
from goaltui.guard.model.request import Request
from goaltui.guard.wording import views
from tests.support.simulator import HOUR, MINUTE, blocks, works

FIRST, SECOND, FREE = "simulated/first", "simulated/second", "simulated/free"


def host_waits(night, seconds):
    async def model(turn):
        await turn.think()
        waiting = HostRetrying(Fault("Slow down", True, "rate-limit"), night.now() + seconds)
        await night.host.supervisor.loop.tell(turn.session.place, waiting)
        await asyncio.sleep(seconds)
        await turn.think()
        await asyncio.sleep(MINUTE)

    return model


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--review goal-reveiwer", "no agent named goal-reveiwer. Did you mean goal-reviewer"),
        ("--agent nobody", "no main agent named nobody"),
        ("--model simulated/secnod", "Did you mean simulated/second"),
        (f"--model {FREE} --cost 5", f"no price for {FREE}"),
    ],
)
def test_terms_that_cannot_work_are_refused(night, flags, message):
    with pytest.raises(InputError, match=message):
        night.start(works, flags=flags)
    assert not night.goal


def test_a_goal_that_was_set_without_the_host_is_blocked_at_its_start(night, notified):
    night.control.start(Request(objective="Work", reviewers=("nobody",)), str(night.project))
    night.until(lambda: notified)
    assert notified[0].startswith("the goal can't start: OpenCode has no agent named nobody")
    assert not any(session.prompts for session in night.host.sessions.values())


def test_a_cost_cap_that_cannot_count_is_warned_of_beside_another(night):
    session = night.start(works, flags=f"--model {FREE} --cost 5 --turns 1")
    assert f"Warning: OpenCode has no price for {FREE}" in session.notices[0]
    night.wait_for(Kind.BUDGET_LIMITED, "1 turn")
    assert set(night.goal.models.calls) == {FREE}


def test_a_change_to_a_model_without_a_price_stops_a_goal_with_no_other_cap(night, notified):
    session = night.start(works, flags="--cost 5")
    night.until(lambda: len(session.prompts) == 2)
    session.model_name = FREE
    night.wait(MINUTE)
    assert night.goal.status is Status.BLOCKED
    assert FREE not in night.goal.models.calls
    assert f"no price for {FREE}" in notified[0]
    night.type("/goal resume --tokens 5k")
    night.wait_for(Kind.BUDGET_LIMITED, "tokens")


@pytest.mark.parametrize("asked", [{"unbounded": True}, {"turns": 100}, {}])
def test_the_model_cannot_lift_a_default_cap(night, asked):
    night.configure(default_cap_turns=2)
    night.open(lambda turn: turn.tool("goal_set", objective="Work", **asked), works)
    night.type("Set yourself a goal")
    night.until(lambda: night.goal and night.goal.status is Status.BUDGET_LIMITED, within=HOUR)
    assert night.goal.turns == 2


def test_any_second_failure_is_notified_once(night, notified):
    night.start(lambda turn: turn.fail("invalid-request", "Your credit balance is too low"))
    night.until(lambda: notified)
    assert night.goal.outage.failures == 2
    night.wait(HOUR)
    assert notified == [views.needs_user(night.goal)]
    assert "credit balance is too low" in notified[0]


@pytest.mark.parametrize(("seconds", "notifications"), [(10, 0), (900, 1)])
def test_a_wait_of_the_hosts_shows_as_an_outage(night, notified, seconds, notifications):
    night.start(host_waits(night, seconds), blocks)
    night.wait(5)
    assert views.situation(night.goal, night.now()).startswith("provider rate-limit, retry")
    assert (night.goal.time_category, len(notified)) == (TimeCategory.PROVIDER_DOWN, notifications)
    night.wait(seconds)
    assert (views.situation(night.goal, night.now()), night.goal.outage) == ("working", None)


def test_a_fallback_takes_over_until_the_first_model_is_back(night, notified):
    night.configure(fallback_models=(SECOND, "simulated/misspelt"))
    back_at = night.now() + 2 * MINUTE

    async def model(turn):
        if turn.session.model_name == FIRST and night.now() < back_at:
            await turn.fail("quota", "Out of quota", back_at - night.now())
        await works(turn)

    session = night.start(model)
    assert "no model named simulated/misspelt" in session.notices[0]
    night.wait(3 * MINUTE)
    assert night.reasons(Kind.MODEL) == [
        f"{SECOND} takes over from {FIRST}, which failed (Out of quota)",
        f"{FIRST} takes over from {SECOND}",
    ]
    assert (session.model_name, notified, night.reasons(Kind.BACK_OFF)) == (FIRST, [], [])
    assert night.goal.models.calls[SECOND] > night.goal.models.calls[FIRST] > 1


def test_a_fallback_cuts_a_long_wait_of_the_hosts_short(night):
    night.configure(fallback_models=(SECOND,))
    session = night.start(host_waits(night, 900), blocks)
    night.wait(MINUTE)
    assert (session.model_name, night.goal.status) == (SECOND, Status.BLOCKED)


def test_when_every_model_fails_the_guard_backs_off_and_tells(night, notified):
    night.configure(fallback_models=(SECOND,))
    session = night.start(lambda turn: turn.fail("internal", "Down"))
    night.wait(HOUR)
    assert len(notified) == 1
    assert 4 < len(session.prompts) < 20


@pytest.mark.parametrize(("fallbacks", "kind"), [((), "quota"), ((SECOND,), "content-filter")])
def test_nothing_else_switches_the_model(night, fallbacks, kind):
    night.configure(fallback_models=fallbacks)
    night.start(lambda turn: turn.fail(kind, "No"))
    night.wait(5 * MINUTE)
    assert set(night.goal.models.calls) == {FIRST}


@pytest.mark.parametrize("cap", ["--tokens 40k", "--cost 0.40", "--for 5m"])
def test_the_model_is_told_once_to_land_before_a_cap(night, cap):
    session = night.start(works, flags=cap)
    night.wait_for(Kind.BUDGET_LIMITED)
    told = [number for number, prompt in enumerate(session.prompts) if "working order" in prompt]
    assert len(told) == 1
    assert told[0] >= 0.8 * len(session.prompts)
