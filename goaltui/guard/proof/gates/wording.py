"""Phrases that the gates share."""

from collections.abc import Sequence

from goaltui.guard.wording.views import at_most
from goaltui.text import one_line

_LISTED = 15
_ENDING_CHARS = 2000


def first_of(items: Sequence[str]) -> str:
    return "".join(map(one_line, items[:1])) + (f" (and {len(items) - 1} more)" if len(items) > 1 else "")


def bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {one_line(item, 300)}" for item in at_most(_LISTED, items))


def ending(output: str) -> str:
    return f"Its output ends:\n{output.strip()[-_ENDING_CHARS:]}" if output.strip() else "It printed nothing."
