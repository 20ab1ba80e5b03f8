"""Verdicts on file edits and shell commands. This guards against accidents; it is not a security boundary."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from goaltui.guard.safety.actions import Denied, Effect, Touch
from goaltui.guard.safety.analysis import Analysis
from goaltui.guard.safety.folders import Folders, expand_home, fold
from goaltui.guard.safety.outputs import PROJECT
from goaltui.guard.safety.path_policy import Boundary
from goaltui.guard.safety.state import State
from goaltui.guard.safety.values import show
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.syntax import Unparsable
from goaltui.guard.shell.words import Budget

# Only the parse is kept. A verdict also depends on the disk, which changes.
cached_parse = lru_cache(maxsize=8)(parse)

_HOME_FOLDERS = {
    "HOME": "",
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
}


@dataclass(frozen=True)
class Policy:
    """A check gives None to allow, or a denial's reason, worded for the model. It never raises."""

    _boundary: Boundary
    _variables: dict[str, tuple[str, ...]]

    @classmethod
    def for_project(
        cls,
        project: Path,
        *,
        allow_write: Sequence[str] = (),
        protect: Sequence[str] = (),
        home: Path | None = None,
    ) -> Self:
        """`allow_write` folders may start with `~`, or be relative to the project, which need not exist."""
        project, home = project.absolute(), home or Path.home()
        variables = {name: home / folder for name, folder in _HOME_FOLDERS.items()}
        variables |= {PROJECT: project, "TMPDIR": Path(tempfile.gettempdir()), "USER": Path(home.name)}
        return cls(
            Boundary(Folders.around(project, home, allow_write), tuple(map(fold, protect))),
            {name: (path.as_posix(),) for name, path in variables.items()},
        )

    def check_write(self, path: str, directory: Path) -> str | None:
        """For `edit`, `write` and `patch`. A relative `path` starts from `directory`."""
        try:
            target = directory.absolute() / expand_home(path, Path(self._variables["HOME"][0]))
            self._boundary.check(Touch(Effect.WRITE, target.as_posix()), Budget())
        except Exception as error:
            return self._reason(error)
        return None

    def check_command(self, command: str, directory: Path) -> str | None:
        try:
            self._analyse(command, directory)
        except Exception as error:
            return self._reason(error)
        return None

    def discards_files(self, command: str, directory: Path) -> bool:
        """Whether the command is allowed, and has git discard the changes to named files."""
        try:
            return self._analyse(command, directory).disk.restores_files
        except Exception:
            return False

    def _analyse(self, command: str, directory: Path) -> Analysis:
        analysis = Analysis(self._boundary)
        analysis.subshell(cached_parse(command), State(directory.absolute().as_posix(), self._variables))
        return analysis

    def _reason(self, error: Exception) -> str:
        """What can't be checked is denied too."""
        match error:
            case Denied():
                why = str(error)
            case Unparsable() | RecursionError():
                cause = str(error) if isinstance(error, Unparsable) else "it is nested too deeply"
                why = (
                    f"the command can't be checked, as {show(cause)}. Reword it as shorter, plainer "
                    "commands, and create long files with the file tools"
                )
            case _:
                why = f"checking it failed ({type(error).__name__}: {show(str(error))})"
        (temp,) = self._variables["TMPDIR"]
        return (
            f"Denied: {why}. Work inside the project, or in the temp folder ({temp}). "
            "If the goal really needs this, call goal_block and say why."
        )
