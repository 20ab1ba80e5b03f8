"""One file's patch, with line numbers and syntax colours."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]
from pygments.token import Token  # type: ignore[import-untyped]
from textual.content import Content
from textual.highlight import HighlightTheme, highlight

from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import ACCENT, BAD, GOOD, INFO, MUTED, WARN, line
from goaltui.text import clip, plain

LINE_CHARACTERS = 1000
HIGHLIGHTED_CHARACTERS = 60_000
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_NOISE = ("diff --git ", "index ", "--- ", "+++ ")
_SIGNS = {"+": (GOOD, "on $success 14%"), "-": (BAD, "on $error 14%"), " ": (MUTED, "")}


class _Colours(HighlightTheme):
    """Uses few colours, so that changes stand out. It marks no errors, as a hunk is not a whole file."""

    STYLES = {
        Token.Comment: f"italic {MUTED}",
        Token.Keyword: ACCENT,
        Token.Operator.Word: ACCENT,
        Token.String: "$text-secondary",
        Token.Number: WARN,
        **dict.fromkeys([Token.Name.Function, Token.Name.Class, Token.Name.Tag, Token.Generic.Heading], INFO),
    }


@dataclass(frozen=True)
class PatchLine:
    sign: str  # Empty for a line about the patch.
    number: int  # In the new file; for a removed line, in the old one.
    text: Content


def parse(patch: str, path: str) -> list[PatchLine]:
    entries: list[tuple[str, int, str]] = []
    old = new = -1
    for raw in patch.removesuffix("\n").split("\n"):
        text = plain(clip(raw, LINE_CHARACTERS))
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1]), int(hunk[2])
            entries.append(("", 0, text))
        elif old >= 0 and (sign := text[:1]) in _SIGNS:
            entries.append((sign, old if sign == "-" else new, styles.printable(text[1:])))
            old, new = old + (sign != "+"), new + (sign != "-")
        elif not text.startswith(_NOISE):
            entries.append(("", 0, text))
    code = _coloured([text if sign else "" for sign, _, text in entries], path)
    return [
        PatchLine(sign, number, coloured if sign else line((text, ACCENT)))
        for (sign, number, text), coloured in zip(entries, code, strict=True)
    ]


@lru_cache(maxsize=256)
def _language(file_name: str) -> str:
    """Names the language of a file, if it is known. The look-up reads every installed package's metadata."""
    lexer = find_lexer_class_for_filename(file_name)
    return str(lexer.aliases[0]) if lexer and lexer.aliases else ""


def _coloured(texts: list[str], path: str) -> list[Content]:
    file = PurePosixPath(path)
    language = _language(f"any{file.suffix}" if file.suffix else file.name)
    if language and sum(map(len, texts)) <= HIGHLIGHTED_CHARACTERS:
        rows = highlight("\n".join(texts), language=language, theme=_Colours).split(allow_blank=True)
        rows += [styles.BLANK] * (len(texts) - len(rows))
        # A lexer may drop or add characters, and the diff must show the file as it is.
        if [row.plain for row in rows] == texts:
            return rows
    return [Content(text) for text in texts]


def rows(lines: list[PatchLine], width: int) -> list[Content]:
    digits = len(str(max((each.number for each in lines), default=0)))
    room = max(4, width - digits - 3)
    drawn = []
    for each in lines:
        if not each.sign:
            drawn.append(each.text)
            continue
        tone, tint = _SIGNS[each.sign]
        for index, part in enumerate(each.text.fold(room) if each.text.cell_length > room else [each.text]):
            number = "" if index else each.number
            gutter = (f"{number:>{digits}} {each.sign} ", tone)
            drawn.append(Content.assemble(gutter, part, " " * (room - part.cell_length)).stylize_before(tint))
    return drawn
