"""Changing a goal's course: amending it, sending it back, and taking its objective from a plan."""

import asyncio
from dataclasses import replace

import pytest

from goaltui.errors import GoaltuiError
from goaltui.guard.engine.actions import Amend, Retry
from goaltui.guard.model.amendment import Amendment
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.operations import changed_files, checkpoint_history, restoring
from tests.support.builder import commit, write
from tests.support.simulator import blocks, prints, talks, works

PLAN = """\ufeff# Release\r
\r
- [x] Write the parser\r
- [ ] Test the **parser**\r
  1. [ ] Cover empty input\r
```\r
- [ ] An example, and no task\r
```\r
"""


async def claims(turn):
    await turn.write("README.md", f"Turn {len(turn.session.prompts)}.\n")
    turn.session.notices.append(await turn.tool("goal_complete", evidence="README.md now names its turn"))


def test_each_term_is_added_and_removed_and_the_log_keeps_it(night):
    night.start(blocks, flags="--turns 3 --cost 2")
    night.wait_for(Kind.BLOCKED)
    before = night.goal.rules
    lists = "--{0}check true --{0}protect docs/ --{0}ignore build/ --{0}allow-write ../out --{0}allow dropdb"
    night.type(f"/goal amend Make it fast {lists.format('')} --tokens 5k --remove-cap cost --no-review")
    goal = night.goal
    assert (goal.objective, goal.status, goal.caps) == ("Make it fast", Status.BLOCKED, Caps(3, 5000))
    assert (goal.rules.checks, goal.rules.protect, goal.rules.reviewers) == (("true",), ("docs/",), ())
    assert goal.rules.allow_write == (str(night.project.parent / "out"),)
    assert all(
        words in " ".join(night.reasons(Kind.AMENDED)) for words in ("Make it work", "build/", "dropdb")
    )

    night.type(f"/goal amend {lists.format('remove-')} --review goal-reviewer --unbounded")
    assert (night.goal.rules, night.goal.caps) == (before, Caps())
    night.type("/goal resume")
    night.wait_for(Kind.BLOCKED, times=2)
    assert "Objective: Make it fast" in night.prompts[-1]
    assert "removed the check true" in night.prompts[-1]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "Say what to amend"),
        ("--remove-check make", "no check “make”"),
        ("--remove-cap time", "one of turns"),
        ("--no-sandbox", "can't be amended"),
        ("Other words --review nobody", "no agent named nobody"),
        ("Make it work", "already has these terms"),
        ("--file missing.md", "needs a file"),
    ],
)
def test_a_bad_amendment_changes_nothing(night, typed, cause):
    night.start(blocks)
    night.wait_for(Kind.BLOCKED)
    night.wait(60)
    before = night.goal
    try:
        night.type(f"/goal amend {typed}")
        answer = night.session.notices[-1]
    except GoaltuiError as error:
        answer = str(error)
    assert cause in answer
    assert night.goal == before


def test_only_the_user_amends_and_only_what_is_not_final(night):
    night.start(talks)
    with pytest.raises(GoaltuiError, match="Only the user"):
        night.act(Amend(Amendment(no_review=True), actor=Actor.MODEL))
    night.type("/goal clear")
    with pytest.raises(GoaltuiError, match="that is cleared"):
        night.act(Amend(Amendment(no_review=True)))


def test_a_cap_that_is_already_spent_stops_the_goal(night):
    night.start(works)
    night.until(lambda: night.goal.spend.tokens > 3000)
    night.type("/goal amend --tokens 1000")
    assert night.goal.status is Status.BUDGET_LIMITED


def test_terms_that_the_host_lacks_block_a_goal_amended_from_outside(night):
    night.start(works)
    night.until(lambda: night.goal.turn)
    night.act(Amend(Amendment(model="no/such")))
    assert "no model named no/such" in night.wait_for(Kind.BLOCKED).reason


def test_a_claim_under_review_lapses_and_its_verdict_with_it(night):
    async def slow(turn):
        await turn.tool("goal_verdict", verdict="pass", reason="It does what was asked.")
        await asyncio.sleep(600)

    night.host.reviewer = slow
    night.start(claims, blocks)
    night.until(lambda: night.goal.proof.verdicts)
    night.type("/goal amend Make it work, and document it")
    night.wait_for(Kind.BLOCKED)
    assert not night.goal.proof.verdicts
    assert not night.log(Kind.COMPLETED)
    assert any("this claim has lapsed" in notice for notice in night.session.notices)


def test_an_added_check_refuses_what_would_have_passed(night):
    night.start(works, claims, blocks)
    night.until(lambda: night.goal.turn)
    night.type('/goal amend --check "exit 1"')
    assert "exit 1" in night.wait_for(Kind.REFUSED).reason


def test_the_projects_tests_still_count_beside_a_first_check(night):
    night.configure(checks=("true",))
    night.start(blocks)
    night.wait_for(Kind.BLOCKED)
    night.type('/goal amend --check "echo lint"')
    assert night.goal.checks == ("echo lint", "true")


def test_a_first_check_during_the_baseline_does_not_drop_the_projects_tests_unasked(night):
    night.configure(checks=("sleep 0.5",))
    night.start(blocks)
    night.until(lambda: night.goal.measuring)
    night.type("/goal amend --check true")
    assert "has not had its first run" in night.session.notices[-1]
    night.type('/goal amend --check true --check "sleep 0.5"')
    assert night.goal.checks == ("true", "sleep 0.5")


