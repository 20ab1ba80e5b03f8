"""The patterns of `--allow`, which name commands that would otherwise be denied."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from goaltui.guard.safety.placeholders import show
from goaltui.guard.shell.wrappers import peel, program_name


def permits(pattern: str, argv: Sequence[str]) -> bool:
    """Whether the command starts with the pattern's words, and has the pattern's options anywhere."""
    wanted_words, wanted_options = _split(peel(pattern.split()).argv)
    words, options = _split(argv)
    start = " ".join(wanted_words).removesuffix(" *")
    return fnmatchcase(" ".join(words) + " ", f"{start} *") and all(
        any(fnmatchcase(option, wanted) or option.startswith(f"{wanted}=") for option in options)
        for wanted in wanted_options
    )


def pattern_for(argv: Sequence[str]) -> str:
    """Suggests a pattern that permits this command, and little else."""
    return show(" ".join(_unquoted(argv))).replace("…", "*").replace("[", "?")


def _split(argv: Sequence[str]) -> tuple[list[str], list[str]]:
    program, *rest = _unquoted(argv) or [""]
    words = [program_name(program).lower(), *(word for word in rest if not word.startswith("-"))]
    return words, [word for word in rest if word.startswith("-")]


def _unquoted(argv: Sequence[str]) -> list[str]:
    """Splits at every space and drops quotes, so that it doesn't matter how either side was quoted."""
    return re.sub("['\"]", "", " ".join(argv)).split()
