"""Waiting, and coming through faults with nobody there."""

import sqlite3
from itertools import pairwise

import pytest

from goaltui.guard.engine import actions, events
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from goaltui.guard.store.database import StoreError
from tests.support.simulator import HOUR, MINUTE, blocks, prints, talks, works


def waits(minutes):
    return lambda turn: turn.tool("goal_wait", minutes=minutes)


def fails(kind="internal", retry_after=None):
    return lambda turn: turn.fail(kind, "the provider is unwell", retry_after)


def test_a_wait_gets_one_wake_at_its_deadline(night):
    night.start(waits(3), blocks)
    wait = night.wait_for(Kind.WAIT, "goal_wait; next wake in 3m")
    night.wait_for(Kind.REST)
    [wake] = night.log(Kind.WAKE)[1:]
    assert (wake.reason, wake.time - wait.time) == ("the wait is over", pytest.approx(3 * MINUTE, abs=0.1))
    assert len(night.prompts) == 2


def test_polling_under_a_wait_is_no_stall(night):
    night.start(waits(5))
    night.wait_for(Kind.WAKE, "the wait is over", times=10)
    assert (night.goal.status, night.goal.progress.stalls) == (Status.ACTIVE, 0)


def test_a_message_ends_a_wait(night):
    night.start(waits(60), talks, blocks)
    night.wait_for(Kind.WAIT)
    night.type("It is ready now.")
    night.wait(MINUTE)
    assert night.reasons(Kind.WAKE, Kind.BLOCKED)[1:] == ["the goal is open", "The test is over."]


def test_a_deadline_that_was_slept_through_gets_one_wake_at_once(night):
    night.start(waits(30), blocks)
    night.wait_for(Kind.WAIT)
    night.sleep(8 * HOUR)
    night.wait(10)
    assert night.reasons(Kind.RECOVERY, Kind.WAKE)[1:] == ["the machine slept for 8h", "the wait is over"]
    assert len(night.prompts) == 2


def test_time_asleep_counts_toward_no_time_out(night):
    night.start(lambda turn: turn.ask("question", "Which port?"))
    night.wait_for(Kind.ASK)
    night.sleep(8 * HOUR)
    night.wait(9 * MINUTE)
    assert night.reasons(Kind.RECOVERY, Kind.DECLINED) == ["the machine slept for 8h"]
    night.wait(2 * MINUTE)
    assert night.reasons(Kind.DECLINED) == ["no answer in 10m to the question: Which port?"]


def test_a_clock_that_is_set_back_strands_nothing(night):
    night.start(works)
    night.wait(MINUTE)
    night.sleep(-HOUR)
    night.wait_for(Kind.RECOVERY, "the clock was set back")
    before = len(night.prompts)
    night.wait(2 * MINUTE)
    assert len(night.prompts) >= before + 5


def test_a_wait_keeps_its_length_when_the_clock_is_set_back(night):
    night.start(waits(10), blocks)
    night.wait_for(Kind.WAIT)
    night.sleep(-5 * HOUR)
    night.wait(9 * MINUTE)
    assert len(night.prompts) == 1
    night.wait(2 * MINUTE)
    assert night.reasons(Kind.WAKE)[-1] == "the wait is over"


def test_a_wait_outlives_the_guard(night):
    night.start(waits(10), blocks)
    wait = night.wait_for(Kind.WAIT)
    night.wait(4 * MINUTE)
    night.restart_guard()
    night.wait_for(Kind.REST)
    assert night.reasons(Kind.RECOVERY, Kind.WAKE)[1:] == ["the guard restarted", "the wait is over"]
    assert night.log(Kind.WAKE)[1].time - wait.time == pytest.approx(10 * MINUTE, abs=0.1)


def test_a_paused_goal_stays_paused_through_restarts(night):
    night.start(works)
    night.wait(30)
    night.type("/goal pause")
    night.wait_for(Kind.REST)
    night.restart_guard()
    night.restart_host()
    night.wait(HOUR)
    assert night.log()[-1].reason == "the goal is paused"


