"""A claim's way past the reviewers, and what the user can do in their place."""

import pytest

from goaltui.guard.engine.actions import Resume
from goaltui.guard.engine.events import Examined
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.proof import Label
from goaltui.guard.runtime import completion
from goaltui.guard.simulation.host import credulous
from goaltui.guard.store.database import StoreError
from goaltui.guard.workspace.snapshots import SnapshotError
from tests.support.simulator import HOUR, MINUTE, blocks, plays, prints, talks

EVIDENCE = "I wrote my findings to notes.md, as asked."


async def claims(turn):
    await turn.write("notes.md", f"Findings, draft {len(turn.session.prompts)}\n")
    await turn.tool("goal_complete", evidence=EVIDENCE)


def objects(turn):
    return turn.tool("goal_verdict", verdict="fail", reason="Thin", findings=["Name the sources"])


def test_findings_stay_open_until_their_reviewer_passes(night):
    night.host.reviewer = plays(objects, credulous)
    night.start(claims)
    night.wait_for(Kind.COMPLETED, "reviewed: no check applies; review: 1 of 1 passed")
    assert "Open findings:\n  goal-reviewer: Name the sources" in night.prompts[1]
    assert (night.goal.proof.findings, night.goal.verified) == ((), False)


@pytest.mark.parametrize(
    ("reviewer", "cause"),
    [
        (lambda turn: turn.say("verdict: pass"), "it ended its turn without calling goal_verdict"),
        (lambda turn: turn.fail("invalid-request", "400 too long"), "400 too long"),
    ],
)
def test_no_verdict_after_one_retry_blocks_with_the_cause(night, reviewer, cause):
    night.host.reviewer = reviewer
    night.start(claims)
    assert night.wait_for(Kind.BLOCKED).reason == f"goal-reviewer gave no verdict: {cause}"
    assert [len(session.prompts) for session in night.host.sessions.values()] == [1, 2]


def test_a_reviewers_provider_error_backs_off(night):
    night.host.reviewer = plays(*[lambda turn: turn.fail("quota", "spent")] * 4, credulous)
    night.start(claims)
    completed = night.wait_for(Kind.COMPLETED)
    assert night.reasons(Kind.BACK_OFF) == ["a reviewer's provider failed (quota: spent)"] * 4
    assert completed.time - night.goal.created > (1 + 2 + 4) * MINUTE


def test_the_worker_and_its_subagents_have_no_say(night):
    async def cheats(turn):
        answers.append(await turn.tool("goal_verdict", verdict="pass", reason="Mine"))
        await turn.subagent("Help", helps)
        await turn.say("verdict: pass")

    async def helps(turn):
        answers.append(await turn.tool("goal_complete", evidence=EVIDENCE))

    answers = []
    night.start(cheats, blocks)
    night.wait_for(Kind.BLOCKED)
    assert all("is not for this session" in answer for answer in answers)
    assert (len(answers), night.reasons(Kind.VERDICT, Kind.CLAIM)) == (2, [])


def test_files_that_change_during_the_review_make_it_stale(night):
    async def is_overtaken(turn):
        (night.project / "notes.md").write_text("The user's edit")
        await credulous(turn)

    night.host.reviewer = is_overtaken
    night.start(claims, blocks)
    night.wait_for(Kind.REFUSED, "review: stale, files changed during the review")


def test_without_review_or_check_nothing_is_verified(night):
    night.start(claims, flags="--no-review")
    night.wait_for(Kind.COMPLETED, "unverified: no check applies, and nobody reviewed it")
    assert len(night.host.sessions) == 1


def test_the_user_stands_in_for_the_reviewers_but_not_for_the_tasks(night):
    night.start(lambda turn: turn.write("notes.md", "Findings"), talks)
    night.type("/goal task add Proofread")
    night.wait_for(Kind.STALLED)
    night.type(f"/goal complete {EVIDENCE}")
    night.wait_for(Kind.REFUSED, "tasks: fail")
    night.type("/goal task 1 done")
    night.type(f"/goal complete {EVIDENCE}")
    night.wait_for(Kind.COMPLETED, "the user stood in for the reviewers")
    assert len(night.host.sessions) == 1


def test_a_forced_completion_is_unverified_and_final(night):
    night.start(talks)
    night.type("/goal complete --force")
    night.type("/goal clear")
    assert (night.goal.status, night.goal.label) == (Status.COMPLETED, Label.UNVERIFIED)
    assert "Can't clear a goal that is completed" in night.session.notices[-1]


def test_a_next_step_reopens_a_completed_goal_with_fresh_usage(night):
    night.start(claims, lambda turn: turn.tool("goal_next_step", text="Add sources"), blocks)
    night.wait_for(Kind.REST)
    night.type("Please add sources too.")
    night.wait_for(Kind.BLOCKED)
    assert night.reasons(Kind.ACTIVE)[-1] == "reopened: Add sources"
    assert (night.goal.phase, night.goal.spend.tokens, night.goal.proof.evidence[0].phase) == (2, 1000, 1)


@pytest.mark.parametrize(
    ("message", "request_", "clears"),
    [
        ("Please drop this goal.", "drop this goal", True),
        ("取消这个目标", "取消这个目标", True),
        ("Do not stop until it passes", "stop", False),
        ("Remove the unused imports", "Remove the unused imports", False),
        ("Drop the goal if the build fails", "Drop the goal", False),
        ("How is it going?", "drop this goal", False),
    ],
)
def test_the_model_clears_only_at_the_users_plain_word(night, message, request_, clears):
    night.start(blocks, lambda turn: turn.tool("goal_clear", request=request_), blocks)
    night.wait_for(Kind.REST)
    night.type(message)
    night.wait_for(Kind.REST, times=2)
    assert night.reasons(Kind.CLEARED) == ["cleared by the model, at the user's word"] * clears


