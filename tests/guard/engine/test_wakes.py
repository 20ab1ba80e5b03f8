"""When the model is woken, and when it is left alone."""

import asyncio
from itertools import pairwise

import pytest

from goaltui.guard.engine import actions, events
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.goal import Status
from goaltui.guard.model.host_state import HostState
from goaltui.guard.model.journal import Kind, Signals
from goaltui.guard.runtime.host import Role
from goaltui.guard.simulation.session import Message
from tests.support.builder import commit
from tests.support.simulator import HOUR, MINUTE, blocks, plays, prints, talks, works


def starts_job(seconds, file=""):
    async def turn(turn):
        await turn.shell("./job", prints("finished", after=seconds), background=True, file=str(file))
        await turn.say("It is running.")

    return turn


def test_a_reply_of_text_alone_starts_the_loop_and_each_boundary_gets_one_wake(night):
    night.start(talks, works, works, blocks)
    night.wait_for(Kind.REST)
    assert night.reasons(Kind.WAKE) == ["the opening turn", *["the goal is open"] * 3]
    assert len(night.prompts) == 4
    assert [line.signals for line in night.log(Kind.WAKE)[1:]] == [Signals(own_known=True)] * 3


def test_a_wake_holds_the_state_and_never_the_caps(night):
    async def plans(turn):
        for number in range(8):
            await turn.tool("goal_add_task", title=f"Part {number}")
        await turn.tool("goal_next_step", text="Read the parser")

    night.configure(wake_text="Be brief")
    night.start(plans, blocks, flags="--turns 77 --tokens 555k")
    night.wait_for(Kind.BLOCKED)
    wake = night.prompts[1]
    for part in ("Make it work", "Part 4", "and 3 more", "Read the parser", "Extra instruction: Be brief"):
        assert part in wake
    assert not any(cap in prompt for cap in ("77", "555") for prompt in night.prompts)


def test_two_sessions_that_end_their_turns_at_the_same_instant_are_both_woken(night):
    commit(night.project)
    sessions = [night.start(works, works, blocks) for _ in range(2)]
    night.wait(MINUTE)
    for night.session in sessions:
        assert night.reasons(Kind.WAKE) == ["the opening turn", "the goal is open", "the goal is open"]


def test_a_repeated_end_of_turn_is_no_boundary(night):
    night.start(talks, lambda turn: turn.think(MINUTE))
    first = night.wait_for(Kind.WAKE, "the goal is open")
    night.do(night.host.supervisor.loop.turn_ended(night.session.place, first.time))
    night.wait(10)
    assert night.reasons(Kind.WAKE) == ["the opening turn", "the goal is open"]


@pytest.mark.parametrize(
    ("line", "reason"), [("/goal resume", "resumed by the user"), ("Use X.", "the user wrote")]
)
def test_continuing_a_blocked_goal_takes_one_turn(night, line, reason):
    night.start(blocks, lambda turn: turn.think(10 * MINUTE))
    night.wait_for(Kind.REST)
    night.type(line)
    night.wait(MINUTE)
    assert night.reasons(Kind.ACTIVE)[-1] == night.goal.reason == reason
    assert len(night.prompts) == 2


def test_viewing_during_a_turn_changes_nothing(night):
    night.start(works, blocks, flags="--turns 5")
    night.wait(3)
    night.type("/goal view")
    night.wait_for(Kind.REST)
    assert "is active: working" in night.session.notices[1]
    assert (night.reasons(Kind.WAKE), night.goal.turns) == (["the opening turn", "the goal is open"], 1)


@pytest.mark.parametrize(
    ("action", "kind"), [(actions.Pause(), Kind.PAUSED), (actions.Clear(), Kind.CLEARED)]
)
def test_a_wake_that_has_not_left_yet_is_dropped_by_a_stop(night, action, kind):
    night.start(lambda turn: turn.think(HOUR))
    night.wait(5)
    night.control.apply(night.goal.id, events.TurnEnded(night.now(), HostState()))
    night.act(action)
    night.session.interrupt()
    night.wait(10 * MINUTE)
    assert [line.kind for line in night.log()][-2:] == [Kind.WAKE, kind]
    assert len(night.prompts) == 1


def test_a_judge_that_answers_after_a_pause_is_ignored(night):
    night.configure(judge_enabled=True)
    night.host.step_seconds, night.host.side_answer = 20, '{"answer": "continue", "text": "Go on"}'
    night.start(talks)
    night.wait_for(Kind.JUDGE)
    night.type("/goal pause")
    night.wait(10 * MINUTE)
    assert (night.log()[-1].reason, night.goal.status) == ("paused by the user", Status.PAUSED)


