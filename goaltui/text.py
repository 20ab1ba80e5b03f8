"""Makes foreign text safe to show, and numbers short to read."""

import re
import time
from collections.abc import Iterable
from itertools import pairwise

from goaltui.masking import mask

_AFTER_ESCAPE = r"\[[0-?]*[ -/]*[@-~]|[\]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~]"
# Controls but tab and newline, overrides of the writing direction, and halves of surrogate pairs.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNPRINTABLE = re.compile(rf"{_CONTROL}(?:(?<=\x1b)(?:{_AFTER_ESCAPE}))?")  # One class is quick to find.
_TIME_UNITS = ((86400, "d"), (3600, "h"), (60, "m"), (1, "s"))


def without_escapes(text: str) -> str:
    """Drop whatever a terminal would obey instead of showing. It is for text that must still work."""
    return _UNPRINTABLE.sub("", text)


def plain(text: str) -> str:
    """Make text safe to show, send or keep. Escapes go first, since one could hide a key from the mask."""
    return mask(without_escapes(text))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 200) -> str:
    # The first cut keeps a megabyte of output from being scanned for a few words.
    return clip(" ".join(plain(text[: limit * 8 + 1000]).split()), limit)


def first_line(text: str, limit: int = 200) -> str:
    return one_line(text.strip().partition("\n")[0], limit)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some_of(names: Iterable[str], most: int = 5) -> str:
    """Join the first few names, and count the rest."""
    every = list(names)
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(map(one_line, every[:most])) + rest


def compact(number: float) -> str:
    """Write a number with a suffix, as in 1.5M."""
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if round(number / size * 1000, 1) >= 1000:  # The next smaller unit would show 1000.
            return f"{round(number / size, 1):g}{suffix}"
    return f"{number:g}"


def duration(seconds: float) -> str:
    """Write a length of time in its two largest units, as in 3m12s or 8h."""
    left = max(0, round(seconds))
    for (large, large_name), (small, small_name) in pairwise(_TIME_UNITS):
        if left >= large:
            rest = left % large // small
            return f"{left // large}{large_name}" + (f"{rest}{small_name}" if rest else "")
    return f"{left}s"


def clock_time(moment: float, now: float) -> str:
    """Write the local time of day, with the date unless that is obvious."""
    pattern = "%H:%M" if abs(moment - now) < 20 * 3600 else "%b %d %H:%M"
    return time.strftime(pattern, time.localtime(moment))
