"""What the commands before and after a run, in the same command line, do to the files that it sees."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.proof.runs import Run

_PATH = re.compile(r"[\w./@+-]++")
_FORMATS = re.compile(r"\b(?:\w*fmt|format|black|isort|prettier|goimports|spotlessApply)\b|--fix\b")
_SWAPS_FILES = re.compile(
    r"git (?:stash|checkout|switch|restore|apply)|(?:mv|cp|patch|sed -i\S*|perl -p?i\S*) "
)


def among(run: Run, before: Sequence[str], after: Sequence[str]) -> Run | None:
    """None for a run on files that are swapped in and out again, as in `git stash; pytest; git stash pop`."""
    if _swapped(before) & _swapped(after):
        return None
    return replace(
        run,
        followed=bool(after),
        prepared=_words(before) - _words(after),
        formatted=any(map(_FORMATS.search, before)),
    )


def _words(commands: Sequence[str]) -> frozenset[str]:
    return frozenset(word for command in commands for word in _PATH.findall(command)[1:])


def _swapped(commands: Sequence[str]) -> set[str]:
    words = _words(list(filter(_SWAPS_FILES.match, commands)))
    return {posixpath.basename(word) for word in words if not word.startswith("-")} - {""}
