"""What a program does, as far as safety goes. The analysis checks or follows each action."""

from dataclasses import dataclass
from enum import Enum, auto


class Denied(Exception):  # noqa: N818
    """Ends an analysis. The message is a clause that says what the command would do."""


RUNS_DOWNLOAD = "it runs code straight from the network; save the code to a file and read it first"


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
class Touch:
    access: Access
    path: str
    sources: tuple[str, ...] = ()
    """What is copied, moved or linked to `path`."""
    destination: str = ""
    """For `MOVE`, where it goes."""
    loss: str = ""
    """For `DISCARD`, the clause that says what is lost."""


@dataclass(frozen=True, slots=True)
class RunProgram:
    argv: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RunShell:
    code: str
    arguments: tuple[str, ...] = ()
    """The script's arguments, starting with `$0`."""
    directory: str = "."


ProgramAction = Touch | RunProgram | RunShell
