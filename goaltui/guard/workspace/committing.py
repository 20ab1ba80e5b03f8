"""Commits the difference between two snapshots in the user's repository, and nothing else.

The commit is built aside, in an index of its own. Only its last two steps change anything, each at once: the
user's index, then the branch. A kill between them leaves the changes staged, and a second try ends the job.
"""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from goaltui.guard.workspace.disk import SYMLINK, Entry, parents
from goaltui.guard.workspace.git import Git, SnapshotError, join_paths
from goaltui.guard.workspace.merging import merge_file
from goaltui.guard.workspace.objects import Objects
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.repository import unfinished
from goaltui.guard.workspace.writing import write_file

Entries = Mapping[str, Entry | None]

_IDENTITY_VARIABLES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG", "GIT_SSH")
_STAND_IN_IDENTITY = ("-c", "user.name=goaltui", "-c", "user.email=goaltui@localhost")


@dataclass(frozen=True, kw_only=True)
class CommitPlan:
    parent: str  # Empty in a repository without commits.
    branch: str
    committed: Entries  # What the commit changes. None deletes a file.
    staged: Entries  # What the index must have then, so that it keeps the user's staged changes.
    entangled: list[str]  # Files in which the changes overlap others that are not in the last commit.
    nested: list[str]  # Files of repositories inside this one, which it cannot commit.


