"""What a program does, as far as safety goes. Modules that know programs yield these; the walker acts."""

from dataclasses import dataclass
from enum import Enum, auto


class Denied(Exception):  # noqa: N818
    """Ends an analysis. The message is a clause that says what the command would do."""


RUNS_DOWNLOAD = "it runs code straight from the network; save the code to a file and read it first"


class Effect(Enum):
    WRITE = auto()
    LINK = auto()
    """Makes a link there, replacing any old one rather than following it."""
    DELETE = auto()
    WIPE = auto()
    """Deletes recursively."""
    MOVE = auto()
    """Moves it away."""
    RESTORE = auto()
    """Has git discard the changes to it."""
    CHECKOUT = auto()
    """`RESTORE` if there is such a path. Otherwise the word names a branch."""
    COMMIT = auto()
    """Has git change the repository there in a way that loses nothing."""
    DISCARD = auto()
    """Has git lose work in the repository there."""


@dataclass(frozen=True, slots=True)
class Touch:
    effect: Effect
    path: str
    sources: tuple[str, ...] = ()
    """What is copied, moved or linked to `path`."""
    destination: str = ""
    """For `MOVE`, where it goes."""
    loss: str = ""
    """For `DISCARD`, the clause that says what is lost."""


@dataclass(frozen=True, slots=True)
class Run:
    argv: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RunShell:
    code: str
    arguments: tuple[str, ...] = ()
    """From `$0` on."""
    directory: str = "."


Action = Touch | Run | RunShell
