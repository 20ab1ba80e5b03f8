"""Verdicts on file edits and shell commands. This guards against accidents; it is not a security boundary."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from goaltui.guard.safety.analysis import Analysis
from goaltui.guard.safety.outputs import PROJECT
from goaltui.guard.safety.path_policy import PathPolicy
from goaltui.guard.safety.placeholders import show
from goaltui.guard.safety.real_paths import KnownFolders, expand_home, fold_case
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.safety.touches import Access, Denied, Touch
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.syntax import Unparsable
from goaltui.guard.shell.words import StepBudget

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
class Verdict:
    """What the policy says of one edit or command."""

    reason: str = ""
    """A clause that says why it is denied. Empty if it is allowed."""
    advice: str = ""
    discards_files: bool = False
    """It is allowed, and has git discard changes to files, so a checkpoint must come first."""

    @property
    def refusal(self) -> str:
        """The denial as the model reads it. Empty if it is allowed."""
        return self.reason and f"Denied: {self.reason}. {self.advice}"


@dataclass(frozen=True)
class Policy:
    """The rules for one project. A check never raises: what can't be checked is denied."""

    _paths: PathPolicy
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
            PathPolicy(KnownFolders.around(project, home, allow_write), tuple(map(fold_case, protect))),
            {name: (path.as_posix(),) for name, path in variables.items()},
        )

    def check_write(self, path: str, directory: Path) -> Verdict:
        """Judges a file tool such as `edit`. A relative `path` starts from `directory`."""
        try:
            target = directory.absolute() / expand_home(path, Path(self._variables["HOME"][0]))
            self._paths.check(Touch(Access.WRITE, target.as_posix()), StepBudget())
        except Exception as error:
            return self._denial(error)
        return Verdict()

    def check_command(self, command: str, directory: Path) -> Verdict:
        analysis = Analysis(self._paths)
        try:
            analysis.subshell(parse(command), ShellState(directory.absolute().as_posix(), self._variables))
        except Exception as error:
            return self._denial(error)
        return Verdict(discards_files=analysis.disk.restores_files)

    def _denial(self, error: Exception) -> Verdict:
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
        advice = f"Work inside the project, or in the temp folder ({temp})."
        return Verdict(why, f"{advice} If the goal really needs this, call goal_block and say why.")
