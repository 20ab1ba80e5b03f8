"""Which files a folder has. The user's own git answers, so its ignore rules apply exactly."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.git import Git, GitError, Output, SnapshotError, split_paths
from goaltui.guard.workspace.project import is_repository
from goaltui.guard.workspace.rules import Reason

_BYTES_PER_NAME = 200


@dataclass(frozen=True)
class Listing:
    """Project-relative paths. A nested repository is a single one of them."""

    tracked: list[str]
    untracked: list[str]
    skipped_folders: dict[str, Reason]


@dataclass(frozen=True)
class Lister:
    root: Path
    stand_in: Path
    """A repository without an index, which lets git list a plain folder."""
    ignore: Sequence[str]

    def files(self, prefix: str, only: Sequence[str] = ()) -> Listing:
        """List the project (prefix "") or a repository in it (prefix "vendor/lib/"), or `only` some paths."""
        names = (":(literal)" + path.removeprefix(prefix) for path in only)
        output = self._ls_files(prefix, "-t", "--cached", *names)
        # Each name follows a tag and a space. Untracked ones come first, tagged "?".
        text = "\0" + os.fsdecode(output.data)
        boundary = text.index("\0", text.rfind("\0? ") + 1)
        others = text[: boundary + 1].replace("/\0", "\0")[:-1]
        untracked = others.split("\0? ")[1:]
        tracked = re.split("\0. ", text[boundary:-1])[1:]

        skipped = {
            path.removesuffix(marker) + "/": Reason.CACHE
            for marker in rules.CACHE_MARKERS
            if marker in others
            for path in untracked
            if path.endswith(marker)
        }
        if caches := tuple(skipped):
            untracked = [path for path in untracked if not path.startswith(caches)]
        if closed := tuple(re.findall("could not open directory '(.*)': Permission", output.warnings)):
            skipped |= dict.fromkeys(closed, Reason.UNREADABLE)
            tracked = [path for path in tracked if not path.startswith(closed)]
        if prefix:
            tracked, untracked = ([prefix + path for path in paths] for paths in (tracked, untracked))
        return Listing(tracked, untracked, {prefix + folder: why for folder, why in skipped.items()})

    def ignored(self, prefix: str) -> list[str]:
        """List what `files` passes over. A whole folder is one path, which ends in a slash."""
        paths = split_paths(self._ls_files(prefix, "--ignored", "--directory").data)
        # Git also names a folder that no rule matches, if rules match all that it holds.
        return [
            prefix + path
            for path, following in zip(paths, [*paths[1:], ""], strict=False)
            if not (path.endswith("/") and following.startswith(path))
        ]

    def is_submodule(self, prefix: str, path: str) -> bool:
        name = ":(literal)" + path.removeprefix(prefix)
        return Git.users(self.root / prefix).run("ls-files", "--stage", name).data.startswith(b"160000")

    def _ls_files(self, prefix: str, *options: str) -> Output:
        folder = self.root / prefix
        patterns = list(rules.CACHES)
        # This only saves time, as the scan applies `ignore` too. A "!" given here would overrule .gitignore.
        if not prefix and not any(pattern.startswith("!") for pattern in self.ignore):
            patterns += self.ignore
        excludes = [f"--exclude={pattern}" for pattern in patterns]
        arguments = ("ls-files", "-z", "--others", "--exclude-standard", *excludes, *options)
        limit = rules.MAX_PROJECT_FILES * _BYTES_PER_NAME
        git = Git.users(folder, None if is_repository(folder) else self.stand_in)
        try:
            output = git.run(*arguments, limit=limit)
        except GitError as error:
            if not error.is_about_no_repository:
                raise
            # A worktree whose repository is gone still has files.
            output = Git.users(folder, self.stand_in).run(*arguments, limit=limit)
        if len(output.data) == limit:
            raise too_big(self.root, f"{rules.MAX_PROJECT_FILES:,} files")
        return output


def too_big(root: Path, limit: str) -> SnapshotError:
    return SnapshotError(
        f"{root} holds more than {limit}, too much to checkpoint. "
        "Start the goal in a smaller folder, or leave the bulk out with .gitignore or --ignore."
    )