class Repository:
    """The user's repository, seen from one of its working folders. It runs no hook."""

    def __init__(self, root: Path) -> None:
        self.root = root
        git = Git.users(root, root / ".git")
        identity = {name: value for name, value in os.environ.items() if name.startswith(_IDENTITY_VARIABLES)}
        options = [*git.options, "--literal-pathspecs", "-c", f"core.hooksPath={os.devnull}"]
        self.git = Git(root, options, {**identity, **git.environment})

    def head(self, revision: str = "HEAD") -> str:
        return self.git.ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    def branch(self) -> str:
        return self.git.ask("symbolic-ref", "--short", "--quiet", "HEAD") or "HEAD"

    def plan(self, objects: Objects, before: str, after: str, untouched: Collection[str] = ()) -> CommitPlan:
        """Work out the commit. `untouched` names the files that are still as `after` has them."""
        self._require_rest()
        parent, differences = self.head(), objects.differences(before, after)
        head = _entries(self.git, "ls-tree", "-r", "-z", parent) if parent else {}
        index = _entries(self.git, "ls-files", "--stage", "-z")
        nested = [path for path in differences if self._is_nested(path, head)]
        ours = {path: sides for path, sides in differences.items() if path not in nested}
        old = self._as_git_stores(objects, parent, {path: sides[0] for path, sides in ours.items()})
        new = self._as_git_stores(objects, parent, {path: sides[1] for path, sides in ours.items()})
        # The model may have committed or staged a part of its work. A file that only it changed goes whole.
        whole = {
            path
            for path in ours.keys() & untouched
            if not head.get(path) == index.get(path) == old[path] and self._was_committed(path, old[path])
        }
        committed, entangled = self._applied(head, old | {path: head.get(path) for path in whole}, new)
        staged, clashing = self._applied(index, old, new)
        staged |= {path: committed[path] for path in ours if index.get(path) == head.get(path)}
        return CommitPlan(
            parent=parent,
            branch=self.branch(),
            committed={path: entry for path, entry in committed.items() if entry != head.get(path)},
            staged={path: entry for path, entry in staged.items() if entry != index.get(path)},
            entangled=sorted(
                entangled | {path for path in clashing - whole if index.get(path) != head.get(path)}
            ),
            nested=nested,
        )

    def build(self, plan: CommitPlan, message: str, *, sign: bool = True) -> str:
        """Store the commit, on no branch yet, and return its id. With no changes, that is the parent's."""
        if not plan.committed:
            return plan.parent
        git = self.git
        if not self.git.ask("var", "GIT_COMMITTER_IDENT") or not self.git.ask("var", "GIT_AUTHOR_IDENT"):
            git = replace(git, options=[*git.options, *_STAND_IN_IDENTITY])
        options = ["-p", plan.parent] if plan.parent else []
        if sign and self.git.ask("config", "--type=bool", "commit.gpgSign") == "true":
            options.append("-S")
        tree = self._tree(plan.parent, plan.committed)
        return git.text("commit-tree", *options, tree, feed=[f"{message.strip()}\n".encode(errors="replace")])

    def publish(self, plan: CommitPlan, commit: str) -> None:
        """Bring the index and the branch to the commit."""
        self.require_unchanged(plan)
        if plan.staged:
            # Git reads the paths from a file, since a kill could cut a pipe short in the middle of one.
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "paths").write_bytes(join_paths(plan.staged))
                paths = (f"--pathspec-from-file={folder}/paths", "--pathspec-file-nul")
                self.git.run("reset", "--quiet", self._tree("", plan.staged), *paths)
        self.git.run("update-ref", "-m", "goaltui: commit", "HEAD", commit, plan.parent)

    def require_unchanged(self, plan: CommitPlan) -> None:
        self._require_rest()
        if (self.head(), self.branch()) != (plan.parent, plan.branch):
            raise SnapshotError(f"The branch in {self.root} has changed meanwhile. Try again.")

    def _require_rest(self) -> None:
        folder = Path(self.git.text("rev-parse", "--absolute-git-dir"))
        if operation := unfinished(folder):
            raise SnapshotError(f"A {operation} is under way in {self.root}. Finish or abort it first.")
        if self.git.ask("ls-files", "--unmerged"):
            raise SnapshotError(f"Git shows unresolved conflicts in {self.root}. Resolve them first.")
        if (lock := folder / "index.lock").exists():
            raise SnapshotError(
                f"Git is at work in {self.root}. Try again; if none is running, delete {lock}."
            )

    def _is_nested(self, path: str, head: Entries) -> bool:
        return any(
            is_repository(self.root / folder) or ((entry := head.get(folder)) and entry.mode == "160000")
            for folder in parents(path)
        )

    def _was_committed(self, path: str, entry: Entry | None) -> bool:
        return not entry or bool(
            self.git.ask("log", "-1", "--format=%H", f"--find-object={entry.blob}", "--", path)
        )

    def _applied(self, onto: Entries, old: Entries, new: Entries) -> tuple[dict[str, Entry | None], set[str]]:
        """Apply each file's change. Where that fails, the new version stands, and the file is named."""
        result, conflicts = dict(new), set()
        for path, entry in new.items():
            if (present := onto.get(path)) not in (old[path], entry):
                if old[path] == entry:
                    result[path] = present
                elif merged := self._merged(old[path], present, entry):
                    result[path] = merged
                else:
                    conflicts.add(path)
        files = {path for path, entry in {**onto, **result}.items() if entry}
        folders = {folder for path in files for folder in parents(path)}
        written = (path for path, entry in result.items() if entry)
        return result, conflicts | {path for path in written if path in folders or files & {*parents(path)}}

    def _merged(self, old: Entry | None, present: Entry | None, new: Entry | None) -> Entry | None:
        if not (old and present and new) or SYMLINK in (old.mode, present.mode, new.mode):
            return None
        content, clean = merge_file(
            *(self.git.run("cat-file", "blob", each.blob).data for each in (old, present, new))
        )
        mode = present.mode if new.mode == old.mode else new.mode
        return Entry(mode, self.git.text("hash-object", "-w", "--stdin", feed=[content])) if clean else None

    def _as_git_stores(self, objects: Objects, parent: str, files: Entries) -> dict[str, Entry | None]:
        """Store a snapshot's files as `git add` would, with the user's line endings and filters."""
        present = {path: entry for path, entry in files.items() if entry}
        with self._aside(parent) as git:
            for (path, entry), content in zip(
                present.items(), objects.contents(present.values()), strict=True
            ):
                write_file(git.folder / path, entry.mode, content)
            git.run("update-index", "--add", "--replace", "-z", "--stdin", feed=[join_paths(present)])
            stored = _entries(git, "ls-files", "--stage", "-z")
        return {path: stored.get(path) if entry else None for path, entry in files.items()}

    def _tree(self, parent: str, files: Entries) -> str:
        no_blob = "0" * len(self.git.text("hash-object", "--stdin"))
        lines = (f"{' '.join(entry or ('0', no_blob))}\t{path}" for path, entry in files.items())
        with self._aside(parent) as git:
            git.run("update-index", "-z", "--index-info", feed=[join_paths(lines)])
            return git.text("write-tree")

    @contextmanager
    def _aside(self, commit: str) -> Iterator[Git]:
        """Bind git to an empty folder and to a new index, which holds the commit's files."""
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "files")).mkdir()
            options = [*self.git.options, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]
            git = Git(folder, options, {**self.git.environment, "GIT_INDEX_FILE": f"{scratch}/index"})
            git.run("read-tree", commit or "--empty")
            yield git


def _entries(git: Git, *listing: str) -> dict[str, Entry]:
    """Read the lines of `ls-tree` (mode, type, id) or of `ls-files` (mode, id, stage)."""
    lines = (line.partition("\t") for line in git.paths(*listing))
    column = 2 if listing[0] == "ls-tree" else 1
    return {path: Entry(facts[:6], facts.split()[column]) for facts, _, path in lines}
