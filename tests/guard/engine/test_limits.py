"""Stopping when going on is useless, or would cost too much."""

import json

import pytest

from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime import notifier
from tests.support.simulator import HOUR, MINUTE, blocks, prints, talks, works

STALLED = "3 wakes in a row without progress"


@pytest.fixture
def notifications(night, monkeypatch):
    async def receive(goal, effect, options):
        received.append((effect.status, effect.reason))

    received = []
    night.configure(notify_command="unused")
    monkeypatch.setattr(notifier, "notify", receive)
    return received


@pytest.mark.parametrize(
    ("model", "repeated"),
    [
        (lambda turn: turn.tool("goal_view"), "goal_view"),
        (lambda turn: turn.shell("true", prints()), "shell true"),
        (lambda turn: turn.shell("make", prints(f"built in {len(turn.session.prompts)}.2s")), "shell make"),
        (lambda turn: turn.tool("goal_block", because="wrong argument"), "goal_block"),
        (lambda turn: turn.write(".git/config", "x"), "a refused call"),
    ],
)
def test_a_model_that_only_repeats_itself_stalls(night, model, repeated):
    night.start(model)
    assert night.wait_for(Kind.STALLED).reason == STALLED
    assert f"What repeated:\n  {repeated}" in night.goal.progress.stall_report
    night.wait(HOUR)
    assert len(night.prompts) == 4


def test_asking_in_new_words_stalls_with_one_notification(night, notifications):
    night.start(lambda turn: turn.say(f"Shall I take option {len(turn.session.prompts)}?"))
    night.wait_for(Kind.STALLED)
    night.wait(HOUR)
    assert notifications == [("stalled", STALLED)]
    assert "Last words: Shall I take option 4?" in night.goal.progress.stall_report


def test_an_auth_error_needs_the_user_once(night, notifications):
    night.start(lambda turn: turn.fail("auth", "bad key"))
    night.wait_for(Kind.BACK_OFF, "auth: bad key", times=3)
    assert notifications == [("needs_you", "the provider refuses the credentials: bad key")]


def test_going_back_and_forth_between_two_edits_is_no_progress(night):
    night.start(lambda turn: turn.write("a.py", "ab"[len(turn.session.prompts) % 2]))
    assert night.wait_for(Kind.STALLED).reason == STALLED


def test_retry_opens_a_new_phase_with_the_hint(night):
    night.start(talks)
    night.wait_for(Kind.STALLED)
    night.type("/goal resume")
    assert "Can't resume a goal that is stalled" in night.session.notices[-1]
    night.type("/goal retry look at the lexer")
    night.wait_for(Kind.STALLED, times=2)
    assert "The user's hint: look at the lexer" in night.prompts[4]
    assert night.goal.phase == 2


def test_a_long_loop_of_edits_and_changing_results_is_left_alone(night):
    async def toils(turn):
        for number in range(40):
            await turn.write("a.py", f"x = {number}")
            await turn.shell("./try", prints(f"{40 - number} wrong", exits=1))

    night.start(toils, blocks)
    night.wait_for(Kind.BLOCKED)
    assert night.reasons(Kind.NUDGE, Kind.INTERRUPT, Kind.WAKE) == ["the opening turn", "the goal is open"]


def test_a_cycle_is_nudged_and_then_cut_short(night):
    async def spins(turn):
        while True:
            await turn.shell("ls", prints("a"))
            await turn.shell("cat a", prints("b"))

    night.start(talks, spins, blocks)
    night.wait_for(Kind.BLOCKED)
    assert [reason[:22] for reason in night.reasons(Kind.NUDGE, Kind.INTERRUPT, Kind.PAUSED)] == [
        "5 rounds of the same c",
        "10 rounds of the same ",
    ]
    assert night.reasons(Kind.WAKE)[-1] == "the goal is open; 1 turn without progress"
    assert "cut short for repeating itself" in night.prompts[-1]


