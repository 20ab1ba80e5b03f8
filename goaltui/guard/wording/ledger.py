"""Prepares a tool call for the ledger: masked, cut to size, and reduced to a digest."""

import hashlib
import re

from goaltui.text import plain

_CUT = "\n[… cut …]\n"
# This much is masked beyond what is kept, so that a secret which straddles the cut is seen whole.
_MARGIN = 4000
_EXACT_LINES = 200

_TIME = re.compile(
    r"""\d(?<![\w.]\d)(?:
        \d{3}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d++)?)?Z?)?
      | \d?:\d\d(?::\d\d(?:[.,]\d++)?|\.\d++)
      | (?<=1)[6-9]\d{8}(?:\d{3}|\.\d++)?\b
      | (?>(?:\d*+(?:\.\d++)?\ ?(?:[nuµm]?s|m|h|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?)
          (?![a-z])(?:\ (?=\d))?)+)
    )""",
    re.VERBOSE,
)
_NAMED_TIME = re.compile(
    r"(duration_ms:? |real\s|user\s|sys\s)[\d.]++|[\d.]++(?<=\d)( (?:runs|assertions)/s)"
)
# Temp paths, memory addresses and random ids. Each is tried only on text that holds its cue.
_ACCIDENTS = [
    (cue, re.compile(pattern))
    for cue, pattern in (
        ("/tmp", r"/tmp\b[^\s'\"]*+"),
        ("/var/folders/", r"/var/folders/[^\s'\"]*+"),
        ("\\Temp\\", r"\\Temp\\[^\s'\"]*+"),
        ("0x", r"0x[\da-fA-F]{6,}+"),
        ("", r"[\da-f]{8}(?:(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]*+(?<!\d{8}))"),
    )
]
_NAMED_TIME_CUES = ("duration_ms", "real", "runs/s")


def bounded(output: str) -> str:
    return _ends(output, head=1200, tail=2800)


def bounded_input(text: str) -> str:
    return _ends(text, head=24_000, tail=8000)


def digest(tool: str, input: str, output: str) -> str:  # noqa: A002
    """Hash a call with its result, leaving out times, addresses, random ids and temp paths."""
    lines = output.split("\n")
    middle = "\n".join(lines[_EXACT_LINES:-_EXACT_LINES])
    del lines[_EXACT_LINES:-_EXACT_LINES]
    ends = "\n".join(lines)
    if any(cue in ends for cue in _NAMED_TIME_CUES):
        ends = _NAMED_TIME.sub(r"\1\2", ends)
    for cue, accident in _ACCIDENTS:
        ends = accident.sub("", ends) if cue in ends else ends
    hashed = hashlib.sha256("\0".join([tool, input, _TIME.sub("", ends)]).encode(errors="replace"))
    # Telling times from counts is too slow for all of a long output, and its totals are at the ends.
    hashed.update(middle.encode(errors="replace").translate(None, b"0123456789."))
    return hashed.hexdigest()[:10]


def _ends(text: str, *, head: int, tail: int) -> str:
    if len(text) <= head + tail + 2 * _MARGIN:
        whole = plain(text)
        return whole if len(whole) <= head + tail else whole[:head] + _CUT + whole[-tail:]
    start, end = plain(text[: head + _MARGIN]), plain(text[-tail - _MARGIN :])
    return start[: -_MARGIN // 2][:head] + _CUT + end[_MARGIN // 2 :][-tail:]
