"""The path policy: which access is allowed where."""

import os.path
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from goaltui.guard.safety.denials import ASK_USER, Denied, NeedsPermit
from goaltui.guard.safety.git_effects import UNCOMMITTED
from goaltui.guard.safety.placeholders import DOWNLOADED, SOME, UNKNOWN, is_unknown, last_name, show
from goaltui.guard.safety.protection import GLOB, protected_path
from goaltui.guard.safety.real_paths import KnownFolders, RealPath, locate, within
from goaltui.guard.safety.touches import Access, Touch
from goaltui.guard.shell.scanner import StepBudget

_MAX_PATH = 4096
_INVALID = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")
_STREAM = re.compile(r"/dev/(?:null|zero|full|tty|std(?:in|out|err)|fd/\d+|(?:tcp|udp)/.*)|/proc/\w+/fd/\d+")
_EVERYTHING = re.compile(r"\?*+\*[*?]*+|!\(.*\)|\^.*")
_OPENCODE_NAMES = frozenset({".opencode", "opencode.json", "opencode.jsonc"})
_REMOVALS = frozenset({Access.DELETE, Access.WIPE, Access.MOVE})
_VERBS = {Access.DELETE: "deletes", Access.WIPE: "deletes", Access.MOVE: "moves"}


@dataclass(frozen=True)
class PathPolicy:
    folders: KnownFolders
    protect: Sequence[str]
    irreplaceable: Sequence[RealPath] = ()
    """Files and folders in the project of which no copy is kept."""

    def check(self, touch: Touch, budget: StepBudget) -> None:
        """Raises `Denied` if the access is not allowed. The path is absolute, or starts unknown."""
        access, path = touch.access, touch.path.replace(DOWNLOADED, UNKNOWN)
        _require_checkable(path, budget)
        if access is Access.WRITE and _STREAM.fullmatch(path):
            return
        if path.startswith(UNKNOWN):
            if access is Access.WIPE:
                raise Denied(
                    "it deletes recursively, and the target can't be worked out", "Spell out the path."
                )
            if access is Access.DISCARD:
                raise _loss(touch)
            return
        if access is Access.WIPE and is_unknown(path):
            path = path.replace(UNKNOWN, "*")
        place = locate(path, follow=access not in _REMOVALS and access is not Access.LINK)
        self._check_place(touch, place, budget)
        if touch.sources and access is Access.WRITE and (path.endswith(("/", "/.")) or Path(*place).is_dir()):
            for name in map(last_name, touch.sources):
                self.check(Touch(access, f"{path}/{name.replace('*', SOME)}"), budget)

    def leaves_project(self, destination: str, budget: StepBudget) -> bool:
        """Whether a move takes files out of the project. A move onto a device is denied."""
        _require_checkable(destination, budget)
        if _STREAM.fullmatch(destination):
            raise Denied(
                f"it replaces {show(destination)}, which is a device", "To be rid of a file, delete it."
            )
        return not is_unknown(destination) and not within(locate(destination), self.folders.project)

    def _check_place(self, touch: Touch, place: RealPath, budget: StepBudget) -> None:
        access, folders = touch.access, self.folders
        in_project = within(place, folders.project)
        names = place[len(folders.project) :] if in_project else ()
        does = f"it {_VERBS.get(access, 'writes to')} {show(str(Path(*place)))}"
        if _OPENCODE_NAMES.intersection(names) or any(_reaches(place, own) for own in folders.own):
            raise Denied(
                f"{does}, which belongs to OpenCode or goaltui", f"Only the user may change it. {ASK_USER}"
            )
        if not folders.is_writable(place):
            if place[1:2] == ("dev",):
                raise Denied(f"{does}, which is a device", f"Use an ordinary file in its place. {ASK_USER}")
            raise Denied(
                f"{does}, which is outside the project",
                f"Work inside the project, or in the temp folder ({Path(*folders.temp[0])}). "
                f"{ASK_USER} The user can open a folder with --allow-write.",
            )
        if access in _REMOVALS:
            self._check_removal(touch, place, does)
        if access is Access.DISCARD and folders.holds_work(place):
            raise _loss(touch)
        if not in_project or access is Access.COMMIT:
            return
        if access is Access.RESTORE and _is_everything(names):
            raise _loss(touch)
        if names and _may_be(names[0], ".git"):
            raise Denied(f"{does}, which is git's own data", "Use git's commands instead.")
        if self.protect:
            recursive = access in (Access.WIPE, Access.MOVE, Access.RESTORE)
            if path := protected_path(folders.project, names, self.protect, budget, recursive=recursive):
                raise Denied(
                    f"it changes {show(path)}, which the user has protected",
                    f"Reach the goal without changing it. {ASK_USER}",
                )
        if lost := next((kept for kept in self.irreplaceable if _destroys(access, place, kept)), None):
            raise NeedsPermit(
                f"it destroys data in {show(str(Path(*lost)))}, of which there is no copy",
                "Leave it as it is, and write under another name.",
            )

    def _check_removal(self, touch: Touch, place: RealPath, does: str) -> None:
        access, folders, advice = touch.access, self.folders, "Name the files or folders that should go."
        if place == folders.project:
            raise Denied(f"{does}, which is the project itself", advice)
        if access is not Access.DELETE:
            if _contains(place, folders.project):
                raise Denied(f"{does}, and the project with it", advice)
            if any(_contains(place, folder) for folder in (*folders.own, folders.home)):
                raise Denied(f"{does}, which holds the user's, OpenCode's or goaltui's own files", advice)
        if place in folders.temp:
            raise Denied(f"{does}, which is the temp folder itself", advice)
        if place[:-1] in folders.temp and _is_everything(place[-1:]) and not is_unknown(touch.path):
            raise Denied(f"{does}, which takes in other programs' files", advice)
        inside = place[len(folders.project) :]
        if access is not Access.MOVE and _reaches(place, folders.project) and _is_everything(inside):
            raise Denied(f"{does}, which may be everything in the project", advice)


