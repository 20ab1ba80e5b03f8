"""Providers, shells and prompts that would hold up the night, on the real host with short timers."""

from goaltui.guard.model.journal import Kind
from tests.rig import Reply, call, fail, say, script
from tests.support.machine import BLOCK, HANG

QUESTION = call(
    "question",
    questions=[
        {"header": "Port", "question": "Which port?", "options": [{"label": "80", "description": "Web"}]}
    ],
)


def test_a_spent_quota_is_waited_out(machine):
    machine.configure(providerPauseMs=500)
    run = machine.open(say("Soon."), *[fail(402, "insufficient quota")] * 3, BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.BACK_OFF, "3 provider errors in a row (quota: ")
    run.wait_for(Kind.REST)
    run.wait_for_notice("Goal blocked")
    assert sum("keeps failing" in notice for notice in run.notices()) == 1
    assert (run.goal.turns, run.goal.outage) == (1, None)


def test_a_silent_stream_is_a_provider_error(machine):
    machine.configure(streamTimeoutSec=2, livenessCheckMs=200, providerPauseMs=200)
    run = machine.open(HANG, Reply(text="Half", stall=600), BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.INTERRUPT, "a model call was silent for 2s", times=2)
    run.wait_for(Kind.BACK_OFF, "silence")
    run.wait_for(Kind.BLOCKED)
    assert (run.reasons(Kind.PAUSED), run.goal.turns) == ([], 0)


def test_a_hung_shell_is_moved_to_the_background(machine):
    machine.configure(foregroundShellBackgroundMs=500, livenessCheckMs=200)
    run = machine.open(call("shell", command="sleep 600", timeout=0), say("It runs on."))
    run.type("/goal Make it work")
    moved = run.wait_for(Kind.BACKGROUND, "(sleep 600) ran for")
    assert run.wait_for(Kind.HOLD, "sleep 600").signals.own == 1
    run.wait_for_notice(moved.reason)


def test_a_shell_without_a_time_out_can_be_given_one(machine):
    machine.configure(timeoutWrap=True, checkInDelaySec=1)
    run = machine.open(call("shell", command="sleep 600"), BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.BLOCKED)
    assert machine.store.ledger.calls(run.goal.id)[0].state == "timed out"


def test_unanswered_prompts_are_declined_anywhere_in_the_tree(machine):
    machine.configure(askTimeoutSec=1)
    machine.others = script(call("read", path=".env"), say("I could not read it."))
    digs = call("subagent", agent="general", description="Dig", prompt="Read the settings")
    run = machine.open(QUESTION, digs, BLOCK, files={".env": "MODE=hidden-value\n"})
    run.type("/goal Make it work")
    run.wait_for(Kind.BLOCKED)
    assert run.reasons(Kind.DECLINED) == [
        "no answer in 1s to the question: Which port?",
        "no answer in 1s to the permission: read .env",
    ]
    assert "The user is away" in run.results[0]
    assert not any("hidden-value" in turn.text for turn in machine.turns)


def test_a_quiet_stream_is_resubscribed_and_still_heard(machine):
    machine.configure(livenessMs=500, livenessCheckMs=100)
    run = machine.open(Reply(text="Slow.", delay=2), BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.RECOVERY, "resubscribed")
    run.wait_for(Kind.REST, "the goal is blocked")
    assert run.reasons(Kind.WAKE) == ["the opening turn", "the goal is open"]