def test_a_lost_end_of_turn_is_noticed(night):
    night.host.deaf = True
    night.start(talks, blocks)
    lost = night.wait_for(Kind.RECOVERY, "the end of its turn was never reported")
    night.wait_for(Kind.BLOCKED)
    assert lost.time - night.goal.created < night.options.liveness_ms / 1000
    assert len(night.prompts) == 2


def test_a_turn_without_events_has_the_stream_resubscribed(night):
    night.start(lambda turn: turn.think(10 * MINUTE), blocks)
    night.wait_for(Kind.RECOVERY, "no events for 5m; resubscribed")
    night.wait_for(Kind.BLOCKED)
    assert night.reasons(Kind.INTERRUPT) == []


def test_a_failed_query_is_tried_again(night):
    night.start(talks, blocks)
    night.wait(0.5)
    night.host.failing_queries = 3
    night.wait_for(Kind.BLOCKED)
    [skip] = night.log(Kind.SKIP)
    assert (skip.reason, skip.signals.own_known) == ("a host query failed; trying again soon", False)
    assert night.reasons(Kind.WAKE) == ["the opening turn", "the goal is open"]


def test_an_hour_of_outage_takes_a_few_retries_and_one_notice(night):
    async def model(turn):
        await (fails()(turn) if night.now() < night.goal.created + HOUR else blocks(turn))

    night.start(talks, model, flags="--turns 3")
    night.wait_for(Kind.REST)
    retries = night.log(Kind.WAKE)[2:]
    gaps = [round((later.time - earlier.time) / MINUTE) for earlier, later in pairwise(retries)]
    assert gaps == [1, 2, 4, 8, 16, 30]
    assert {retry.reason for retry in retries} == {
        "trying the provider again after internal: the provider is unwell"
    }
    assert sum("keeps failing" in notice for notice in night.session.notices) == 1
    assert (night.goal.turns, night.goal.outage) == (1, None)


def test_the_providers_own_reset_time_is_kept(night):
    night.start(fails("quota", 4 * HOUR), fails("quota", 4 * HOUR), blocks)
    back_off = night.wait_for(Kind.BACK_OFF, "(quota: the provider is unwell); next wake in 4h")
    assert night.wait_for(Kind.BLOCKED).time - back_off.time == pytest.approx(4 * HOUR, abs=5)


def test_no_retry_comes_after_the_time_limit(night):
    night.start(fails("quota", 4 * HOUR), flags="--for 2h")
    night.wait_for(Kind.BACK_OFF)
    night.wait(5 * HOUR)
    assert (night.log()[-1].reason, len(night.prompts)) == ("the time limit of 2h was reached", 2)


def test_a_silent_model_is_interrupted_and_counts_as_the_providers_fault(night):
    night.start(talks, lambda turn: turn.think(24 * HOUR))
    night.wait_for(Kind.INTERRUPT, "a model call was silent for 15m")
    night.wait_for(Kind.WAKE, "trying the provider again after silence")
    assert (night.goal.turns, night.goal.progress.stalls, night.reasons(Kind.PAUSED)) == (0, 0, [])


def test_a_turn_that_the_restarted_host_resumes_gets_no_second_wake(night):
    night.start(lambda turn: turn.think(MINUTE), lambda turn: turn.think(2 * MINUTE))
    night.wait(10)
    night.restart_host()
    night.wait(MINUTE)
    assert night.reasons(Kind.WAKE, Kind.RECOVERY) == [
        "the opening turn",
        "OpenCode restarted, or another took over",
    ]
    assert len(night.prompts) == 2


def test_a_shell_that_went_down_with_the_host_is_named_in_one_wake(night):
    night.start(lambda turn: turn.shell("./train", prints(after=HOUR), background=True), blocks)
    night.wait_for(Kind.HOLD, "./train")
    night.restart_host()
    night.wait_for(Kind.REST)
    assert night.reasons(Kind.WAKE) == ["the opening turn", "the goal is open"]
    assert "no longer tracks this background work:\n  shell" in night.prompts[1]
    assert "./train" in night.prompts[1]


def test_esc_pauses_until_the_user_writes(night):
    night.start(lambda turn: turn.think(HOUR), talks, blocks)
    night.wait(5)
    night.session.interrupt()
    night.wait(30 * MINUTE)
    assert (night.log()[-1].reason, len(night.prompts)) == ("the user pressed Esc", 1)
    night.type("Go on, but more slowly.")
    night.wait_for(Kind.BLOCKED)
    assert night.reasons(Kind.ACTIVE)[-1] == "the user wrote"


