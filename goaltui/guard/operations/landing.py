"""Lands a goal's own changes: as a commit where it worked, or as a merge from its worktree into the project.

Planning changes nothing. A merge then writes the files, the index and the branch, in that order, and removes
the worktree last. Each step is atomic and may be repeated, so after a kill a second run ends the job.
"""

import re
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.engine.actions import Retry
from goaltui.guard.engine.events import Committed, Merged
from goaltui.guard.engine.step import Outcome
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.moves import Move, allows
from goaltui.guard.model.placement import CatchUp, Worktree
from goaltui.guard.operations.checkpoint_history import history_of, snapshots_of
from goaltui.guard.operations.worktree_removal import Removal
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.guard.workspace import merging, restore, worktrees
from goaltui.guard.workspace.committing import CommitPlan, Repository
from goaltui.guard.workspace.objects import Change
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.snapshots import LeftOut, Snapshots
from goaltui.text import first_line, one_line, plain

_SUBJECT_CHARS = 72
_OBJECTIVE_CHARS = 4000
_NAMED = 20
_MARKER = re.compile(rb"(?m)^<<<<<<< ours\r?$")


class LandingError(GoaltuiError):
    """Nothing has changed, unless the message says so."""


class SendBackError(LandingError):
    """The goal's work does not fit the project as it is now, and the goal could mend that."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}\nNothing was changed.")
        self.problem = problem


@dataclass(frozen=True, kw_only=True)
class Landing:
    """A commit that is ready to be made."""

    goal: Goal
    snapshots: Snapshots  # Of the folder in which it is made.
    plan: CommitPlan
    changes: list[Change]
    result: str  # The goal's files, with what its checks left lying about.
    present: str  # That folder's files.
    merged: str  # And what they will be afterwards.

    @property
    def message(self) -> str:
        """A commit message from the objective and the proof."""
        goal = self.goal
        subject = first_line(goal.objective, _SUBJECT_CHARS)
        objective = plain(goal.objective).strip()[:_OBJECTIVE_CHARS]
        proof = f"Goal {goal.id}, {views.status_word(goal)}: {one_line(goal.reason, 1000)}"
        return "\n\n".join(filter(None, [subject, objective if objective != subject else "", proof]))


async def plan_commit(store: Store, goal: Goal) -> Landing:
    _require_stopped(store, goal, goal.workspace.root)
    if not is_repository(Path(goal.workspace.root)) and not goal.own_worktree:
        raise LandingError(
            f"{goal.workspace.root} is not a git repository. `goaltui diff` prints the changes."
        )
    if not goal.files.checkpoints:
        raise LandingError(f"Goal {goal.id} has not started, so it has no changes.")
    history, litter = history_of(store, goal), store.test_runs.by_products(goal.id)

    def work() -> Landing:
        snapshots = history.snapshots
        if worktree := goal.own_worktree:
            before, after = worktree.base, _files_of(worktree, snapshots)
            worktrees.return_to(snapshots.root, worktree.branch)
        else:
            before, after = history.own_changes()
        present, after = snapshots.take(), snapshots.compose(after, before, litter)
        untouched = snapshots.objects.differences(before, after).keys() - snapshots.objects.differences(
            after, present
        )
        plan = Repository(snapshots.root).plan(snapshots.objects, before, after, untouched)
        # A worktree's branch must hold its result, even with lines of the user's that it was built on.
        if plan.entangled and not worktree:
            raise LandingError(
                f"{_listed('These files mix the changes of the goal with others', plan.entangled)}\n"
                "Nothing was committed. `git add -p` lets you choose the lines."
            )
        changes = [each for each in snapshots.changes(before, after) if each.path in plan.committed]
        return Landing(
            goal=goal,
            snapshots=snapshots,
            plan=plan,
            changes=changes,
            result=after,
            present=present,
            merged=present,
        )

    return await to_thread(work)


async def commit(control: Control, landing: Landing, message: str, *, sign: bool = True) -> str:
    """Make the planned commit, and return its id."""
    repository = Repository(landing.snapshots.root)
    made = await to_thread(repository.build, landing.plan, _required(message), sign=sign)
    await to_thread(repository.publish, landing.plan, made)
    if landing.plan.committed:
        control.apply(landing.goal.id, Committed(made, landing.plan.branch))
    return made


async def plan_merge(store: Store, goal: Goal) -> Landing:
    worktree = _mergeable(store, goal)
    own, project = snapshots_of(store, goal), project_snapshots(store, goal)
    litter = store.test_runs.by_products(goal.id)

    def work() -> Landing:
        files, present = _files_of(worktree, own), project.take()
        result = project.compose(files, worktree.base, litter)
        project.keep(goal.id, files)
        plan = Repository(project.root).plan(project.objects, worktree.base, result)
        merged, conflicts = merging.merge(project, worktree.base, present, result)
        if conflicts:
            raise SendBackError(_listed("These files conflict with changes in the project", conflicts))
        if goal.phase > 1 and (marked := _with_markers(project, worktree.base, result)):
            raise SendBackError(_listed("These files still have the markers of a conflict", marked))
        if plan.entangled:
            raise LandingError(
                f"{_listed('The goal built on uncommitted work of yours in', plan.entangled)}\n"
                "Nothing was changed. Commit that work first, since the merge would have to include it."
            )
        if blocked := restore.between(project, present, merged).plan().left_alone:
            raise LandingError(
                f"{_listed('These cannot be written', blocked)}\nMove them away, and merge again."
            )
        changes = project.changes(worktree.base, result)
        return Landing(
            goal=goal,
            snapshots=project,
            plan=plan,
            changes=changes,
            result=files,
            present=present,
            merged=merged,
        )

    return await to_thread(work)


async def merge(control: Control, landing: Landing, message: str) -> tuple[str, list[str]]:
    """Carry out a merge that has passed its checks. Return the commit, and what the worktree stays for."""
    store, project, plan = control.store, landing.snapshots, landing.plan
    goal = control.goal(landing.goal.id)
    worktree, own = _mergeable(store, goal), snapshots_of(store, goal)

    def work() -> str:
        repository = Repository(project.root)
        made = repository.build(plan, _required(message))
        repository.require_unchanged(plan)
        touched = project.objects.differences(landing.present, landing.merged).keys()
        if own.take() != landing.result or touched & project.objects.differences(
            landing.present, project.take()
        ):
            raise LandingError("Files have changed since the checks ran, so nothing was merged. Merge again.")
        project.keep(goal.id, landing.present)
        if failed := restore.put_back(project, landing.merged, landing.present).left_alone:
            raise LandingError(
                f"{_listed('The merge is not committed, since these could not be written', failed)}\n"
                "The other files have its changes. Mend the cause, and merge again."
            )
        repository.publish(plan, made)
        return made

    made = await to_thread(work)
    control.apply(goal.id, Merged(made, plan.branch, landing.result))
    removal = Removal.of(store, goal, control.goal(goal.id).worktree or worktree)
    return made, await to_thread(removal.carry_out)


def can_be_sent_back(goal: Goal) -> bool:
    return allows(goal, Move.REOPEN)


async def send_back(control: Control, goal: Goal, problem: str) -> Outcome:
    """Reopen a goal on the project's present files, with its own changes merged into them."""
    worktree = _mergeable(control.store, goal)
    own, project = snapshots_of(control.store, goal), project_snapshots(control.store, goal)

    def work() -> CatchUp:
        old, base = _files_of(worktree, own), project.take()
        new, _ = merging.merge(project, worktree.base, base, old, markers=True)
        project.keep(goal.id, old, base, new)
        return CatchUp(commit=Repository(project.root).head(), base=base, old=old, new=new)

    return control.apply(goal.id, Retry(problem, catch_up=await to_thread(work), in_terminal=True))


