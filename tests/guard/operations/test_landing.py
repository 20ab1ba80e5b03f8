"""Commits and merges: only a goal's own changes land, and nothing of the user's is lost."""

import asyncio
import itertools
from pathlib import Path

import pytest

from goaltui.errors import GoaltuiError
from goaltui.guard.engine.actions import Complete
from goaltui.guard.model.journal import Kind
from goaltui.guard.operations import checkpoint_upkeep, landing
from goaltui.guard.runtime.merge_checks import check_merge
from goaltui.guard.workspace import restore
from goaltui.guard.workspace.git import Git
from tests.support.builder import ODD_NAMES, commit, git, picture, write
from tests.support.environments import sh
from tests.support.simulator import blocks

LINES = "".join(f"{number}\n" for number in range(1, 21))


def changed(*numbers):
    return "".join(f"{number}{'!' * (number in numbers)}\n" for number in range(1, 21))


def finish(night, work, flags="--worktree"):
    """Run a goal whose model calls `work` with its folder, and complete it."""

    async def model(turn):
        work(Path(night.goal.workspace.root))
        await turn.tool("goal_block", reason="Done.")

    night.start(model, flags=flags)
    night.wait_for(Kind.BLOCKED)
    night.until(lambda: not night.goal.turn)
    night.act(Complete("", force=True))
    night.until(lambda: night.goal.commit or not night.goal.worktree)
    night.wait(1)
    return night.goal


def commit_goal(night, goal):
    planned = night.do(landing.plan_commit(night.store, goal))
    return night.do(landing.commit(night.control, planned, planned.message))


def merge(night, goal):
    planned = night.do(landing.plan_merge(night.store, night.control.goal(goal.id)))
    night.do(check_merge(night.control, planned))
    return night.do(landing.merge(night.control, planned, planned.message))


def state(project):
    return {path: file for path, file in picture(project).items() if not path.startswith(".git/objects")}


def versions(project, path):
    """A file in the last commit, in the index and on disk."""
    stored = (git(project, "show", f"{place}:{path}").decode() for place in ("HEAD", ""))
    return (*stored, (project / path).read_text())


def users_work(project):
    commit(project, {"shared": LINES, "doomed": "1", "tool": "1"})
    write(project, {"shared": changed(1), "staged": "mine"})
    git(project, "add", ".")
    write(project, {"shared": changed(1, 10), "notes": "mine"})


def goals_work(folder):
    write(folder, {"shared": changed(1, 10, 20)} | dict.fromkeys(ODD_NAMES, "new"))
    (folder / "doomed").unlink()
    (folder / "tool").chmod(0o755)


def assert_only_the_goals_work_landed(project):
    assert versions(project, "shared") == (changed(20), changed(1, 20), changed(1, 10, 20))
    assert sh(project, "git status --short").splitlines() == ["MM shared", "A  staged", "?? notes"]
    assert sh(project, "git log --format=%s").splitlines() == ["Make it work", "Work"]
    assert sh(project, "git ls-tree HEAD doomed tool").startswith("100755")
    assert len(git(project, "ls-tree", "-rz", "HEAD").split(b"\0")) - 1 == len(ODD_NAMES) + 3


def test_a_commit_leaves_the_users_changes_as_they_are_even_in_the_same_file(night):
    users_work(night.project)
    goal = finish(night, goals_work, flags="")
    made = commit_goal(night, goal)
    assert_only_the_goals_work_landed(night.project)
    assert night.goal.commit == made == commit_goal(night, goal)


def test_a_commit_takes_what_the_model_left_over_and_converts_line_endings(night):
    def work(folder):
        write(folder, {"a.txt": "1\r\n2\r\nstray\r\n"})
        git(folder, "commit", "-am", "Half")
        write(folder, {"a.txt": "1\r\n2\r\n", "b.txt": "new\r\n"})

    commit(night.project, {".gitattributes": "*.txt text\n", "a.txt": "1\r\n"})
    commit_goal(night, finish(night, work, flags=""))
    assert git(night.project, "show", "HEAD:a.txt", "HEAD:b.txt") == b"1\n2\nnew\n"
    assert sh(night.project, "git status --short") == ""


@pytest.mark.parametrize("flags", ["", "--worktree"])
def test_lines_that_the_user_has_not_committed_are_never_committed_for_them(night, flags):
    commit(night.project, {"shared": LINES})
    write(night.project, {"shared": changed(5)})
    goal = finish(night, lambda folder: write(folder, {"shared": changed(5).replace("5!", "5?")}), flags)
    before = picture(night.project)
    with pytest.raises(landing.LandingError, match="shared"):
        (merge if flags else commit_goal)(night, goal)
    assert {path: picture(night.project)[path] for path in before} == before