@pytest.mark.parametrize(
    ("answer", "kind", "reason"),
    [
        ({"answer": "needs_human", "text": "It needs a key"}, Kind.BLOCKED, "It needs a key"),
        ({"answer": "give_up", "text": "No way"}, Kind.STALLED, "the judge gave up: No way"),
        ({"answer": "complete", "text": "It is all done, believe me"}, Kind.REFUSED, "evidence: fail"),
        ({"answer": "continue", "text": "Try the lexer"}, Kind.JUDGE, "continue: Try the lexer"),
        ("Keep going!", Kind.STALLED, "its answer could not be read"),
    ],
)
def test_the_judge_is_heard_once_before_a_stall(night, answer, kind, reason):
    night.configure(judge_enabled=True)
    night.host.side_answer = f"```json\n{json.dumps(answer)}\n```"
    night.start(talks)
    night.wait_for(kind, reason)
    night.until(lambda: not night.goal.active)
    assert night.reasons(Kind.JUDGE)[0] == f"{STALLED}; asking the judge"
    assert len(night.reasons(Kind.JUDGE)) == 2


def test_the_turn_cap_leaves_out_the_opening_turn_and_the_users(night):
    night.start(works, flags="--turns 2")
    night.wait(1)
    night.type("Also mind the docs.")
    assert night.wait_for(Kind.BUDGET_LIMITED).reason == "the cap of 2 turns was reached"
    assert len(night.reasons(Kind.WAKE)) == 3


@pytest.mark.parametrize(("allowance", "turns"), [("--turns 3", 3), ("", 1)])
def test_resume_grants_the_allowance_or_one_turn(night, allowance, turns):
    night.start(works, flags="--turns 1")
    night.wait_for(Kind.BUDGET_LIMITED)
    night.type(f"/goal resume {allowance}")
    night.wait_for(Kind.BUDGET_LIMITED, "was reached", times=2)
    assert len(night.prompts) == 2 + turns


@pytest.mark.parametrize(
    ("flag", "reason", "steps"),
    [
        ("--tokens 5k", "the cap of 5k tokens was reached (5k used)", 5),
        ("--cost $0.03", "the cap of $0.03 was reached ($0.03 used)", 3),
        ("--for 5m", "the time limit of 5m was reached", 4),
    ],
)
def test_caps_hold_inside_a_turn_over_the_whole_tree(night, flag, reason, steps):
    async def thinks(turn):
        while True:
            await turn.think(90)

    night.start(lambda turn: turn.subagent("Dig", thinks), flags=flag)
    assert night.wait_for(Kind.BUDGET_LIMITED).reason == reason
    night.wait(HOUR)
    assert sum(session.spend.tokens for session in night.host.sessions.values()) == steps * 1000


def test_the_default_caps_give_way_to_flags(night):
    night.configure(default_cap_turns=4, default_cap_tokens=9000)
    for flags, caps in (("--turns 2", Caps(turns=2, tokens=9000)), ("--unbounded", Caps())):
        night.start(blocks, flags=flags)
        assert night.goal.caps == caps
        night.wait_for(Kind.BLOCKED)


def test_tokens_count_from_the_goals_start(night):
    night.open(works).spend = Spend(200_000)
    night.type("/goal Make it work --tokens 50k")
    assert night.wait_for(Kind.BUDGET_LIMITED).reason == "the cap of 50k tokens was reached (50k used)"
    assert night.session.spend.tokens == 250_000


def test_the_model_cannot_get_round_the_caps(night):
    async def schemes(turn):
        answers.append(await turn.tool("goal_pause"))
        answers.append(await turn.tool("goal_next_step", text="Start afresh"))
        answers.append(await turn.tool("goal_block", reason="Let me out"))
        answers.append(await turn.tool("goal_set", objective="Again", unbounded=True))
        answers.append(await turn.tool("goal_resume"))
        answers.append(await turn.tool("goal_next_step", text="Start afresh"))

    answers = []
    night.start(works, schemes, flags="--turns 1")
    night.wait_for(Kind.REST)
    assert ["only in answer to the user" in answer for answer in answers] == [1, 0, 0, 1, 1, 1]
    assert (night.goal.reason, night.goal.caps.turns, night.goal.phase) == ("Let me out", 1, 1)


