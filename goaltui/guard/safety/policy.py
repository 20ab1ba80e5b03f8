"""Verdicts on file edits and shell commands. This guards against accidents; it is not a security boundary."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from goaltui.guard.safety.analysis import Analysis
from goaltui.guard.safety.denials import Denied
from goaltui.guard.safety.kills import Outsiders, selection
from goaltui.guard.safety.outputs import PROJECT
from goaltui.guard.safety.path_policy import PathPolicy
from goaltui.guard.safety.placeholders import join, show
from goaltui.guard.safety.powershell.shells import in_dialect
from goaltui.guard.safety.real_paths import KnownFolders, expand_home, fold_case
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.safety.tool_writes import tool_touches
from goaltui.guard.safety.touches import Access, Touch, Wholesale
from goaltui.guard.shell.dialect import dialect_of
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.shell.syntax import Unparsable

# The variables whose usual values are known.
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
    wholesale: Wholesale | None = None
    """It is denied only for discarding this, so it may run if a checkpoint holds all of it."""

    @property
    def refusal(self) -> str:
        """The denial as the model reads it. Empty if it is allowed."""
        return self.reason and f"Denied: {self.reason}. {self.advice}"


@dataclass(frozen=True)
class Policy:
    """The rules for one project. A check never raises: what can't be checked is denied."""

    _paths: PathPolicy
    _variables: dict[str, tuple[str, ...]]
    _allow: tuple[str, ...]

    @classmethod
    def for_project(
        cls,
        project: Path,
        *,
        allow_write: Sequence[str] = (),
        protect: Sequence[str] = (),
        allow: Sequence[str] = (),
        irreplaceable: Sequence[str] = (),
        home: Path | None = None,
    ) -> Self:
        """Makes the policy for a project, which need not exist.

        `allow_write` folders may start with `~`, or be relative to the project. `irreplaceable` lists the
        project's files and folders of which no checkpoint has a copy.
        """
        project, home = project.absolute(), home or Path.home()
        paths = {name: home / folder for name, folder in _HOME_FOLDERS.items()} | {PROJECT: project}
        paths["TMPDIR"] = Path(tempfile.gettempdir())
        variables = {name: path.as_posix() for name, path in paths.items()}
        variables |= {"USER": home.name, "PPID": selection(parent="")}
        folders = KnownFolders.around(project, home, allow_write)
        uncopied = [(*folders.project, *fold_case(path).strip("/").split("/")) for path in irreplaceable]
        return cls(
            PathPolicy(folders, tuple(map(fold_case, protect)), uncopied),
            {name: (value,) for name, value in variables.items()},
            tuple(allow),
        )

    def check_write(self, path: str, directory: Path) -> Verdict:
        """Judges a file tool such as `edit`. A relative `path` starts from `directory`."""
        return self._check_touches([Touch(Access.WRITE, expand_home(path, self._home).as_posix())], directory)

    def check_tool(self, tool: str, arguments: Mapping[str, object], directory: Path) -> Verdict:
        """Judges a tool from an MCP server or a plugin, by its name and the names of its arguments."""
        return self._check_touches(tool_touches(tool, arguments, self._home), directory)

    def check_command(
        self, command: str, directory: Path, shell: str = "sh", outsiders: Outsiders | None = None
    ) -> Verdict:
        """Judges a command for the `shell` program. In a shell that can't be read, anything is allowed.

        Pass `outsiders` where the kernel doesn't keep the goal's signals from other processes.
        """
        if not (dialect := dialect_of(shell)):
            return Verdict()
        analysis = Analysis(self._paths, self._allow, outsiders)
        state = in_dialect(ShellState(directory.absolute().as_posix(), self._variables), dialect)
        try:
            analysis.subshell(parse(command, dialect=dialect), state)
        except Exception as error:
            return _denial(error)
        if analysis.wholesale:
            drops, denial = analysis.wholesale
            return replace(_denial(denial), wholesale=drops)
        return Verdict(discards_files=analysis.disk.restores_files)

    @property
    def _home(self) -> Path:
        return Path(self._variables["HOME"][0])

    def _check_touches(self, touches: Iterable[Touch], directory: Path) -> Verdict:
        try:
            for touch in touches:
                path = join(directory.absolute().as_posix(), touch.path)
                self._paths.check(replace(touch, path=path), StepBudget())
        except Exception as error:
            return _denial(error)
        return Verdict()


def _denial(error: Exception) -> Verdict:
    match error:
        case Denied():
            return Verdict(error.reason, error.advice)
        case Unparsable() | RecursionError():
            cause = str(error) if isinstance(error, Unparsable) else "it is nested too deeply"
            return Verdict(
                f"the command can't be checked, as {show(cause)}",
                "Reword it as shorter, plainer commands, and create long files with the file tools.",
            )
    return Verdict(f"checking it failed ({type(error).__name__}: {show(str(error))})", "Word it another way.")