def project_snapshots(store: Store, goal: Goal) -> Snapshots:
    """The snapshots of the user's own folder, which share their objects with the goal's."""
    repository = goal.workspace.repository
    return snapshots_of(store, replace(goal, workspace=replace(goal.workspace, root=repository)))


def _mergeable(store: Store, goal: Goal) -> Worktree:
    if not (worktree := goal.own_worktree):
        if goal.worktree:
            raise LandingError(f"Goal {goal.id} is merged already.")
        raise LandingError(f"Goal {goal.id} has no worktree. `goaltui commit {goal.id}` commits its changes.")
    if not worktree.base:
        raise LandingError(f"Goal {goal.id} has not started, so it has no changes.")
    _require_stopped(store, goal, worktree.folder, goal.workspace.repository)
    earlier = store.goals.get(goal.origin.after)
    if earlier and earlier.can_merge and earlier.workspace.repository == goal.workspace.repository:
        raise LandingError(f"Goal {goal.id} went on from goal {earlier.id}. Merge that one first.")
    return worktree


def _require_stopped(store: Store, goal: Goal, *folders: str) -> None:
    for other in (goal, *store.goals.at_work()):
        if other.at_work and other.working_folder in folders:
            way_on = (
                f"Wait for it, or run `goaltui pause {other.id}`" if other.active else "Try again in a moment"
            )
            raise LandingError(f"Goal {other.id} is still at work in {other.working_folder}. {way_on}.")


def _files_of(worktree: Worktree, snapshots: Snapshots) -> str:
    if worktree.catch_up:
        return worktree.catch_up.new
    if not snapshots.root.is_dir():
        raise LandingError(
            f"The worktree {worktree.folder} is gone. The branch {worktree.branch} has what was committed, "
            "and `goaltui diff` prints all the changes."
        )
    return snapshots.take()


def _with_markers(snapshots: Snapshots, before: str, after: str) -> list[str]:
    """List the changed files in which a conflict that we marked has not been resolved."""
    files = {path: new for path, (_, new) in snapshots.objects.differences(before, after).items() if new}
    contents = zip(files, snapshots.objects.contents(files.values()), strict=True)
    return [path for path, content in contents if _MARKER.search(content)]


def _required(message: str) -> str:
    if not message.strip():
        raise LandingError("The commit message is empty, so nothing was committed.")
    return message.replace("\0", "")


def _listed(title: str, items: Sequence[str | LeftOut]) -> str:
    return views.section(title, map(one_line, views.at_most(_NAMED, list(map(str, items)))))