def test_a_review_that_ends_after_a_clear_is_ignored(night):
    async def claims(turn):
        await turn.write("notes.md", "Findings\n")
        answers.append(await turn.tool("goal_complete", evidence="I wrote my findings to notes.md."))

    answers = []
    night.host.reviewer = lambda turn: turn.think(MINUTE)
    night.start(claims)
    night.until(lambda: getattr(night.goal.claim, "sessions", None))
    night.type("/goal clear")
    night.wait(10 * MINUTE)
    assert "The claim was dropped" in answers[0]
    assert (night.goal.reason, night.goal.label) == ("cleared by the user", None)


def test_no_wake_lands_behind_a_queued_message(night):
    night.start(talks, lambda turn: turn.think(10 * MINUTE))
    night.wait(0.5)
    night.session.inbox.append(Message("Wait for me", from_user=True, wakes=False))
    hold = night.wait_for(Kind.HOLD)
    assert (hold.reason, hold.signals.queued) == ("your message is waiting in the inbox", 1)
    night.wait(MINUTE)
    assert night.reasons(Kind.WAKE) == ["the opening turn"]


def test_other_sessions_and_dead_subagents_hold_nothing(night):
    busy = night.open(lambda turn: turn.think(HOUR))
    night.do(busy.write("Think hard"))
    night.open(talks, blocks)
    for _ in range(16):
        night.host.open_child(night.session, Role.SUBAGENT, talks)
    night.type("/goal Make it work")
    night.wait_for(Kind.BLOCKED)
    assert night.log(Kind.WAKE)[1].signals == Signals(own_known=True)


def test_a_running_subagent_holds_the_goal_and_its_activity_puts_off_the_check_in(night):
    async def digs(turn):
        for _ in range(20):
            await turn.think(MINUTE)

    night.start(lambda turn: turn.subagent("Dig", digs, background=True), blocks)
    hold = night.wait_for(Kind.HOLD, "Dig")
    night.wait_for(Kind.BLOCKED)
    assert hold.signals.other == 1
    assert night.reasons(Kind.WAKE, Kind.CHECK_IN) == ["the opening turn"]


def test_late_usage_does_not_cancel_the_check_in_which_lists_the_work(night):
    night.start(starts_job(HOUR), blocks)
    hold = night.wait_for(Kind.HOLD, "./job")
    place = night.session.place
    night.do(night.host.supervisor.loop.tell(place, events.Metered(place.session, Spend(9000))))
    check_in = night.wait_for(Kind.CHECK_IN)
    night.wait(5)
    assert (check_in.time - hold.time, hold.signals.own) == (pytest.approx(5 * MINUTE), 1)
    assert f"shell {night.goal.work[0].id}: ./job (5m" in night.prompts[1]


def test_the_end_of_a_background_shell_gives_one_continuation(night):
    night.start(starts_job(MINUTE), blocks)
    night.wait_for(Kind.BLOCKED)
    assert night.prompts[1:] == ["./job has ended: finished"]
    assert night.reasons(Kind.WAKE, Kind.CHECK_IN) == ["the opening turn"]
    assert "./job" in night.reasons(Kind.HOLD)[0]


def test_a_four_hour_job_that_prints_costs_few_turns_and_no_stall(night, tmp_path):
    log = tmp_path / "job.log"

    async def prints_lines():
        for minute in range(240):
            log.write_text("epoch\n" * minute)
            await asyncio.sleep(MINUTE)

    async def waits(turn):
        await (blocks(turn) if "has ended" in turn.prompt else turn.say("Still running."))

    night.loop.call_soon(night.host.spawn, prints_lines())
    night.start(starts_job(4 * HOUR, log), waits)
    night.wait_for(Kind.BLOCKED)
    assert 3 < len(night.reasons(Kind.CHECK_IN)) == night.goal.turns - 1 < 10


def test_a_job_that_prints_nothing_stalls_the_goal(night):
    night.start(starts_job(24 * HOUR), talks)
    assert night.wait_for(Kind.STALLED).reason == "3 wakes in a row without progress"
    assert len(night.reasons(Kind.CHECK_IN)) == 3


def test_a_dev_server_costs_one_check_in(night):
    def edits(turn):
        return turn.write("app.py", f"version = {len(turn.session.prompts)}\n")

    night.start(starts_job(24 * HOUR), plays(*[edits] * 6, blocks))
    night.wait_for(Kind.BLOCKED)
    wakes = night.log(Kind.WAKE)[1:]
    assert [wake.reason for wake in wakes] == ["the goal is open"] * 6
    assert len(night.reasons(Kind.CHECK_IN)) == 1
    assert all(later.time - earlier.time < 5 for earlier, later in pairwise(wakes))
