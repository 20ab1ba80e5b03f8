"""Cuts typed text into words. It is prose, not shell: an apostrophe opens nothing, and a backslash stays."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from goaltui.errors import GoaltuiError
from goaltui.text import one_line

_QUOTES = ('"“”„«»', "'‘’", "`")
_STRAIGHTENED = str.maketrans("“”„‘’", '"""\'\'')
_APOSTROPHE = r"(?<=\w)['’](?=\w)"
_SPANS = "|".join(rf"[{marks}](?>(?:[^{marks}]|{_APOSTROPHE})*)[{marks}](?!\w)" for marks in _QUOTES)
_WORD = re.compile(rf"(?:```.*?```|[(\[]?(?:{_SPANS}))\S*|\S+", re.DOTALL)
_SPACE = re.compile(r"\s*")
_FLAG = re.compile(r"(--|-?[—–−]{1,2}-?|-)([a-z][a-z_-]*)(?:\s?=|:(?=\s*[\d$])|(?!\S))", re.IGNORECASE)


class UsageError(GoaltuiError):
    """What was typed can't be read, or could be read in two ways. Nothing has changed."""


@dataclass(frozen=True)
class Word:
    gap: str  # The white space before it.
    typed: str
    flag: str = ""  # The name, if it is spelled like a flag. A single hyphen stays in the name.
    literal: str | None = None  # A flag's value, if quotes or the shell have said where it ends.
    option: bool = False  # A flag that is a whole argument of a command line.
    certain: bool = False  # Surely a flag, since the objective was quoted apart from it.

    @property
    def starts_line(self) -> bool:
        return "\n" in self.gap


def words_of_text(text: str, with_value: Collection[str]) -> Iterator[Word]:
    """Yield the words, which quotes and backticks hold together. `with_value` names flags with a value."""
    position, previous = 0, Word("", "")
    while (start := _end(_SPACE, text, position)) < len(text):
        gap = text[position:start]
        if previous.flag in with_value and any(text[start] in marks for marks in _QUOTES):
            if not (quotation := _quotation(text, start)):
                raise UsageError(
                    f"The quote after --{previous.flag} is never closed: {one_line(text[start:], 60)}"
                )
            word = Word(gap, text[start : quotation[1]], literal=quotation[0])
        elif (gap or not position) and (match := _FLAG.match(text, start)):
            name = match[2].lower().replace("_", "-")
            word = Word(gap, match[0], flag=f"-{name}" if match[1] == "-" else name)
        else:
            word = Word(gap, text[start : _end(_WORD, text, start)])
        yield word
        position, previous = start + len(word.typed), word


def words_of_arguments(arguments: Sequence[str], with_value: Collection[str]) -> list[Word]:
    """Cut a command line's arguments into words. A flag's value stays whole; the rest is read as text."""
    words: list[Word] = []
    quoted = False
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, equals, value = argument.partition("=")
        flag = list(words_of_text(f" {name}{equals}", ()))
        awaited = bool(words) and words[-1].flag in with_value
        if len(flag) == 1 and flag[0].flag and (equals or not awaited or name.startswith("--")):
            words.append(replace(flag[0], option=True))
            words += [Word("", value, literal=value)] if equals else []
        elif awaited and (" " in argument or " " in following):
            words.append(Word(" ", argument, literal=argument))
        else:
            quoted |= " " in argument
            words += words_of_text(f" {argument}", with_value)
    return [replace(word, certain=quoted and word.option) for word in words]


def unquoted(text: str) -> str:
    """Remove the quotes that enclose the whole text, if any do."""
    quotation = _quotation(text, 0) if text.startswith((*_QUOTES[0], *_QUOTES[1])) else None
    return quotation[0].strip() if quotation and quotation[1] == len(text) else text


def _quotation(text: str, start: int) -> tuple[str, int] | None:
    """Return a quotation's content and end. Inner quotes of its kind come in pairs, or escaped."""
    marks = next(marks for marks in _QUOTES if text[start] in marks)
    quotes = re.compile(rf"(?<!\\)(?!{_APOSTROPHE})[{marks}]([,;.]?(?!\S))?")
    for inner, match in enumerate(quotes.finditer(text, start + 1)):
        if inner % 2 == 0 and match[1] is not None:
            content = text[start + 1 : match.start()].replace(f"\\{marks[0]}", marks[0])
            if text[start] != marks[0]:  # An editor that curled these quotes also changed those inside.
                content = re.sub(r"(?<!\S)[—–](?=\w)", "--", content.translate(_STRAIGHTENED))
            return content, match.end()
    return None


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
