"""Checks the free text that actions carry."""

from goaltui.errors import GoaltuiError
from goaltui.text import without_escapes

LONG_TEXT = 50_000  # Objectives, evidence and messages.
SHORT_TEXT = 4_000  # Titles, reasons, hints, commands and globs.


class InputError(GoaltuiError):
    pass


def required(text: str, name: str, limit: int = SHORT_TEXT) -> str:
    if cleaned := optional(text, name, limit):
        return cleaned
    raise InputError(f"The {name} is missing. Say it in a few words.")


def optional(text: str, name: str, limit: int = SHORT_TEXT) -> str:
    if len(text) > limit:
        raise InputError(
            f"The {name} has {len(text):,} characters, and the limit is {limit:,}. "
            "Put the details in a file, and name the file."
        )
    return without_escapes(text).strip()
