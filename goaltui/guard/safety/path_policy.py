"""The path policy: which effect is allowed where."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from goaltui.guard.safety.actions import Denied, Effect, Touch
from goaltui.guard.safety.folders import Folders, Place, locate, within
from goaltui.guard.safety.protection import GLOB, protected_path
from goaltui.guard.safety.values import DOWNLOADED, SOME, UNKNOWN, is_unknown, last_name, show
from goaltui.guard.shell.words import Budget

_MAX_PATH = 4096
_INVALID = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")
_STREAM = re.compile(r"/dev/(?:null|zero|full|tty|std(?:in|out|err)|fd/\d+|(?:tcp|udp)/.*)|/proc/\w+/fd/\d+")
_EVERYTHING = re.compile(r"\?*+\*[*?]*+|!\(.*\)")
_OPENCODE_NAMES = frozenset({".opencode", "opencode.json", "opencode.jsonc"})
_REMOVALS = frozenset({Effect.DELETE, Effect.WIPE, Effect.MOVE})
_VERBS = {Effect.DELETE: "deletes", Effect.WIPE: "deletes", Effect.MOVE: "moves"}


@dataclass(frozen=True)
class Boundary:
    folders: Folders
    protect: Sequence[str]

    def check(self, touch: Touch, budget: Budget) -> None:
        """Raises `Denied`. The path is absolute, or starts with something unknown."""
        effect, path = touch.effect, touch.path.replace(DOWNLOADED, UNKNOWN)
        _afford(path, budget)
        if effect is Effect.WRITE and _STREAM.fullmatch(path):
            return
        if path.startswith(UNKNOWN):
            if effect is Effect.WIPE:
                raise Denied("it deletes recursively, and the target can't be worked out; spell out the path")
            if effect is Effect.DISCARD:
                raise Denied(touch.loss)
            return
        if effect is Effect.WIPE and is_unknown(path):
            path = path.replace(UNKNOWN, "*")
        place = locate(path, follow=effect not in _REMOVALS and effect is not Effect.LINK)
        self._check_place(touch, place, budget)
        if touch.sources and effect is Effect.WRITE and (path.endswith(("/", "/.")) or Path(*place).is_dir()):
            for name in map(last_name, touch.sources):
                self.check(Touch(effect, f"{path}/{name.replace('*', SOME)}"), budget)

    def leaves_project(self, destination: str, budget: Budget) -> bool:
        """Raises `Denied` for a stream, as moving a file to `/dev/null` replaces the device."""
        _afford(destination, budget)
        if _STREAM.fullmatch(destination):
            raise Denied(f"it replaces {show(destination)}, which is a device")
        return not is_unknown(destination) and not within(locate(destination), self.folders.project)

    def _check_place(self, touch: Touch, place: Place, budget: Budget) -> None:
        effect, folders = touch.effect, self.folders
        in_project = within(place, folders.project)
        names = place[len(folders.project) :] if in_project else ()
        does = f"it {_VERBS.get(effect, 'writes to')} {show(str(Path(*place)))}"
        if _OPENCODE_NAMES.intersection(names) or any(_reaches(place, own) for own in folders.own):
            raise Denied(f"{does}, which belongs to OpenCode or goaltui")
        if not folders.is_writable(place):
            where = "a device" if place[1:2] == ("dev",) else "outside the project"
            raise Denied(f"{does}, which is {where}")
        if effect in _REMOVALS:
            self._check_removal(effect, place, does)
        if effect is Effect.DISCARD and folders.holds_work(place):
            raise Denied(touch.loss)
        if not in_project or effect is Effect.COMMIT:
            return
        if effect is Effect.RESTORE and _is_everything(names):
            raise Denied("it discards all uncommitted changes; name the files, or use `git stash`")
        if names and _may_be(names[0], ".git"):
            raise Denied(f"{does}, which is git's own data; use git commands")
        if self.protect:
            recursive = effect in (Effect.WIPE, Effect.MOVE, Effect.RESTORE)
            if path := protected_path(folders.project, names, self.protect, budget, recursive=recursive):
                raise Denied(f"it changes {show(path)}, which the user has protected")

    def _check_removal(self, effect: Effect, place: Place, does: str) -> None:
        folders = self.folders
        if place == folders.project:
            raise Denied(f"{does}, which is the project itself")
        if effect is not Effect.DELETE:
            if _contains(place, folders.project):
                raise Denied(f"{does}, and the project with it")
            if any(_contains(place, folder) for folder in (*folders.own, folders.home)):
                raise Denied(f"{does}, which holds the user's, OpenCode's or goaltui's own files")
        if place in folders.temp:
            raise Denied(f"{does}, which is the temp folder itself")
        inside = place[len(folders.project) :]
        if effect is not Effect.MOVE and _reaches(place, folders.project) and _is_everything(inside):
            raise Denied(f"{does}, which may be everything in the project; name what should go")


def _afford(path: str, budget: Budget) -> None:
    if len(path) > _MAX_PATH:
        raise Denied(f"the path {show(path)} is too long to check")
    if _INVALID.search(path):
        raise Denied(f"{show(path)} is not a valid path")
    budget.spend(10 + 4 * path.count("/") + (5 * len(path) if GLOB.search(path) else 0))


def _is_everything(names: Place) -> bool:
    return all(map(_EVERYTHING.fullmatch, names))


def _may_be(pattern: str, name: str) -> bool:
    """As in the shell, a glob matches a leading dot only by naming it."""
    if pattern == name:
        return True
    hidden = name.startswith(".") and not pattern.startswith(".")
    return not hidden and GLOB.search(pattern) is not None and fnmatchcase(name, pattern)


def _reaches(place: Place, folder: Place) -> bool:
    return len(place) >= len(folder) and all(map(_may_be, place, folder))


def _contains(place: Place, folder: Place) -> bool:
    return len(place) <= len(folder) and all(map(_may_be, place, folder))
