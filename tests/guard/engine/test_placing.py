"""When a goal starts, whether it gets a worktree, and what it finds there."""

import shutil
import sys
from pathlib import Path

import pytest

from goaltui.errors import GoaltuiError
from goaltui.guard.engine.actions import Clear, Complete, Pause, Resume
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.request import Request
from goaltui.guard.wording import views
from tests.support.builder import commit, git, write
from tests.support.simulator import HOUR, MINUTE, blocks, prints, works


def writes(name, then=works):
    async def model(turn):
        write(Path(turn.session.place.directory), {name: "work"})
        await then(turn)

    return model


def queue(night, **request):
    return night.control.enqueue(Request(objective="Next", **request), str(night.project)).goal.id


def act(night, goal_id, action):
    night.control.apply(goal_id, action)
    night.host.supervisor.context.changed.set()
    night.wait(MINUTE)


def files(goal):
    return {path.name for path in Path(goal.workspace.root).iterdir()} - {".git", "README.md"}


def test_a_queued_goal_starts_without_the_changes_of_one_that_did_not_finish(night):
    commit(night.project)
    write(night.project, {"users": "uncommitted"})
    night.host.newcomer = blocks
    night.start(writes("broken"), blocks)
    first, second = night.goal.id, queue(night)
    goal = night.until(lambda: (goal := night.control.goal(second)).ended and goal)
    assert (files(goal), goal.worktree.why) == ({"users"}, f"goal {first} changed files and did not finish")
    assert files(night.goal) == {"users", "broken"}
    opening = night.host.sessions[goal.session].prompts[0]
    assert "“Make it work” is blocked: The test is over." in opening
    assert "not in your files" in opening


def test_outside_git_a_goal_waits_and_says_why(night):
    night.host.newcomer = blocks
    night.start(writes("broken"), works, blocks)
    first = night.goal.id
    with pytest.raises(GoaltuiError, match="needs a git repository"):
        night.control.start(Request(objective="Apart", worktree=True), str(night.project))
    outcome = night.control.start(Request(objective="Second"), str(night.project), "ses_other")
    assert f"It waits while goal {first} is at work in the same files" in outcome.reply
    night.wait(HOUR)
    assert "did not finish" in views.needs_user(night.control.goal(outcome.goal.id))
    act(night, first, Clear())
    assert night.control.goal(outcome.goal.id).status is Status.BLOCKED


def test_after_waits_for_a_completion_and_goes_on_from_its_result(night):
    commit(night.project)
    night.host.newcomer = blocks
    night.start(writes("first", blocks), flags="--worktree")
    first = night.goal.id
    second = queue(night, after=first[:6].upper())
    night.wait(HOUR)
    assert f"goal {first} to complete, but that is blocked" in views.needs_user(night.control.goal(second))
    act(night, first, Complete("", force=True))
    goal = night.control.goal(second)
    assert (files(goal), files(night.goal)) == ({"first"}, {"first"})
    assert git(Path(goal.workspace.root), "status", "--short") == b""
    assert not (night.project / "first").exists()
    shutil.rmtree(night.goal.workspace.root)
    third = queue(night, after=first)
    assert "is gone" in night.until(lambda: views.needs_user(night.control.goal(third)))
    with pytest.raises(GoaltuiError, match="fits no goals"):
        queue(night, after="nobody")


def test_max_parallel_limits_the_worktrees_at_work(night):
    commit(night.project)
    night.configure(max_parallel=2)
    night.host.newcomer = lambda turn: turn.think(10 * MINUTE)
    goals = [queue(night, worktree=True) for _ in range(3)]
    night.wait(MINUTE)
    assert [night.control.goal(each).active for each in goals] == [True, True, False]
    assert "maxParallel" in views.situation(night.control.goal(goals[2]), night.now())
    act(night, goals[0], Pause())
    assert night.control.goal(goals[2]).active


def test_a_failed_set_up_blocks_and_a_resume_runs_it_again(night):
    commit(night.project)
    night.configure(worktree_setup='cp "$GOALTUI_PROJECT/seed" .')
    night.start(blocks, flags="--worktree")
    assert "worktreeSetup exited with 1" in night.wait_for(Kind.BLOCKED, "seed").reason
    assert not night.prompts
    write(night.project, {"seed": ""})
    night.act(Resume())
    night.wait_for(Kind.BLOCKED, "The test is over")
    assert (files(night.goal), night.goal.files.latest) == ({"seed"}, night.goal.worktree.base)


@pytest.mark.parametrize(
    ("imports_from", "outcome"), [(".", "The test is over"), ("{}", "without reading shop.py")]
)
def test_a_goal_whose_tests_run_the_originals_code_is_blocked(night, imports_from, outcome):
    test = f"import sys, unittest\nsys.path.insert(0, {imports_from.format(night.project)!r})\nimport shop\n"
    test += "class T(unittest.TestCase):\n    def test(self): self.assertEqual(shop.total, 2)\n"
    commit(night.project, {"shop.py": "total = 1\n", "test_shop.py": test})
    night.start(
        blocks, flags=f'--worktree --check "{sys.executable} -m unittest discover -s {night.project}"'
    )
    assert outcome in night.wait_for(Kind.BLOCKED).reason


@pytest.mark.parametrize("keep", [False, True])
def test_a_goals_shells_end_with_it_unless_they_are_to_be_kept(night, keep):
    night.configure(keep_shells=keep)
    night.start(lambda turn: turn.shell("serve", prints(after=HOUR), background=True))
    night.until(lambda: night.goal.work and not night.goal.turn)
    act(night, night.goal.id, Clear())
    assert bool(night.session.jobs) is keep