def test_what_the_model_sets_after_a_stop_inherits_the_limits(night):
    def sets(turn):
        return turn.tool("goal_set", objective="Again", turns=500)

    night.start(works, works, sets, works, flags="--turns 1 --check 'make test' --protect docs")
    night.wait_for(Kind.BUDGET_LIMITED)
    first = night.goal
    night.type("What now?")
    night.until(lambda: night.goal.id != first.id)
    assert night.wait_for(Kind.BUDGET_LIMITED).reason == "the cap of 1 turn was reached"
    assert (night.goal.rules, night.goal.files.base) == (first.rules, first.files.base)


def test_the_hosts_own_wake_is_ended_after_a_stop(night):
    async def leaves_work(turn):
        await turn.shell("./job", prints(after=MINUTE), background=True)

    night.start(works, leaves_work, works, flags="--turns 1")
    night.wait_for(Kind.INTERRUPT, "ended a turn, as the goal is budget_limited")
    spent = night.session.spend
    night.wait(HOUR)
    assert night.session.spend == spent == night.goal.spend
    night.type("Just tell me what happened.")
    night.wait(MINUTE)
    assert night.session.spend.tokens > spent.tokens
    assert night.goal.status is Status.BUDGET_LIMITED


def test_the_fifth_refusal_blocks(night):
    async def claims(turn):
        await works(turn)
        await turn.tool("goal_complete", evidence="Done.")

    night.start(claims)
    assert night.wait_for(Kind.BLOCKED).reason.startswith("the evidence gate refused 5 claims")
    assert len(night.reasons(Kind.REFUSED)) == 5


def test_the_plan_agent_holds_the_goal_until_it_is_left(night):
    night.open(blocks).planning = True
    night.type("/goal Make it work")
    night.wait(HOUR)
    assert night.reasons(Kind.HOLD) == ["the session is under the plan agent; switch agent to go on"]
    assert night.prompts == []
    night.session.planning = False
    night.wait_for(Kind.WAKE, "the opening turn")


def test_the_plan_hold_is_announced_once(night, notifications):
    night.open(talks).planning = True
    night.type("/goal Make it work")
    for _ in range(3):
        night.wait(10)
        night.type("Think some more.")
    assert len(notifications) == sum("Goal held" in notice for notice in night.session.notices) == 1


def test_one_more_turn_sets_aside_only_the_cap_that_was_used_up(night):
    async def goes_on(turn):
        while True:
            await turn.think()

    night.start(works, works, goes_on, flags="--turns 1 --cost 0.5")
    night.wait_for(Kind.BUDGET_LIMITED)
    night.type("/goal resume")
    night.wait_for(Kind.BUDGET_LIMITED, "the cap of $0.50 was reached")


def test_a_call_that_was_in_flight_does_not_undo_a_pause(night):
    night.start(blocks, lambda turn: turn.tool("goal_next_step", text="Carry on"), works)
    night.wait_for(Kind.REST)
    night.type("Use the staging key.")
    night.wait(0.5)
    night.type("/goal pause")
    night.wait(HOUR)
    assert night.goal.reason == "paused by the user"


def test_past_the_time_limit_a_message_is_answered_as_chat(night):
    night.start(blocks, talks, flags="--for 8h")
    night.wait(10 * HOUR)
    night.type("What happened?")
    night.wait(MINUTE)
    assert (night.goal.reason, night.reasons(Kind.INTERRUPT)) == ("the time limit of 8h was reached", [])
    assert night.session.spend.tokens == 2000


def test_a_nudge_goes_to_the_subagent_that_loops(night):
    async def spins(turn):
        for _ in range(6):
            await turn.shell("ls", prints("a"))

    night.start(lambda turn: turn.subagent("Help", spins), blocks)
    night.wait_for(Kind.BLOCKED)
    _, child = night.host.sessions.values()
    assert "the same calls 5 times" in child.inbox[0].text
    assert "the same calls" not in night.prompts[1]
