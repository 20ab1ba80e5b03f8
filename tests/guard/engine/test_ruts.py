"""Nights that go nowhere: what counts as progress, plateaus, and fresh starts."""

import itertools
import random
import sys
import uuid

import pytest

from goaltui.guard.engine.events import Compacted
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from tests.support.builder import write
from tests.support.simulator import HOUR, MINUTE, blocks, prints, talks, works

NO, YES = (
    '{"closer": false, "why": "Only plans were written."}',
    '```json\n{"closer": true, "why": "Yes."}\n```',
)
SUITE = f'--check "{sys.executable} -m unittest"'
TESTS = """import unittest, app
class App(unittest.TestCase):
    def test_a(self): self.assertTrue(app.a)
    def test_b(self): self.assertTrue(app.b)
"""


async def plans(turn):
    await turn.think(MINUTE)
    await turn.write(f"plan-{len(turn.session.prompts)}.md", "First, think.\n")
    await turn.say(f"I wrote plan {len(turn.session.prompts)}.")


@pytest.mark.parametrize(
    ("command", "noise"),
    [
        ("python run.py", lambda: "constant"),
        ("python run.py", lambda: f"<Cart object at 0x7f{random.getrandbits(40):010x}>"),
        ("python run.py", lambda: f"No such file: '/tmp/pytest-of-me/pytest-{random.getrandbits(30)}/cart0'"),
        ("python run.py", lambda: f"request {uuid.uuid4()} failed in container {uuid.uuid4().hex[:11]}f"),
        ("pytest -q", lambda: f"assert {random.random()} == 3"),
    ],
)
def test_noise_in_a_failure_is_no_progress(night, command, noise):
    night.start(lambda turn: turn.shell(command, prints(noise(), exits=1)))
    night.wait_for(Kind.STALLED)
    assert len(night.prompts) == 4


def test_the_wake_says_what_turned_green_and_what_broke(night):
    async def swaps(turn):
        await turn.think(10 * MINUTE)
        await turn.write("app.py", "a, b = True, False  # Swapped.\n")

    write(night.project, {"app.py": "a, b = False, True\n", "test_app.py": TESTS})
    night.start(swaps, blocks, flags=SUITE)
    night.wait_for(Kind.BLOCKED)
    green, _, broke = night.prompts[1].partition("that broke")
    assert ("test_a" in green, "test_b" in green, "test_b" in broke) == (True, False, True)


def test_the_checks_take_at_most_a_tenth_of_the_time(night):
    async def edits(turn):
        await turn.write("app.py", str(len(turn.session.prompts)))

    night.host.side_answer = YES
    night.start(edits, flags='--check "sleep 0.3" --turns 12')
    night.wait_for(Kind.BUDGET_LIMITED)
    assert 0 < len(night.reasons(Kind.RESULT)) < 6


def test_plans_beside_a_red_check_are_a_plateau(night):
    night.configure(plateau_turns=3)
    night.host.side_answer = NO
    night.start(plans, flags="--check false")
    night.until(lambda: night.prompts)
    night.type("Never touch ledger.py")
    stalled = night.wait_for(Kind.STALLED)
    assert "also after a fresh start: Only plans were written." in stalled.reason
    [fresh] = [prompt for prompt in night.prompts if "Fresh start" in prompt]
    assert all(
        part in fresh for part in ("Make it work", "Never touch ledger.py", "I wrote plan", "Only plans")
    )
    assert night.goal.turns == 6


@pytest.mark.parametrize("answer", ["Yes!", '{"closer": "maybe"}', ""])
def test_only_a_clear_yes_counts(night, answer):
    night.configure(plateau_turns=2)
    night.host.side_answer = answer
    night.start(plans)
    night.wait_for(Kind.FRESH_START)


def test_one_endless_turn_reaches_a_plateau_too(night):
    async def goes_on(turn):
        for page in itertools.count():
            await turn.shell("read", prints(f"page {page}"))

    night.configure(plateau_turns=2)
    night.host.side_answer = NO
    night.start(goes_on)
    assert "0 turns and 2" in night.wait_for(Kind.JUDGE).reason
    night.wait_for(Kind.STALLED)
    assert ["Fresh start" in prompt for prompt in night.prompts] == [False, True]


@pytest.mark.parametrize(("plateau_turns", "side_calls"), [(25, 3), (0, 0)])
def test_a_long_honest_goal_is_never_interrupted(night, plateau_turns, side_calls):
    night.configure(plateau_turns=plateau_turns)
    night.host.side_answer = YES
    night.start(works, flags="--turns 100")
    night.wait_for(Kind.BUDGET_LIMITED)
    assert night.reasons(Kind.FRESH_START, Kind.INTERRUPT, Kind.NUDGE) == []
    assert night.reasons(Kind.JUDGE).count("getting closer: Yes.") == side_calls


def test_polling_a_running_job_gets_a_nudge(night):
    async def polls(turn):
        await turn.shell("train", prints(after=HOUR), background=True)
        for line in range(20):
            await turn.shell("tail train.log", prints(f"epoch {line}", after=5))

    night.start(polls, blocks)
    assert night.wait_for(Kind.NUDGE).reason == "12 looks at a running job: shell tail train.log"


def test_a_rejection_that_a_clean_context_does_not_cure_keeps_the_history(night):
    night.start(lambda turn: turn.fail("invalid-request", "credit balance is too low"))
    night.wait_for(Kind.BACK_OFF, times=2)
    assert len(night.reasons(Kind.FRESH_START)) == 2
    assert night.goal.conversation.fresh_markers == ()


def test_what_the_user_said_outlives_every_compaction(night):
    night.start(works)
    night.type("Never touch ledger.py")
    for _ in range(2):
        night.wait(MINUTE)
        assert "Never touch ledger.py" in night.act(Compacted()).goal.conversation.pinned


def test_a_block_beside_untried_tasks_is_questioned_once(night):
    async def gives_up(turn):
        for title in ("Deploy", "Document", "Test"):
            await turn.tool("goal_add_task", title=title)
        answers.extend([await blocks(turn), night.goal.status, await blocks(turn)])

    answers = []
    night.start(gives_up)
    night.wait_for(Kind.REST)
    assert ("t2 Document" in answers[0], answers[1], night.goal.status) == (
        True,
        Status.ACTIVE,
        Status.BLOCKED,
    )


@pytest.mark.parametrize(("model", "state"), [(talks, Kind.STALLED), (blocks, Kind.REST), (works, Kind.WAKE)])
def test_the_user_can_ask_for_a_fresh_start(night, model, state):
    night.start(model)
    night.wait_for(state)
    night.type("/goal retry use the other parser --fresh")
    fresh = night.until(lambda: next((each for each in night.prompts if "Fresh start" in each), None))
    assert "The user's hint: use the other parser" in fresh
