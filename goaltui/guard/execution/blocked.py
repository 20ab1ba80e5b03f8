"""Finds in a command's output what the sandbox refused, which programs report as a mere lack of permission.

The output only suggests paths. One counts if the sandbox forbids writing there and the user could do it.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

# These two are for text in lower case, which is ten times quicker to search.
_DENIED = re.compile(r"permission denied(?! \(publickey)|not permitted|eacces|cross-device link")
_KILL = re.compile(r"kill.{0,500}(?:not permitted|eperm)")
_PATH = re.compile(
    r"""['"`‘]((?:~|\.\.)?[^'"`‘’\n]*/[^'"`‘’\n]*)['"`’]|(?<![\w/.:])((?:~|\.\.)?/[^\s'"`:,;()]+)"""
)
_SUDO = "no new privileges"
_LINES_BEFORE = 3  # Some programs name the file first, and the cause some lines later.
_MOST_CHARS, _MOST_LINES, _MOST_PATHS = 100_000, 50, 3


@dataclass(frozen=True)
class BlockedWrite:
    path: Path
    folder: Path  # Allowing this folder would permit the write.


def blocked_writes(output: str, directory: Path, places: Sequence[Path]) -> list[BlockedWrite]:
    lines = output[-_MOST_CHARS:].splitlines()
    denials = [number for number, line in enumerate(lines) if _DENIED.search(line.lower())][-_MOST_LINES:]
    writable = [Path(os.path.realpath(place)) for place in places] if denials else []
    found: dict[Path, BlockedWrite] = {}
    for number in denials:
        nearest_first = reversed(lines[max(0, number - _LINES_BEFORE) : number + 1])
        named = next(filter(None, (list(_paths(line, directory)) for line in nearest_first)), [])
        outside = [path for path in named[-2:] if not any(map(path.is_relative_to, writable))]
        if outside and _user_could_write(path := outside[-1]):
            # Unlike pathlib, these don't raise for a name that is too long.
            is_folder = os.path.isdir(path) or not os.path.lexists(path.parent)  # noqa: PTH112
            folder = path if is_folder else path.parent
            found.setdefault(folder, BlockedWrite(path, folder))
    return list(found.values())[:_MOST_PATHS]


def _paths(line: str, directory: Path) -> Iterator[Path]:
    # A line that starts with a path and a colon starts with the name of the program that complains.
    for quoted, bare in _PATH.findall(re.sub(r"^/\S+: (?=.*: )", "", line[:2000].replace("\0", ""))):
        yield Path(os.path.realpath(directory / os.path.expanduser(quoted or bare)))  # noqa: PTH111


def _user_could_write(path: Path) -> bool:
    return os.access(next(each for each in (path, *path.parents) if os.access(each, os.F_OK)), os.W_OK)


def explanation(output: str, writes: Sequence[BlockedWrite]) -> str:
    """Returns what the model should know about the refusals in a command's output, if there are any."""
    notes = [
        f"The goal's sandbox blocked a write to {write.path}, which is outside the project. Work in the "
        "project or the temp folder. If the goal needs this, call goal_block and ask the user to allow "
        f"writes to {write.folder}."
        for write in writes
    ]
    tail = output[-_MOST_CHARS:].lower()
    if _KILL.search(tail):
        notes.append("The goal's sandbox lets you signal only processes that this goal started.")
    if _SUDO in tail:
        notes.append(
            "sudo can't work in the goal's sandbox. If the goal needs it, call goal_block and say why."
        )
    return "".join(f"\n[goal] {note}" for note in notes)
