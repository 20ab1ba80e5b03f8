"""Removes a goal's worktree, but never while it holds something that is nowhere else."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.placement import Stage, Worktree
from goaltui.guard.store.store import Store
from goaltui.guard.workspace import worktrees
from goaltui.guard.workspace.snapshots import Snapshots


@dataclass(frozen=True)
class Removal:
    """Its methods block on git, and need no store."""

    worktree: Worktree
    snapshots: Snapshots
    origin: Path
    litter: Collection[str]  # What the goal's checks wrote.
    guests: Sequence[Goal]  # Goals that were set in the worktree, as if it were a project.

    @classmethod
    def of(cls, store: Store, goal: Goal, worktree: Worktree) -> Self:
        workspace, folder = goal.workspace, worktree.folder
        snapshots = Snapshots(Path(folder), store.snapshot_folder, goal.rules.ignore, workspace.repository)
        guests = [other for other in store.goals.all() if other.workspace.repository == folder]
        return cls(
            worktree, snapshots, Path(workspace.repository), store.test_runs.by_products(goal.id), guests
        )

    def obstacles(self) -> list[str]:
        """Name the goals that need the worktree, or else the files that would be lost with it."""
        if busy := [f"goal {other.id}, which is {other.status}" for other in self.guests if not other.final]:
            return busy
        if not (self.worktree.base and self.snapshots.root.is_dir()):
            return []
        kept_branch = "" if self.worktree.stage is Stage.MERGED else self.worktree.branch
        unsaved = worktrees.only_here(self.snapshots, self.origin, self.worktree.base, kept_branch)
        return [path for path in unsaved if path not in self.litter]

    def carry_out(self) -> list[str]:
        """Remove the worktree, and its branch if that is merged. Return the obstacles, if there are any."""
        if not (obstacles := self.obstacles()):
            merged_branch = self.worktree.branch if self.worktree.stage is Stage.MERGED else ""
            worktrees.remove(self.origin, self.snapshots.root, merged_branch)
        return obstacles
