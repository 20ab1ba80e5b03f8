"""The worktree: how far it has come, where the goal works, and what has been committed."""

from dataclasses import replace

from goaltui.guard import prompts
from goaltui.guard.engine.effects import CommitWork, MoveSession
from goaltui.guard.engine.events import Committed, Merged, WorktreeMade
from goaltui.guard.engine.machines import conversation
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal, Status, Workspace
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.placement import CatchUp, Stage, Worktree


def plan(step: Step, worktree: Worktree | None) -> None:
    step.set(worktree=worktree)
    if worktree and worktree.why:
        step.log(Kind.NOTE, f"it gets a worktree, since {worktree.why}")


def made(step: Step, event: WorktreeMade) -> None:
    if (worktree := step.goal.worktree) and worktree.stage is Stage.PLANNED:
        step.set(
            worktree=replace(worktree, stage=Stage.MADE, base=event.tree),
            workspace=Workspace(event.directory, worktree.folder, step.goal.workspace.repository),
        )
        conversation.tell_next_wake(step, prompts.worktree(worktree.folder, worktree.branch))
        step.log(Kind.NOTE, f"its worktree is {worktree.folder}, on the branch {worktree.branch}")


def ready(step: Step, tree: str) -> None:
    """Take the files as they are at the start of the work, so that what the set-up wrote is no change."""
    if (worktree := step.goal.worktree) and worktree.stage in (Stage.MADE, Stage.BEHIND):
        step.set(worktree=replace(worktree, stage=Stage.READY, base=tree, catch_up=None))


def fall_behind(step: Step, catch_up: CatchUp) -> None:
    """Have the worktree catch up with the project before the goal goes on."""
    if worktree := step.goal.own_worktree:
        step.set(worktree=replace(worktree, stage=Stage.BEHIND, base=catch_up.base, catch_up=catch_up))


def committed(step: Step, event: Committed) -> None:
    step.set(commit=event.commit)
    step.log(Kind.NOTE, f"its changes are committed on {event.branch}, as {event.commit[:10]}")


def merged(step: Step, event: Merged) -> None:
    """Bring the goal and its session back to the project, since the worktree is about to go."""
    if (worktree := step.goal.own_worktree) and not step.goal.at_work:
        repository = step.goal.workspace.repository
        step.set(
            worktree=replace(worktree, stage=Stage.MERGED, base=event.tree, catch_up=None),
            workspace=Workspace(worktree.origin, repository, repository),
            commit=event.commit,
        )
        step.log(Kind.NOTE, f"merged into {event.branch}, as {event.commit[:10]}")
        if step.goal.session:
            step.effects.append(MoveSession())


def follow(step: Step) -> None:
    """Commit a worktree's files once the goal has completed and its last turn is over."""
    if step.goal.own_worktree and _is_done(step.goal) and not _is_done(step.before):
        step.effects.append(CommitWork())
    if step.goal.active and step.goal.commit:
        step.set(commit="")


def _is_done(goal: Goal) -> bool:
    return goal.status is Status.COMPLETED and not goal.at_work
