"""Draws one entry of a transcript. Folded, a tool call is one row, and an edit a short diff."""

import asyncio
import string
import time
from collections.abc import Iterable

from textual.content import Content

from goaltui.dashboard.widgets import patch, styles
from goaltui.dashboard.widgets.styles import ACCENT, BAD, BLANK, BOLD, FAINT, GOOD, INFO, MUTED, WARN, line
from goaltui.opencode.service.transcript import Entry, Voice
from goaltui.text import counted, first_line, one_line

FOLDED_ROWS = 12
CLOCK_FROM_WIDTH = 70
_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
_LOOKS = {
    Voice.USER: ("›", INFO, BOLD),
    Voice.NOTICE: ("◆", ACCENT, ACCENT),
    Voice.TEXT: ("●", "", ""),
    Voice.REASONING: ("∴", MUTED, f"italic {MUTED}"),
    Voice.ERROR: ("✗", BAD, BAD),
}


async def load_lexers(entries: Iterable[Entry]) -> None:
    """Loads the lexers for the entries' patches on a thread, so that drawing them reads no files."""
    if paths := {each.path for entry in entries for each in entry.patches}:
        await asyncio.to_thread(lambda: [patch.parse("", path) for path in paths])


def rows(entry: Entry, width: int, unfolded: bool) -> list[Content]:
    """Draws an entry in at least one row, so that the cursor can stand on it."""
    clock = time.strftime("%H:%M:%S ", time.localtime(entry.time)) if width >= CLOCK_FROM_WIDTH else ""
    room = width - len(clock) - 2
    if entry.voice is Voice.TOOL:
        mark, tone = ("✗", BAD) if entry.failure else ("✓", GOOD) if entry.finished else ("…", WARN)
        body = _call(entry, room, unfolded)
    else:
        mark, tone, style = _LOOKS[entry.voice]
        body = _prose(entry, room, style, unfolded)
    drawn = styles.hanging(line((clock, MUTED), (f"{mark} ", tone)), body or [BLANK])
    return [BLANK, *drawn] if entry.voice in (Voice.USER, Voice.NOTICE, Voice.TEXT) else drawn


def _prose(entry: Entry, width: int, style: str, unfolded: bool) -> list[Content]:
    # Half of a secret can't be recognised, so a word that is still streaming in is held back.
    text = entry.text if entry.finished else entry.text.rstrip(_WORD_CHARACTERS)
    if entry.voice in (Voice.NOTICE, Voice.REASONING) and not unfolded:
        return [line((first_line(text), style))]
    body = _paragraphs(text, width, style)
    if entry.detail not in ("", entry.text):
        body += _paragraphs(entry.detail, width, MUTED)
    return body if unfolded or entry.voice is Voice.TEXT else _shortened(body)


def _paragraphs(text: str, width: int, style: str) -> list[Content]:
    """Wraps line by line, so that text which streams in has only its last line wrapped again."""
    lines = styles.printable(text).strip("\n").split("\n")
    return [row for each in lines for row in styles.wrapped(each, width, style, 1000) or [BLANK]]


def _call(entry: Entry, width: int, unfolded: bool) -> list[Content]:
    changed = [(each.path, patch.parse(each.text, each.path)) for each in entry.patches]
    signs = [each.sign for _, lines in changed for each in lines]
    outcome = line((entry.failure, BAD), styles.line_counts(signs.count("+"), signs.count("-")))
    name = "$" if entry.tool == "shell" else one_line(entry.tool, 30)
    head = styles.spread(line((f"{name} ", INFO), one_line(entry.text)), outcome, width)
    body: list[Content] = []
    for path, lines in changed:
        body += [line((path, BOLD))] if len(changed) > 1 or path != entry.text else []
        body += patch.rows([each for each in lines if each.sign], width)
    if not unfolded:
        why = [line((first_line(entry.detail), MUTED))] if entry.failure == "failed" else []
        return [head, *why, *_shortened(body)]
    cut = line(name, " ", entry.text).cell_length > width - outcome.cell_length - 2 or "\n" in entry.text
    texts = [entry.text, entry.detail] if cut else [entry.detail]
    printed = [text for each in texts for text in styles.printable(each).rstrip().split("\n")]
    output = [line(("│ ", FAINT), (row, MUTED)) for text in printed for row in styles.folded(text, width - 2)]
    return [head, *(body or output)]


def _shortened(body: list[Content]) -> list[Content]:
    if (hidden := len(body) - FOLDED_ROWS) <= 1:
        return body
    return [*body[:FOLDED_ROWS], styles.hint(f"{counted(hidden, 'more row')}; `enter` unfolds them")]
