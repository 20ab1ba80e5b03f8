"""Colours and text layout. Foreign text enters the screen through here, and is never read as markup."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from rich.cells import chop_cells
from textual.content import Content

from goaltui.text import clip, plain

GOOD = "$text-success"
BAD = "$text-error"
WARN = "$text-warning"
INFO = "$text-primary"
ACCENT = "$text-accent"
MUTED = "$foreground 65%"
FAINT = "$foreground 25%"
BOLD = "bold"
KEY = f"bold {INFO}"

BLANK = Content()
LABEL_WIDTH = 11
_LINE_CHARACTERS = 2000
# Terminals disagree on the width of joined emoji and of line separators, which would bend the borders.
_UNEVEN = str.maketrans("\u2028\u2029", "  ", "\u200d\ufe0f")

Part = str | tuple[str, str] | Content


def printable(text: str) -> str:
    return plain(text).translate(_UNEVEN).expandtabs(4)


def _safe(text: str) -> str:
    return printable(text[:_LINE_CHARACTERS]).replace("\n", " ")


def line(*parts: Part) -> Content:
    """Makes one row from text, pairs of text and style, and other rows."""
    return Content.assemble(*map(_safe_part, parts))


def _safe_part(part: Part) -> Part:
    if isinstance(part, tuple):
        return _safe(part[0]), part[1]
    return _safe(part) if isinstance(part, str) else part


def hint(text: str, tone: str = MUTED) -> Content:
    """Styles a sentence of our own, whose keys stand in backticks."""
    return line(*((part, KEY if number % 2 else tone) for number, part in enumerate(text.split("`"))))


def fit(content: Content, width: int) -> Content:
    """Cuts or pads a row to exactly this width."""
    return content.truncate(width, ellipsis=True, pad=True) if width > 0 else BLANK


def spread(left: Content, right: Content, width: int) -> Content:
    """Puts one text at each end of a row, and cuts the left one if they don't fit."""
    return line(fit(left, width - right.cell_length - 2), "  ", right) if right else fit(left, width)


def with_cursor(row: Content, width: int, focused: bool = True) -> Content:
    marked = fit(Content.assemble(("▌", INFO if focused else MUTED), row), width)
    return marked.stylize_before("on $primary 18%" if focused else "on $foreground 6%")


def line_counts(added: int, removed: int) -> Content:
    return line((f"+{added}" if added else "", GOOD), (f" -{removed}" if removed else "", BAD))


def end_of(path: str, width: int) -> str:
    """Cuts the start off a long path, since its end matters most."""
    return path if len(path) <= max(2, width) else "…" + path[1 - max(2, width) :]


def flowed(items: Iterable[Content], width: int) -> list[Content]:
    """Sets items side by side, in as few rows as hold them."""
    rows: list[Content] = []
    for item in items:
        if rows and rows[-1].cell_length + 2 + item.cell_length <= width:
            rows[-1] += line("  ", item)
        else:
            rows.append(item)
    return rows


def first_fitting(choices: Sequence[Content], width: int) -> Content:
    return next((choice for choice in choices if choice.cell_length <= width), choices[-1])


def wrapped(text: str, width: int, style: str = "", most: int = 200) -> list[Content]:
    """Wraps a paragraph into at most `most` rows."""
    width = max(width, 4)
    return list(_wrapped(clip(text.strip("\n"), width * most + 1), width, style, most))


@lru_cache(maxsize=256)
def _wrapped(text: str, width: int, style: str, most: int) -> list[Content]:
    rows = Content(printable(text)).wrap(width)
    if len(rows) > most:
        rows[most - 1 :] = [Content(rows[most - 1].plain.rstrip() + " …").truncate(width, ellipsis=True)]
    return [Content.styled(row.plain, style) if style else Content(row.plain) for row in rows]


def folded(text: str, width: int) -> list[str]:
    """Breaks one line of output wherever the row ends."""
    return chop_cells(_safe(text), max(width, 2)) or [""]


def hanging(head: Content, rows: Iterable[Content]) -> list[Content]:
    """Puts `head` before the first row, and indents the others to match."""
    indent = " " * head.cell_length
    return [line(indent if number else head, row) for number, row in enumerate(rows)]


def indented(text: str, width: int, style: str = "", most: int = 6) -> list[Content]:
    return hanging(line("  "), wrapped(text, width - 2, style, most)) if text else []


def quoted(texts: Iterable[str]) -> list[Content]:
    """Sets lines of output off with a bar, one row each."""
    return [line(("  │ ", FAINT), (text, MUTED)) for text in texts]


def labelled(label: str, rows: Iterable[Content], style: str = MUTED) -> list[Content]:
    return hanging(line((label.ljust(LABEL_WIDTH), style)), rows)


def field(label: str, text: str, width: int, style: str = "", most: int = 6) -> list[Content]:
    """Puts a label beside a text. An empty text gives no rows."""
    return labelled(label, wrapped(text, width - LABEL_WIDTH, style, most)) if text else []


def rule(title: str, width: int, note: str = "", tone: str = MUTED) -> Content:
    head = line((title, f"bold {tone}"), (f" · {note} " if note else " ", MUTED))
    return line(head, ("─" * (width - head.cell_length), FAINT))


def section(title: str, rows: Sequence[Content], width: int, note: str = "") -> list[Content]:
    return [BLANK, rule(title, width, note), *rows] if rows else []


def folder(path: str) -> str:
    place = Path(path)
    return str("~" / place.relative_to(Path.home())) if place.is_relative_to(Path.home()) else path
