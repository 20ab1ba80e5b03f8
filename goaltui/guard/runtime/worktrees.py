"""Gets a goal's worktree ready, keeps its session and shells there, and commits its result."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from goaltui.guard.engine.effects import MoveSession
from goaltui.guard.engine.events import WorktreeMade
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.placement import CatchUp, Stage, Worktree
from goaltui.guard.operations import landing
from goaltui.guard.operations.checkpoint_history import history_of, snapshots_of
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import Place, Role, ToolUse
from goaltui.guard.workspace import merging, worktrees
from goaltui.guard.workspace.checkout import check_out
from goaltui.guard.workspace.git import SnapshotError
from goaltui.guard.workspace.project import project_root
from goaltui.guard.workspace.relocation import Relocation
from goaltui.text import one_line, plain

_OUTPUT_CHARS = 500


async def make_ready(context: Context, goal: Goal) -> Goal:
    """Bring a worktree to where the model can start in it, and return the goal, which may have stopped."""
    try:
        if goal.worktree and goal.worktree.stage is Stage.PLANNED:
            goal = context.apply(goal.id, await _make(context, goal, goal.worktree)).goal
        if goal.worktree and goal.worktree.catch_up:
            await _catch_up(context, goal, goal.worktree.branch, goal.worktree.catch_up)
    except (landing.LandingError, OSError) as error:
        raise SnapshotError(f"Its worktree can't be made ready. {error}") from error
    if goal.active and goal.worktree and goal.worktree.stage is Stage.MADE:
        setting_up = asyncio.create_task(_set_up(context, goal))
        stopped = asyncio.create_task(context.until(goal.id, lambda goal: not goal.active))
        try:
            await asyncio.wait([setting_up, stopped], return_when=asyncio.FIRST_COMPLETED)
            if context.control.goal(goal.id).active and (problem := await setting_up):
                context.block(goal.id, problem)
        finally:
            setting_up.cancel()
            stopped.cancel()
    if (goal := context.control.goal(goal.id)).active and goal.session:
        await context.host.carry_out(goal, MoveSession())
    return goal


async def _make(context: Context, goal: Goal, worktree: Worktree) -> WorktreeMade:
    store, repository = context.store, goal.workspace.repository
    source = snapshots_of(store, goal)
    earlier = store.goals.get(goal.origin.after)
    if earlier and earlier.own_worktree and earlier.workspace.repository == repository:
        await commit_work(context, earlier)
        source = snapshots_of(store, earlier)
    others = (other for name in worktree.without if (other := store.goals.get(name)))
    unfinished = [history_of(store, other) for other in others if other.files.checkpoints]

    def work() -> WorktreeMade:
        tree = present = source.take()
        for history in unfinished:
            before, after = history.own_changes(present if history.is_working else None)
            tree, conflicts = merging.merge(source, after, tree, before)
            tree = source.compose(tree, before, conflicts)
        source.keep(goal.id, tree)
        worktrees.create(source, tree, Path(worktree.folder), worktree.branch)
        directory = worktree.folder / Path(worktree.origin).resolve().relative_to(repository)
        directory.mkdir(parents=True, exist_ok=True)
        return WorktreeMade(str(directory), tree)

    return await asyncio.to_thread(work)


async def _catch_up(context: Context, goal: Goal, branch: str, catch_up: CatchUp) -> None:
    snapshots = snapshots_of(context.store, goal)

    def work() -> None:
        objects = snapshots.objects
        worktrees.return_to(snapshots.root, branch, catch_up.commit)
        check_out(objects, snapshots.root, objects.entries(catch_up.old), objects.entries(catch_up.new))

    await asyncio.to_thread(work)


async def _set_up(context: Context, goal: Goal) -> str:
    """Run the user's set-up command, and return why the goal can't start, if it can't."""
    if command := context.options(goal).worktree_setup:
        execution = replace(await context.execution(goal), directory=Path(goal.workspace.root))
        finished = await execution.run(command, {"GOALTUI_PROJECT": goal.workspace.repository})
        if finished.exit != 0:
            cause = finished.problem or f"exited with {finished.exit}"
            output = one_line(plain(finished.output)[-_OUTPUT_CHARS:], _OUTPUT_CHARS)
            return f"worktreeSetup {cause} in {goal.workspace.root}: {output or 'it printed nothing'}"
        context.log(Kind.NOTE, "worktreeSetup has run", goal)
    return ""


async def commit_work(context: Context, goal: Goal) -> None:
    """Commit a worktree's files on its branch. It is not signed, since nobody is there to unlock a key."""
    # The end of the goal's work is marked under this lock first, so the commit is not taken for the model's.
    async with context.lock_for(goal.id):
        planned = await landing.plan_commit(context.store, goal)
        await landing.commit(context.control, planned, planned.message, sign=False)


async def keep_in_place(context: Context, goal: Goal, place: Place, use: ToolUse) -> str:
    """Refuse a call that would move the session out of the goal's folder, or that is made outside it."""
    root = goal.workspace.root
    if use.moves_session:
        return (
            f"The session was not moved: it has a goal, whose checkpoints and checks belong to {root}. "
            "Go on working there. You need no other worktree."
        )
    if place.role is Role.MAIN and place.directory != goal.directory:
        if project_root(Path(place.directory)) == Path(root):
            return ""
        await context.host.carry_out(goal, MoveSession())
        context.log(Kind.NOTE, f"the session was in {place.directory}; moved it to the goal's folder", goal)
        return f"Not run: this session's goal works in {goal.directory}, and now it is there. Try again."
    return ""


async def shell_variables(
    context: Context, directory: str, variables: Mapping[str, str]
) -> Mapping[str, str]:
    """Return the variables for a shell in a folder, which may be in a goal's worktree."""
    root = project_root(Path(directory))
    goal = context.store.goals.get(root.name.rpartition("-")[2])  # A worktree's name ends with its goal's id.
    if goal and goal.worktree and Path(goal.worktree.folder) == root:
        return await asyncio.to_thread(
            Relocation(Path(goal.workspace.repository), root).environment, variables
        )
    return variables
