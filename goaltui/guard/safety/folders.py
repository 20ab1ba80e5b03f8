"""The folders that matter to a policy, by real path."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from goaltui import paths

Place = tuple[str, ...]
"""The names along a real path, in one case where the system ignores case."""

_IGNORES_CASE = sys.platform in ("darwin", "win32")
_TEMP_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")


def fold(text: str) -> str:
    return text.lower() if _IGNORES_CASE else text


def locate(path: str | Path, *, follow: bool = True) -> Place:
    """Resolves symlinks. Without `follow`, a link at the very end stands for itself."""
    text = os.fspath(path)
    if sys.platform == "win32":  # Git Bash has its own names for drives and the temp folder.
        text = re.sub(r"^/tmp(?=/|$)", lambda _: tempfile.gettempdir(), text)
        text = re.sub(r"^/([A-Za-z])(?:/|$)", r"\1:/", text)
    folder, name = os.path.split(text)
    if follow or name in ("", ".", ".."):
        return Path(fold(os.path.realpath(text))).parts
    return Path(fold(os.path.realpath(folder)), fold(name)).parts


def within(place: Place, folder: Place) -> bool:
    return place[: len(folder)] == folder


def expand_home(path: str, home: Path) -> Path:
    parts = Path(path).parts
    return home.joinpath(*parts[1:]) if parts[:1] == ("~",) else Path(path)


@dataclass(frozen=True)
class Folders:
    project: Place
    home: Place
    allowed: tuple[Place, ...]
    temp: tuple[Place, ...]
    own: tuple[Place, ...]
    """OpenCode's and goaltui's, which stay closed even inside a writable folder."""

    @classmethod
    def around(cls, project: Path, home: Path, allow_write: Sequence[str]) -> Self:
        own = [home / ".config" / "opencode", home / ".opencode"]
        own += [paths.config_file().parent, paths.state_folder()]
        for variable, suffix in (
            ("XDG_CONFIG_HOME", "opencode"),
            ("OPENCODE_CONFIG_DIR", ""),
            ("OPENCODE_CONFIG", ""),
        ):
            if value := os.environ.get(variable):
                own.append(Path(value, suffix))
        return cls(
            project=locate(project),
            home=locate(home),
            allowed=tuple(locate(project / expand_home(folder, home)) for folder in allow_write),
            temp=tuple(map(locate, (tempfile.gettempdir(), *_TEMP_FOLDERS))),
            own=tuple(map(locate, own)),
        )

    def holds_work(self, place: Place) -> bool:
        return within(place, self.project) or any(within(place, folder) for folder in self.allowed)

    def is_temp(self, place: Place) -> bool:
        """A home folder is not scratch space, even where it lies inside a temp folder."""
        at_home = within(place, self.home)
        return any(within(place, temp) and (not at_home or within(temp, self.home)) for temp in self.temp)

    def is_writable(self, place: Place) -> bool:
        return self.holds_work(place) or self.is_temp(place)
