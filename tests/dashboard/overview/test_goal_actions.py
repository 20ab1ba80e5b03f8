"""Each key that acts on a goal, through the real engine and store."""

from dataclasses import replace

import pytest

from goaltui.errors import GoaltuiError
from goaltui.guard.engine import effects
from goaltui.guard.model.goal import Status, TaskStatus
from goaltui.guard.model.proof import Accepted, Label
from tests.support.builder import altered
from tests.support.pilot import NARROW


def effects_of(store, goal_id):
    return [each.effect for each in store.outbox.pending("") if each.goal == goal_id]


async def test_pause_and_resume_are_separate_keys(opened, store, link):
    async with opened() as ui:
        await ui.select("audit")
        await ui.press("p", "p")
        assert store.goals.get("audit").status is Status.PAUSED
        link.calls.clear()
        await ui.press("r", "r")
        assert store.goals.get("audit").status is Status.ACTIVE
        await ui.until(lambda: (store.goals.get("audit").directory,) in link.called("load"))


async def test_resume_with_an_allowance_keeps_a_typo_for_mending(opened, store):
    store.goals.save(
        altered(
            store.goals.get("billing"), status=Status.BUDGET_LIMITED, reason="40 turns", asks=(), turns=40
        )
    )
    async with opened() as ui:
        await ui.press("R")
        await ui.submit("--turns x")
        assert "✗ --turns" in ui.text
        assert store.goals.get("billing").status is Status.BUDGET_LIMITED
        await ui.press("backspace", "5", "enter")
    goal = store.goals.get("billing")
    assert (goal.status, goal.caps.turns) == (Status.ACTIVE, 45)


@pytest.mark.parametrize(("key", "reason"), [("r", "retried"), ("R", "retried: use the codemod")])
async def test_a_stalled_goal_is_retried(opened, store, key, reason):
    store.goals.save(replace(store.goals.get("react"), status=Status.STALLED, reason="no progress"))
    async with opened() as ui:
        await ui.select("react")
        await ui.press(key)
        if key == "R":
            await ui.submit("use the codemod")
    goal = store.goals.get("react")
    assert (goal.status, goal.phase) == (Status.ACTIVE, 2)
    assert any(reason in line.reason for line in store.log.after())


async def test_clear_names_the_goal_and_only_y_confirms(opened, store):
    async with opened(NARROW) as ui:
        await ui.select("react")
        for refusal in ("enter", "escape", "n"):
            await ui.press("c")
            assert "Upgrade to React 19" in ui.text.partition("Clear this goal?")[2]
            await ui.press(refusal)
            assert store.goals.get("react").status is Status.PAUSED
        await ui.press("c", "y")
    assert store.goals.get("react").status is Status.CLEARED


async def test_a_goal_that_ends_under_a_dialog_is_left_alone(opened, store, guard):
    async with opened() as ui:
        await ui.select("audit")
        await ui.press("c")
        guard.goals.save(
            replace(
                guard.goals.get("audit"), status=Status.COMPLETED, claim=Accepted(None, Label.VERIFIED, "")
            )
        )
        await ui.press("y")
        await ui.sees("Can't clear a goal that is completed")
    assert store.goals.get("audit").status is Status.COMPLETED


async def test_block_needs_a_reason(opened, store):
    async with opened() as ui:
        await ui.select("audit")
        await ui.press("b", "enter")
        assert store.goals.get("audit").status is Status.ACTIVE
        await ui.submit("waiting for legal")
    goal = store.goals.get("audit")
    assert (goal.status, goal.reason) == (Status.BLOCKED, "waiting for legal")


async def test_complete_runs_the_gates_unless_forced(opened, store):
    async with opened() as ui:
        await ui.press("C")
        await ui.submit("pytest -q passes on my machine, all 212")
        await ui.select("react")
        await ui.press("C")
        await ui.submit("I finished it by hand --force")
    assert store.goals.get("billing").claim.by == "user"
    assert store.goals.get("react").label is Label.UNVERIFIED


