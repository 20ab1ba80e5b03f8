"""Project-relative patterns, read the way `.gitignore` reads them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether the patterns cover `path`, which is relative and has forward slashes.

    A pattern without an inner slash matches at any depth, `**` spans folders, a folder covers all that is
    under it, and a later `!pattern` takes paths out again.
    """
    names = _names(path)
    for pattern in reversed(patterns):
        if (glob := pattern.removeprefix("!")) and _covers(_steps(glob), names):
            return not pattern.startswith("!")
    return False


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]


def _steps(pattern: str) -> list[str]:
    anchored = "/" in pattern.rstrip("/")
    return _names(pattern) if anchored else ["**", *_names(pattern)]


def _covers(steps: list[str], names: list[str]) -> bool:
    used = {0}  # How many names the steps so far can account for.
    for step in steps:
        if step == "**":
            used = set(range(min(used), len(names) + 1))
        else:
            used = {count + 1 for count in used if count < len(names) and fnmatchcase(names[count], step)}
        if not used:
            return False
    return True