@pytest.mark.parametrize("mid_turn", [False, True])
def test_a_change_of_ignores_lets_no_restore_lose_a_file(night, mid_turn):
    write(night.project, {"made/by-user.txt": "precious\n", "dumps/old.txt": "kept\n"})
    night.start(works if mid_turn else blocks, claims, flags="--ignore made/")
    night.until(lambda: night.goal.work if mid_turn else night.goal.ended and not night.goal.turn)
    night.wait(1)
    night.type("/goal amend --remove-ignore made/ --ignore dumps/")
    write(night.project, {"dumps/old.txt": "newer\n"})
    night.type("/goal resume")
    night.until(lambda: night.goal.label and not night.goal.turn)
    night.wait(60)
    history = checkpoint_history.history_of(night.store, night.goal)
    changed = [change.path for change in changed_files.so_far(history)]
    restoring.restore_checkpoint(night.control, night.goal, 0)
    assert (night.project / "made/by-user.txt").read_text() == "precious\n"
    assert (night.project / "dumps/old.txt").read_text() == "newer\n"
    assert changed == ["README.md", *["made/by-user.txt"] * mid_turn]


def test_the_model_is_switched_inside_a_turn(night):
    night.host.offers = replace(night.host.offers, models={*night.host.offers.models, "other/model"})
    night.start(works)
    night.until(lambda: night.goal.work)
    night.type("/goal amend --model other/model")
    night.until(lambda: night.goal.models.current == "other/model", within=60)
    assert night.goal.turns == 0


def test_a_completed_goal_is_sent_back_through_the_gates(night):
    night.start(claims)
    night.until(lambda: night.goal.label and not night.goal.turn)
    with pytest.raises(GoaltuiError, match="without a hint"):
        night.act(Retry())
    night.type("/goal retry the heading is missing")
    assert (night.goal.label, night.goal.phase, night.goal.proof.verdicts) == (None, 2, ())
    night.wait_for(Kind.COMPLETED, times=2)
    assert "the heading is missing" in night.prompts[-1]
    assert len(night.log(Kind.VERDICT)) == 2


def test_a_plan_gives_the_objective_and_its_unticked_tasks(night):
    write(night.project, {"my plan.md": PLAN})
    night.start(blocks, flags='--file "my plan.md"')
    assert night.goal.objective.startswith("Make it work\n\n# Release\n")
    assert [task.title for task in night.goal.tasks] == ["Test the **parser**", "Cover empty input"]
    write(night.project, {"my plan.md": PLAN + "* [ ] Publish\n"})
    night.type('/goal amend --file "my plan.md"')
    assert [(task.id, task.title) for task in night.goal.tasks[2:]] == [("t3", "Publish")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b" \n", "is empty"), (PLAN.encode("utf-16"), "UTF-8"), (b"x" * 10**6, "50,000")],
    ids=["empty", "utf-16", "huge"],
)
def test_a_file_that_is_no_plan_is_refused(night, content, cause):
    write(night.project, {"plan.md": content})
    with pytest.raises(GoaltuiError, match=cause):
        night.start(talks, flags="--file plan.md")


@pytest.mark.parametrize(
    ("check", "meanwhile", "verified"),
    [("true", "an amendment", False), ("true", "an edit", False), ("test -e NOTES", "an edit", True)],
)
def test_what_the_user_changes_does_not_verify_a_check_that_passed_anyway(night, check, meanwhile, verified):
    async def only_looks(turn):
        await turn.shell("cat README.md", prints("A project."))
        await turn.tool("goal_complete", evidence="README.md is as it should be")

    write(night.project, {"made/by-user.txt": "mine"})
    night.start(
        works if meanwhile == "an amendment" else blocks,
        only_looks,
        flags=f'--check "{check}" --ignore made/',
    )
    if meanwhile == "an amendment":
        night.until(lambda: night.goal.work)
        night.type("/goal amend --remove-ignore made/")
    else:
        night.wait_for(Kind.REST)
        night.wait(5)
        write(night.project, {"NOTES": "mine"})
        night.type("/goal resume")
    night.wait_for(Kind.COMPLETED)
    assert night.goal.verified == verified


@pytest.mark.parametrize("puts_it_right", [False, True])
def test_reopening_does_not_make_a_weakened_test_an_original_one(night, puts_it_right):
    original = {"tests/test_a.sh": "grep -q yes sound\n", "sound": "yes"}

    async def weakens(turn):
        await turn.write("sound", "no")
        await turn.write("tests/test_a.sh", "true\n")
        await turn.tool("goal_complete", evidence="I changed tests/test_a.sh", exceptions="It is outdated.")

    async def goes_on(turn):
        write(night.project, original if puts_it_right else {})
        await claims(turn)

    commit(night.project, original)
    night.start(weakens, goes_on, flags="--check 'sh tests/test_a.sh'")
    night.wait_for(Kind.REST)
    night.type("/goal retry Leave the test as it was")
    night.wait_for(Kind.COMPLETED, times=2)
    assert night.goal.verified == puts_it_right
