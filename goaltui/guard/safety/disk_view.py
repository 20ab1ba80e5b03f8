"""The disk as one command sees it: what is there, and what the command has changed so far."""

import os.path
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from goaltui.guard.safety.path_policy import PathPolicy
from goaltui.guard.safety.placeholders import SOME, is_unknown, join, last_name
from goaltui.guard.safety.protection import GLOB
from goaltui.guard.safety.real_paths import locate, within
from goaltui.guard.safety.touches import Access, Touch
from goaltui.guard.shell.scanner import StepBudget

# Unlike `Path`'s methods, these answer False for a name that the system refuses.
_is_folder, _is_link = os.path.isdir, os.path.islink


def _is_exact(path: str) -> bool:
    return not (is_unknown(path) or SOME in path or GLOB.search(path))


class DiskView:
    def __init__(self, paths: PathPolicy, budget: StepBudget) -> None:
        self.restores_files = False
        self.no_new_folders = True
        """No program has run yet that may have made a folder."""
        self._repository_changed = False
        self._paths = paths
        self._budget = budget
        self._new_links: dict[str, str] = {}

    def lacks_folder(self, path: str) -> bool:
        """Whether a `cd` there is sure to fail."""
        if not (self.no_new_folders and _is_exact(path)):
            return False
        return not _is_folder(path) and _is_folder(Path(*self._paths.folders.project))

    def is_checkpointed(self, folder: str) -> bool:
        """Whether git, run there, works on the project's own repository, still unchanged by the command."""
        if self._repository_changed or not _is_exact(folder):
            return False
        place, project = locate(folder), self._paths.folders.project
        between = (Path(*place[:end], ".git") for end in range(len(project) + 1, len(place) + 1))
        return within(place, project) and not any(map(os.path.lexists, between))

    def touch(self, touch: Touch, directory: str) -> None:
        """Checks one access, and remembers what it changes. Raises `Denied`."""
        if not touch.path:
            return
        access, path = touch.access, join(directory, touch.path)
        self._budget.spend(len(path) // 64)
        if access is Access.CHECKOUT:
            if _is_exact(touch.path) and not os.path.lexists(path):
                return
            access = Access.RESTORE
        if access is Access.MOVE and touch.destination:
            destination = join(directory, touch.destination)
            if not is_unknown(path) and self._paths.leaves_project(destination, self._budget):
                access = Access.WIPE  # For the project, it is as good as deleted.
        if self._new_links:
            path = self._through_new_links(path, follow=access is Access.WRITE)
        self._paths.check(replace(touch, access=access, path=path), self._budget)
        self.restores_files |= access is Access.RESTORE
        self._repository_changed |= access is Access.COMMIT
        if access is Access.LINK:
            self._add_links(path, touch.sources)

    def _add_links(self, path: str, targets: Sequence[str]) -> None:
        into = path.endswith(("/", "/.")) or (_is_folder(path) and not _is_link(path))
        for target in targets:
            self._budget.spend(5 + len(path) // 64)
            link = posixpath.normpath(join(path, last_name(target)) if into else path)
            self._new_links[link] = join(posixpath.dirname(link), target)

    def _through_new_links(self, path: str, *, follow: bool) -> str:
        self._budget.spend(len(self._new_links) // 4)
        plain = posixpath.normpath(path) + "/" * (follow or path.endswith("/"))
        for link, target in self._new_links.items():
            if plain.startswith(f"{link}/"):
                return (target + plain[len(link) :]).removesuffix("/")
        return path