def test_a_subagents_request_shows_under_the_goal_and_times_out(night):
    async def asks(turn):
        answers.append(await turn.ask("permission", "read .env"))

    answers = []
    night.start(lambda turn: turn.subagent("Dig", asks), blocks)
    asked = night.wait_for(Kind.ASK, "permission: read .env")
    assert night.goal.asks[0].session != night.goal.session
    declined = night.wait_for(Kind.DECLINED, "no answer in 10m to the permission: read .env")
    night.wait_for(Kind.BLOCKED)
    assert declined.time - asked.time == pytest.approx(10 * MINUTE)
    assert "That is not consent" in answers[0]
    assert [ask.text for ask in night.goal.declined] == ["read .env"]


def test_a_time_out_of_zero_waits_for_ever(night):
    night.configure(ask_timeout_sec=0)
    night.start(lambda turn: turn.ask("question", "Which port?"), blocks)
    night.wait(3 * HOUR)
    night.loop.call_soon(night.host.answer, night.goal.asks[0], "8080")
    night.wait_for(Kind.BLOCKED)
    assert night.reasons(Kind.NOTE, Kind.DECLINED) == ["the question was answered: Which port?"]


@pytest.mark.parametrize(("chars", "command"), [(12, " (./serve --f…)"), (0, "")])
def test_a_long_foreground_shell_is_moved_to_the_background(night, chars, command):
    night.configure(foreground_notice_command_chars=chars)
    night.start(lambda turn: turn.shell("./serve\n--for-ever", prints(after=24 * HOUR)), talks)
    moved = night.wait_for(Kind.BACKGROUND)
    night.wait_for(Kind.HOLD)
    assert moved.reason.startswith(f"Shell {night.goal.work[0].id}{command} ran for 30m")
    assert moved.reason.endswith("past the limit of 30m, and was moved to the background.")
    assert night.session.notices.count(moved.reason) == 1
    assert night.reasons(Kind.CHECK_IN, Kind.RECOVERY) == []


def test_a_deleted_session_clears_its_goal(night):
    night.start(waits(5))
    night.wait_for(Kind.WAIT)
    del night.host.sessions[night.goal.session]
    assert night.wait_for(Kind.CLEARED).reason == "its session was deleted"


def test_compaction_pins_the_state(night):
    night.start(waits(5), flags="--check 'make test'")
    night.type("/goal task add Port the lexer")
    night.act(events.Compacted())
    assert night.goal.conversation.pinned.startswith("[GOAL STATE]\nObjective: Make it work")
    assert "Port the lexer" in night.goal.conversation.pinned
    assert "make test" in night.goal.conversation.pinned


def test_a_locked_store_fails_the_action(night):
    night.start(waits(5))
    night.wait_for(Kind.WAIT)
    night.store.database.run("PRAGMA busy_timeout = 0")
    other = sqlite3.connect(night.store.database.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(StoreError, match=r"locked\. Nothing was changed"):
        night.type("/goal pause")
    other.close()
    night.wait(5)
    assert night.goal.active
    assert not any("paused" in notice for notice in night.session.notices)


def test_a_full_disk_fails_the_action(night):
    night.start(waits(5))
    night.wait_for(Kind.WAIT)
    night.store.database.run("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match=r"full\. Nothing was changed"):
        night.act(actions.Say("word " * 9000))
    night.wait(5)
    assert night.store.outbox.pending(night.host.identity) == []


def test_a_failed_query_at_the_start_is_tried_again(night):
    night.host.failing_queries = 1
    night.start(blocks)
    night.wait_for(Kind.BLOCKED, "The test is over.")
    assert night.reasons(Kind.SKIP, Kind.WAKE) == [
        "a host query failed; trying again soon",
        "the opening turn",
    ]


def test_a_goal_that_can_have_no_checkpoint_does_not_start(night, home):
    night.project = home
    night.start(works)
    assert "home folder" in night.wait_for(Kind.BLOCKED, "the goal can't start").reason
    assert night.prompts == []