async def test_a_message_keeps_its_lines(opened, store):
    async with opened() as ui:
        await ui.press("m", "q", "ctrl+j")
        await ui.submit("second\r\nthird")
    assert [effect.text for effect in effects_of(store, "billing")] == ["q\nsecond\nthird"]


async def test_checks_are_run_again(opened, store):
    async with opened() as ui:
        await ui.press("v")
    assert effects_of(store, "billing") == [effects.RunChecks()]


async def test_copy_also_shows_the_text(opened, store):
    async with opened() as ui:
        await ui.press("y")
        assert ui.app.clipboard == "ses_billing"
        assert "ses_billing" in ui.toasts


async def test_the_queue_is_reordered_and_shortened(opened, store):
    def queue():
        return [goal.id for goal in store.goals.queue(store.goals.get("docs").workspace.repository)]

    async with opened() as ui:
        await ui.select("docs")
        await ui.press("J", "J")
        assert queue() == ["lint", "docs"]
        await ui.press("K")
        assert queue() == ["docs", "lint"]
        await ui.press("c")
        assert "Remove this goal from the queue?" in ui.text
        await ui.press("y")
        assert queue() == ["lint"]


async def test_tasks_are_added_and_ticked(opened, store):
    async with opened() as ui:
        await ui.press("t", "j", "space", "n")
        await ui.submit("Write the changelog")
        await ui.press("space")
    assert [(task.title, task.status) for task in store.goals.get("billing").tasks[1::2]] == [
        ("Map the tax fields", TaskStatus.DONE),
        ("Write the changelog", TaskStatus.DOING),
    ]


async def test_a_new_goal_starts_beside_the_selected_one(opened, store, link):
    async with opened() as ui:
        store.goals.save(replace(store.goals.get("billing"), status=Status.BLOCKED))  # It frees the folder.
        await ui.press("n")
        await ui.submit('Add a changelog --check "make test" --turns 3')
        goal = store.goals.get(ui.selected)
    assert (goal.objective, goal.rules.checks, goal.caps.turns) == ("Add a changelog", ("make test",), 3)
    assert (goal.status, goal.directory) == (Status.ACTIVE, store.goals.get("billing").directory)


async def test_a_new_goal_can_be_queued_but_not_in_a_missing_folder(opened, store, home):
    async with opened() as ui:
        await ui.press("n")
        await ui.paste("Add a changelog")
        await ui.press("tab", "end", "x", "tab", "space", "enter")
        assert "is not a folder" in str(ui.app.screen.query_one("#refusal").content)
        assert "Add a changelog" in ui.text
        await ui.press("shift+tab", "end", "backspace", "enter")
        assert store.goals.get(ui.selected).status is Status.QUEUED


async def test_a_failure_of_opencode_is_shown(opened, store, link):
    async with opened() as ui:
        link.failure = GoaltuiError("OpenCode answered with HTTP 500")
        await ui.press("a")
        await ui.sees("Drop it")
        await ui.press("enter")
        await ui.sees("HTTP 500")


async def test_amending_shows_the_terms_and_keeps_a_slip_for_mending(opened, store):
    async with opened(NARROW) as ui:
        await ui.press("A")
        assert "migrations/**" in ui.text
        await ui.submit("--turns 60 --remove-protect migrations/*")
        assert "no protected path" in ui.text
        await ui.submit("*")
    goal = store.goals.get("billing")
    assert (goal.caps.turns, goal.rules.protect) == (60, ())


async def test_a_message_reopens_a_completed_goal(opened, store):
    async with opened() as ui:
        await ui.select("login")
        await ui.press("m")
        await ui.submit("It still fails on Fridays")
    goal = store.goals.get("login")
    assert (goal.status, goal.label, goal.phase) == (Status.ACTIVE, None, 2)
