"""Reads from a provider's error when it will serve again. Each provider says that in its own way."""

import re
from contextlib import suppress
from datetime import datetime

from goaltui.guard.commands import quantities

_RESET = r"(?:resets?|try again|retry|regain access)"
_SECONDS_FIELD = re.compile(r'"resets?_?in_?seconds"\s*:\s*(\d{1,9})\b', re.IGNORECASE)
_EPOCH_FIELD = re.compile(r'"resets?_?at"\s*:\s*(\d{10})\b', re.IGNORECASE)
_DATE = re.compile(
    rf"{_RESET}\D{{1,20}}(\d{{4}}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d(?::[\d.]*\d)?) ?(Z|UTC|[+-]\d\d:?\d\d)?",
    re.IGNORECASE,
)
_LENGTH = re.compile(rf"{_RESET} (?:in|after) ~?((?:\d[\d.]* ?[a-z]+(?:, | and | )?){{1,4}})", re.IGNORECASE)


def seconds_until_reset(text: str, now: float) -> float | None:
    """Read the wait from an error's message and body. None means that they name no time in the future."""
    seconds = 0.0
    with suppress(ValueError):  # What looked like a time is none.
        if found := _SECONDS_FIELD.search(text):
            seconds = int(found[1])
        elif found := _EPOCH_FIELD.search(text):
            seconds = int(found[1]) - now
        elif found := _DATE.search(text):
            offset = found[3] if found[3] and found[3][0] in "+-" else "Z"
            seconds = datetime.fromisoformat(f"{found[1]}T{found[2]}{offset}").timestamp() - now
        elif found := _LENGTH.search(text):
            seconds = quantities.seconds(re.sub(r",| and\b", "", found[1]))
    return seconds if seconds > 0 else None
