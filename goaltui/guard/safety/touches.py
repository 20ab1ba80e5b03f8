"""What a program does, as far as safety goes. The analysis checks or follows each action."""

from dataclasses import dataclass
from enum import Enum, auto

from goaltui.guard.shell.dialect import Dialect


class Access(Enum):
    WRITE = auto()
    LINK = auto()
    """Makes a link there, replacing any old one rather than following it."""
    DELETE = auto()
    WIPE = auto()
    """Deletes recursively."""
    MOVE = auto()
    """Moves the path elsewhere."""
    RESTORE = auto()
    """Has git discard the changes to the path."""
    CHECKOUT = auto()
    """`RESTORE` if there is such a path. Otherwise the word names a branch."""
    COMMIT = auto()
    """Has git change the repository there in a way that loses nothing."""
    DISCARD = auto()
    """Has git lose work in the repository there."""


@dataclass(frozen=True, slots=True)
class Harm:
    """Something that can't be undone, and that only `--allow` permits."""

    reason: str
    advice: str


@dataclass(frozen=True, slots=True)
class Wholesale:
    """What git drops when it discards work without being given the files' names."""

    tracked: bool = False
    """Changes to tracked files."""
    untracked: bool = False
    ignored: bool = False
    commit: str = ""
    """Where `reset --hard` moves the branch, which drops the commits after it."""


@dataclass(frozen=True, slots=True)
class Touch:
    access: Access
    path: str
    sources: tuple[str, ...] = ()
    """What is copied, moved or linked to `path`."""
    destination: str = ""
    """For `MOVE`, where it goes."""
    loss: Harm | None = None
    """For `DISCARD`, what is lost."""
    wholesale: Wholesale | None = None
    """For `DISCARD`, what is dropped, if a checkpoint could hold it."""


@dataclass(frozen=True, slots=True)
class Kill:
    targets: tuple[str, ...]
    """Process ids as `kill` takes them, or selections from `kills.selection`."""


@dataclass(frozen=True, slots=True)
class RunProgram:
    argv: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RunShell:
    code: str
    arguments: tuple[str, ...] = ()
    """The script's arguments, starting with `$0`."""
    directory: str = "."
    dialect: Dialect = Dialect.SH


ProgramAction = Touch | Harm | Kill | RunProgram | RunShell
