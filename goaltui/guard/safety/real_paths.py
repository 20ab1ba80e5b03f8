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

RealPath = tuple[str, ...]
"""The names along a real path, in one case where the system ignores case."""

_IGNORES_CASE = sys.platform in ("darwin", "win32")
_TEMP_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
_OPENCODE_VARIABLES = {"XDG_CONFIG_HOME": "opencode", "OPENCODE_CONFIG_DIR": "", "OPENCODE_CONFIG": ""}


def fold_case(text: str) -> str:
    return text.lower() if _IGNORES_CASE else text


def locate(path: str | Path, *, follow: bool = True) -> RealPath:
    """Resolves symlinks. Without `follow`, a link at the very end stands for itself."""
    text = os.fspath(path)
    if sys.platform == "win32":  # Git Bash has its own names for drives and the temp folder.
        text = re.sub(r"^/tmp(?=/|$)", lambda _: tempfile.gettempdir(), text)
        text = re.sub(r"^/([A-Za-z])(?:/|$)", r"\1:/", text)
    elif re.match("[A-Za-z]:(/|$)", text):  # Elsewhere, a drive must not pass for a folder in this one.
        text = f"/{text}"
    folder, name = os.path.split(text)
    if follow or name in ("", ".", ".."):
        return Path(fold_case(os.path.realpath(text))).parts
    return Path(fold_case(os.path.realpath(folder)), fold_case(name)).parts


def within(place: RealPath, folder: RealPath) -> bool:
    return place[: len(folder)] == folder


def expand_home(path: str, home: Path) -> Path:
    parts = Path(path).parts
    return home.joinpath(*parts[1:]) if parts[:1] == ("~",) else Path(path)


@dataclass(frozen=True)
class KnownFolders:
    project: RealPath
    home: RealPath
    allowed: tuple[RealPath, ...]
    temp: tuple[RealPath, ...]
    own: tuple[RealPath, ...]
    """OpenCode's and goaltui's folders, which stay closed even inside a writable folder."""

    @classmethod
    def around(cls, project: Path, home: Path, allow_write: Sequence[str]) -> Self:
        own = [home / ".config" / "opencode", home / ".opencode"]
        own += [paths.config_file().parent, paths.state_folder()]
        for variable, suffix in _OPENCODE_VARIABLES.items():
            if value := os.environ.get(variable):
                own.append(Path(value, suffix))
        return cls(
            project=locate(project),
            home=locate(home),
            allowed=tuple(locate(project / expand_home(folder, home)) for folder in allow_write),
            temp=tuple(map(locate, (tempfile.gettempdir(), *_TEMP_FOLDERS))),
            own=tuple(map(locate, own)),
        )

    def holds_work(self, place: RealPath) -> bool:
        return within(place, self.project) or any(within(place, folder) for folder in self.allowed)

    def is_temp(self, place: RealPath) -> bool:
        """Whether a path is scratch space. A home folder is not, even inside a temp folder."""
        at_home = within(place, self.home)
        return any(within(place, temp) and (not at_home or within(temp, self.home)) for temp in self.temp)

    def is_writable(self, place: RealPath) -> bool:
        return self.holds_work(place) or self.is_temp(place)
