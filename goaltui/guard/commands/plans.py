"""Reads the file that `--file` names: its text is the objective, and its unticked checkboxes are tasks."""

import re
from pathlib import Path
from typing import NamedTuple

from goaltui.guard.commands.tokenizer import UsageError
from goaltui.guard.engine.inputs import LONG_TEXT

_FENCE = re.compile(r"^[ \t]*(```+|~~~+).*?^[ \t]*\1", re.MULTILINE | re.DOTALL)
_UNTICKED = re.compile(r"^[ \t>]*(?:[-*+]|\d+[.)])[ \t]+\[ ?\][ \t]+(\S.*)", re.MULTILINE)


class Plan(NamedTuple):
    text: str
    tasks: tuple[str, ...] = ()


def read_plan(file: Path) -> Plan:
    try:
        if not file.is_file():  # Reading a pipe or a device might never end.
            raise UsageError(f"--file needs a file, and {file} is none.")
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(LONG_TEXT + 1)
    except OSError as error:
        raise UsageError(f"{file} can't be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not saved as UTF-8. Save it so, and try again.") from None
    if len(text) > LONG_TEXT:
        raise UsageError(f"{file} has over {LONG_TEXT:,} characters. Name it in a short objective instead.")
    if not text.strip():
        raise UsageError(f"{file} is empty.")
    return Plan(text.strip(), tuple(title.strip() for title in _UNTICKED.findall(_FENCE.sub("", text))))