def test_a_merge_that_is_killed_at_any_step_loses_nothing_and_can_be_finished(night, monkeypatch):
    class Killed(BaseException):
        pass

    def step(real, counts):
        def stand_in(*arguments, **options):
            result = real(*arguments, **options)
            if counts(*arguments) and next(steps) == kills:
                raise Killed
            return result

        return stand_in

    users_work(night.project)
    goal = finish(night, goals_work)
    assert sh(night.project, f"git show {goal.worktree.branch}:shared") == changed(20).strip()
    changing = ("commit-tree", "reset", "update-ref")
    monkeypatch.setattr(Git, "run", step(Git.run, lambda git, command, *_: command in changing))
    monkeypatch.setattr(restore, "write_file", step(restore.write_file, lambda *_: True))
    kills = 0
    while True:
        steps = itertools.count()
        planned = night.do(landing.plan_merge(night.store, goal))
        try:
            asyncio.run(landing.merge(night.control, planned, planned.message))
            break
        except Killed:
            kills += 1
        assert (night.project / "shared").read_text() in (changed(1, 10), changed(1, 10, 20))
        assert (Path(goal.worktree.folder) / "shared").read_text() == changed(1, 10, 20)
    assert kills > 3
    assert_only_the_goals_work_landed(night.project)
    assert sh(night.project, "git worktree list; git branch").count("goaltui") == 0


@pytest.mark.parametrize(
    ("users", "problem"),
    [
        ({"a": "mine"}, "conflict.*\n  a"),
        ({"new/file": "mine"}, "new"),
        ({"veto": ""}, "fails on the merged"),
    ],
)
def test_a_merge_that_does_not_fit_changes_nothing(night, users, problem):
    commit(night.project, {"a": "1"})
    work = lambda folder: write(folder, {"a": "2", "new": "2"})  # noqa: E731
    goal = finish(night, work, flags='--worktree --check "! test -e veto"')
    commit(night.project, users)
    before = state(night.project)
    with pytest.raises(landing.LandingError, match=problem):
        merge(night, goal)
    assert state(night.project) == before


def test_a_conflict_that_was_sent_back_does_not_merge_unresolved(night):
    commit(night.project, {"a": "1\n"})
    goal = finish(night, lambda folder: write(folder, {"a": "2\n", "b": "2\n"}))
    commit(night.project, {"a": "3\n", "c": "3\n"})
    night.session.model = blocks
    night.do(landing.send_back(night.control, goal, "A conflict"))
    night.wait_for(Kind.BLOCKED, "The test is over")
    night.until(lambda: not night.goal.turn)
    assert sh(goal.worktree.folder, "git status --short; cat c").split() == ["M", "a", "??", "b", "3"]
    with pytest.raises(landing.SendBackError, match="still have the markers"):
        merge(night, goal)


def test_a_merge_waits_for_git_and_for_goals_and_notices_late_edits(night):
    commit(night.project, {"a": "1"})
    goal = finish(night, lambda folder: write(folder, {"a": "2"}))
    for obstacle, cause in (("index.lock", "Git is at work"), ("MERGE_HEAD", "merge is under way")):
        (night.project / ".git" / obstacle).touch()
        with pytest.raises(GoaltuiError, match=cause):
            merge(night, goal)
        (night.project / ".git" / obstacle).unlink()
    planned = night.do(landing.plan_merge(night.store, goal))
    write(night.project, {"a": "typed meanwhile"})
    with pytest.raises(landing.LandingError, match="changed since the checks ran"):
        night.do(landing.merge(night.control, planned, "Message"))
    night.start(lambda turn: turn.think(600))
    with pytest.raises(landing.LandingError, match=f"{night.goal.id} is still at work"):
        merge(night, goal)


def test_a_worktree_stays_while_it_holds_what_is_nowhere_else(night):
    commit(night.project, {".gitignore": "data.db\n"})
    kept = finish(night, lambda folder: write(folder, {"a": "1", "data.db": "rows"}))
    edited = finish(night, lambda folder: write(folder, {"b": "1"}))
    write(Path(edited.worktree.folder), {"b": "The user's touch"})
    plain = finish(night, lambda folder: write(folder, {"c": "1"}))

    assert merge(night, kept)[1] == ["data.db"]
    later = night.now() + 1
    assert checkpoint_upkeep.spared(night.store, later) == {kept.id: ["data.db"], edited.id: ["b"]}
    assert [goal.id for goal in checkpoint_upkeep.prune(night.store, later)] == [plain.id]
    assert [Path(goal.worktree.folder).exists() for goal in (kept, edited, plain)] == [True, True, False]
    assert git(night.project, "show", f"{plain.worktree.branch}:c") == b"1"
