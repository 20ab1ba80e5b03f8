"""Project-relative patterns, read the way `.gitignore` reads them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Tell whether the patterns cover `path`, which is relative and has forward slashes.

    A pattern that fits a folder covers all that is under it. The last pattern that fits decides, so a later
    `!pattern` takes paths out again.
    """
    return next((covers for regex, covers in _compiled(tuple(patterns)) if regex.search(path)), False)


@lru_cache(maxsize=256)
def _compiled(patterns: Iterable[str]) -> list[tuple[re.Pattern[str], bool]]:
    """Return the expression and the verdict of each pattern, last first."""
    compiled = []
    for pattern in patterns:
        with suppress(ValueError, re.error):  # Git also passes over a malformed pattern.
            regex, covers = GitIgnoreSpecPattern.pattern_to_regex(re.sub(r"^(!?)\./", r"\1/", pattern))
            if regex:
                compiled.append((re.compile(regex, re.DOTALL), bool(covers)))
    return compiled[::-1]
