"""Text that is only partly known. Unicode's noncharacters stand in for the rest, so values stay strings."""

import posixpath
import re

from goaltui.guard.shell.syntax import ITEM

UNKNOWN = "\ufdd0"
"""Any text at all: it may be empty, or an absolute path."""
SOME = "\ufdd1"
"""A name that isn't known, but is only a name: a date, a process id, a file that a search picked."""
DOWNLOADED = "\ufdd2"
"""Unknown text that came from the network."""

_ABSOLUTE = re.compile(rf"[/{UNKNOWN}{DOWNLOADED}]|[A-Za-z]:(?:[/\\]|$)")
_PLACEHOLDER = re.compile(f"(?:{UNKNOWN}processes:[0-9a-f]*|[{UNKNOWN}{SOME}{DOWNLOADED}])+")


def is_unknown(text: str) -> bool:
    return UNKNOWN in text or DOWNLOADED in text


def join(*paths: str) -> str:
    """Joins paths. One that is absolute, or starts with unknown text, replaces those before it."""
    start = max((index for index, path in enumerate(paths) if _ABSOLUTE.match(path)), default=0)
    return posixpath.join("", *paths[start:])


def items(text: str) -> list[str]:
    """Splits a list that is held in one string."""
    return [item for item in text.split(ITEM) if item]


def last_name(path: str) -> str:
    return posixpath.basename(path.rstrip("/"))


def folder_of(path: str) -> str:
    return path if path == UNKNOWN else posixpath.dirname(path.rstrip("/")) or "."


def show(text: str) -> str:
    """Makes text fit for a denial: short, printable and on one line."""
    text = _PLACEHOLDER.sub("…", text if len(text) <= 200 else text[:200] + SOME)
    return "".join(character if character.isprintable() else "?" for character in text)
