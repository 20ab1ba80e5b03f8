"""Committing and merging by key."""

from pathlib import Path

from goaltui.guard.engine.actions import Complete
from goaltui.guard.engine.events import FilesSeen, Prepared, WorktreeMade
from goaltui.guard.model.request import Request
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.workspace import worktrees
from tests.support.builder import NOW, Builder, commit, git, write


def completed_in_worktree(builder, objective, **files):
    request, session = Request(objective=objective, worktree=True), f"ses_{objective}"
    goal = builder.control.start(request, str(builder.project), session).goal
    source, folder = snapshots_of(builder.store, goal), Path(goal.worktree.folder)
    worktrees.create(source, tree := source.take(), folder, goal.worktree.branch)
    goal = builder.apply(goal, WorktreeMade(str(folder), tree), Prepared(session, {}, tree))
    write(folder, files)
    seen = FilesSeen(snapshots_of(builder.store, goal).take(), "end of a turn")
    return builder.apply(goal, seen, Complete("", force=True))


async def test_a_goal_is_committed_merged_or_sent_back_after_a_preview(opened, guard, tmp_path):
    commit(project := tmp_path / "shop", {"prices": "1\n"})
    builder = Builder(guard, project)
    builder.now = NOW
    first = completed_in_worktree(builder, "Double", prices="2\n")
    second = completed_in_worktree(builder, "Triple", prices="3\n")

    async with opened() as ui:
        await ui.select(first.id)
        await ui.sees(first.worktree.branch)
        await ui.press("i")
        await ui.sees("prices: modified", "enter commits")
        await ui.press("enter")
        await ui.sees(f"on {first.worktree.branch}.")

        await ui.press("M")
        await ui.sees("no checks to run", "enter merges")
        assert (project / "prices").read_text() == "1\n"
        await ui.submit("Now ")
        await ui.sees("Merged as")
        assert git(project, "log", "-1", "--format=%s") == b"Now Double\n"

        await ui.select(second.id)
        await ui.press("M")
        await ui.sees("conflict with changes in the project")
        await ui.press("y")
        await ui.until(lambda: guard.goals.get(second.id).active)
    assert (project / "prices").read_text() == "2\n"