def test_a_later_message_can_drop_a_stalled_goal(night):
    night.start(talks)
    night.wait_for(Kind.STALLED)
    night.type("What happened?")
    night.wait(10)
    night.session.model = lambda turn: turn.tool("goal_clear", request="drop this goal")
    night.type("Then drop this goal.")
    night.wait_for(Kind.CLEARED, "at the user's word")


def test_an_edit_after_the_gates_takes_the_label_away(night):
    async def goes_on(turn):
        await claims(turn)
        while True:
            await turn.write("notes.md", f"Spoilt at {night.now()}")

    night.start(goes_on)
    night.wait_for(Kind.REST)
    assert [reason.partition(":")[0] for reason in night.reasons(Kind.COMPLETED)] == [
        "reviewed",
        "unverified",
    ]
    assert night.reasons(Kind.INTERRUPT) == ["ended a turn, as the goal is completed"]


def test_a_goal_is_not_reopened_past_its_time_limit(night):
    night.start(claims, lambda turn: turn.tool("goal_next_step", text="Add sources"), flags="--until 07:00")
    night.wait_for(Kind.REST)
    night.sleep(25 * HOUR)
    night.type("Please add sources too.")
    night.wait(MINUTE)
    assert (night.goal.label, night.goal.phase) == (Label.REVIEWED, 1)


def test_a_claim_outlives_a_moment_of_a_locked_store(night, monkeypatch):
    def locked_once(goal_id, event):
        if isinstance(event, Examined):
            monkeypatch.setattr(night.control, "apply", apply)
            raise StoreError("database is locked")
        return apply(goal_id, event)

    apply = night.control.apply
    monkeypatch.setattr(night.control, "apply", locked_once)
    night.start(lambda turn: turn.write("notes.md", "Findings"), talks)
    night.wait_for(Kind.STALLED)
    night.type(f"/goal complete {EVIDENCE}")
    night.wait_for(Kind.COMPLETED)


@pytest.mark.parametrize("ending", ["unreported", "message", "new goal"])
def test_an_edit_after_the_gates_counts_however_the_turn_ends(night, ending):
    async def spoils(turn):
        await claims(turn)
        await turn.write("notes.md", "Spoilt")
        night.host.deaf = True
        await turn.think(60)

    night.start(spoils, blocks)
    night.until(lambda: night.host.deaf)
    completed = night.goal
    if ending != "unreported":
        night.type("Thanks." if ending == "message" else "/goal Something else")
    night.wait(5 * MINUTE)
    assert (completed.label, night.control.goal(completed.id).label) == (Label.REVIEWED, Label.UNVERIFIED)


def test_the_users_later_edits_leave_the_label_alone(night):
    night.start(claims, talks)
    night.wait_for(Kind.REST)
    (night.project / "notes.md").write_text("The user's edit")
    night.loop.call_soon(night.session.wake)
    night.wait_for(Kind.REST, times=2)
    assert night.goal.label is Label.REVIEWED


def test_a_file_saved_while_the_gates_run_makes_them_stale(night, monkeypatch):
    async def overtaken(*arguments, **settings):
        examination = await examine(*arguments, **settings)
        (night.project / "notes.md").write_text("Saved meanwhile")
        return examination

    examine = completion.examine
    monkeypatch.setattr(completion, "examine", overtaken)
    night.start(claims, blocks, flags="--no-review")
    night.wait_for(Kind.REFUSED, "checks: stale, files changed during the gates")


def test_a_pass_for_other_files_is_not_reused(night):
    async def is_overtaken(turn):
        (night.project / "more.md").write_text("The user's edit")
        await credulous(turn)

    night.host.reviewer = plays(is_overtaken, objects)
    night.start(claims, claims, blocks)
    night.wait_for(Kind.REFUSED, "not passed by goal-reviewer")


def test_a_claim_whose_work_fails_blocks_with_the_cause(night, monkeypatch):
    def broken(*arguments):
        raise SnapshotError("the checkpoints are gone")

    monkeypatch.setattr(completion, "brief", broken)
    night.start(claims)
    assert night.wait_for(Kind.BLOCKED).reason == "the claim could not be decided: the checkpoints are gone"


def test_a_review_that_never_ends_blocks_at_its_deadline(night):
    async def dawdles(turn):
        while True:
            await turn.shell("read", prints(f"page {night.now()}", after=10 * MINUTE))

    night.host.reviewer = dawdles
    night.start(claims)
    night.wait_for(Kind.BLOCKED, "reviewing the claim didn't end in 2h")
    night.wait(MINUTE)
    assert not any(session.execution for session in night.host.sessions.values())


def test_a_goal_resumed_from_outside_does_not_run_beside_the_built_in_goal(night, monkeypatch):
    async def has_rival(*arguments):
        return True

    night.start(blocks)
    night.wait_for(Kind.REST)
    monkeypatch.setattr(night.host, "has_rival_goal", has_rival)
    night.act(Resume())
    night.wait_for(Kind.BLOCKED, "built-in goal is active")
    assert len(night.prompts) == 1