def _loss(touch: Touch) -> NeedsPermit:
    harm = touch.loss or UNCOMMITTED
    return NeedsPermit(harm.reason, harm.advice)


def _destroys(access: Access, place: RealPath, kept: RealPath) -> bool:
    """Whether an access deletes or overwrites what is now at or under `kept`."""
    if access in (Access.WIPE, Access.RESTORE) and _contains(place, kept):
        return True
    if access is Access.MOVE or not _reaches(place, kept):
        return False
    path = str(Path(*place))
    there = os.path.lexists(path) if access is Access.WIPE else os.path.isfile(path)  # noqa: PTH113
    return there or GLOB.search(path) is not None


def _require_checkable(path: str, budget: StepBudget) -> None:
    if len(path) > _MAX_PATH:
        raise Denied(f"the path {show(path)} is too long to check", "Use a shorter path.")
    if _INVALID.search(path):
        raise Denied(f"{show(path)} is not a valid path", "Check how it is spelt.")
    budget.spend(10 + 4 * path.count("/") + (5 * len(path) if GLOB.search(path) else 0))


def _is_everything(names: RealPath) -> bool:
    return all(map(_EVERYTHING.fullmatch, names))


def _may_be(pattern: str, name: str) -> bool:
    """Whether a name or glob may stand for `name`. A glob matches a leading dot only by naming it."""
    if pattern == name:
        return True
    hidden = name.startswith(".") and not pattern.startswith(".")
    return not hidden and GLOB.search(pattern) is not None and fnmatchcase(name, pattern)


def _reaches(place: RealPath, folder: RealPath) -> bool:
    return len(place) >= len(folder) and all(map(_may_be, place, folder))


def _contains(place: RealPath, folder: RealPath) -> bool:
    return len(place) <= len(folder) and all(map(_may_be, place, folder))
