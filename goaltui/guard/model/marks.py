"""Records of a project at the moments when a goal starts or stops changing it.

They tell the goal's own changes from everybody else's, and hold what a checkpoint's tree cannot.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Period(StrEnum):
    """Who changes the files from one mark to the next."""

    WORKING = "working"  # The goal.
    RESTORING = "restoring"  # A restore of one of its checkpoints.
    IDLE = "idle"  # The user, or other goals.


@dataclass(frozen=True)
class Permissions:
    """The umask that explains most files, and the permissions of the files and folders that it doesn't."""

    umask: int = 0o022
    exceptions: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class SafetyCopy:
    """The files that checkpoints leave out, and that no tool can rebuild."""

    tree: str
    paths: tuple[str, ...]
    """The files that were looked for."""
    unsaved: Mapping[str, int]
    """The signature of each file that was too large to copy. A folder's path ends in a slash."""
    permissions: Permissions


@dataclass(frozen=True, kw_only=True)
class GitState:
    """What the user's repository looks like."""

    head: str  # Empty before the first commit.
    branch: str
    stash: str  # The newest entry's commit.
    unfinished: str  # The merge, rebase or the like that is under way.
    uncommitted: tuple[str, ...]
    staged: Mapping[str, str]  # The mode and blob in the index. Empty for a staged deletion.
    committed: Mapping[str, str]  # What HEAD has for each staged path.
    staged_tree: str  # Holds the staged content in our store.
    last_move: str  # The newest entry in HEAD's reflog.
    moves: tuple[str, ...]  # The commits, switches and resets since the mark before.


@dataclass(frozen=True, kw_only=True)
class Mark:
    begins: Period
    checkpoints: int  # How many checkpoints the goal had made.
    tree: str
    permissions: Permissions | None = None
    left_out: tuple[str, ...] = ()
    safety_copy: SafetyCopy | None = None
    git: GitState | None = None
    protected: Mapping[str, str] | None = None  # The census of protected files that the tree leaves out.

    @property
    def trees(self) -> set[str]:
        """The stored trees that the mark needs."""
        trees = (self.tree, self.safety_copy and self.safety_copy.tree, self.git and self.git.staged_tree)
        return {tree for tree in trees if tree}
