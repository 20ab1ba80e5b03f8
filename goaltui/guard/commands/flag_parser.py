"""Separates flags from the prose around them, and refuses text that could be read in two ways."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goaltui.guard.commands.tokenizer import UsageError, Word, unquoted, words_of_arguments, words_of_text
from goaltui.text import one_line

_AS_TEXT = "If it is part of the text, put it in `backticks`."
_MOST_WORDS_IN_A_QUANTITY = 4  # 1 hour 30 minutes
# After one of these a flag is being talked about: "add a --check option", "make fmt --check pass".
_ABOUT_A_FLAG = {
    *("flag", "flags", "option", "options", "switch", "argument", "parameter", "mode", "setting"),
    *("is", "are", "was", "does", "doesn't", "should", "must", "works", "passes", "fails"),
}
_NEVER_A_VALUE = _ABOUT_A_FLAG | {
    *("and", "or", "to", "in", "on", "of", "from", "with", "when", "so", "as"),
    *("pass", "work", "succeed", "accept", "support", "value", "parsing", "handling"),
}
# Other programs' flags, which resemble ours without being typos.
_FOREIGN = {"files", "preview", "no-preview", "project", "ignored", "checked", "reviewed", "quiet", "await"}


@dataclass(frozen=True)
class Flag:
    read: Callable[[str], Any] | None = None  # Parses the value; None for a switch.
    quantity: bool = False  # Its value may run over several words, as in "8 hours".
    runs_on: Callable[[str], bool] = lambda word: False  # Whether a word could be more of an unquoted value.


@dataclass(frozen=True)
class Arguments:
    text: str  # Everything but the flags, as it was typed.
    values: dict[str, list[Any]]  # Each flag's values, by its name. A switch has the value True.


def split(typed: str | Sequence[str], flags: Mapping[str, Flag]) -> Arguments:
    """Split typed text, or a command line's arguments, into flags and the rest.

    Flags may stand before the text, after it, after its first line, or on lines of their own.
    """
    with_value = {name for name, flag in flags.items() if flag.read}
    if isinstance(typed, str):
        return _Splitter(list(words_of_text(typed.replace("\r\n", "\n"), with_value)), flags).run()
    return _Splitter(words_of_arguments(typed, with_value), flags).run()


class _Splitter:
    def __init__(self, words: list[Word], flags: Mapping[str, Flag]) -> None:
        self._words = words
        self._flags = flags
        self._at = 0
        self._text: list[Word] = []
        self._several_lines = False
        self._values: dict[str, list[Any]] = {}

    def run(self) -> Arguments:
        while word := self._peek():
            if word.typed == "--" and not self._text:
                self._text = self._words[self._at + 1 :]
                break
            if self._is_flag():
                self._take_flags(word)
            else:
                self._refuse_misspelt_flag(word)
                self._refuse_unknown_option(word)
                self._several_lines |= bool(self._text) and word.starts_line
                self._text.append(word)
                self._at += 1
        text = "".join(word.gap + word.typed for word in self._text)
        return Arguments(unquoted(text.strip()), self._values)

    def _peek(self, ahead: int = 0) -> Word | None:
        return self._words[self._at + ahead] if 0 <= self._at + ahead < len(self._words) else None

    def _is_flag(self) -> bool:
        word = self._peek()
        if word is None or word.flag not in self._flags:
            return False
        return word.certain or not self._is_mention(self._flags[word.flag])

    def _is_mention(self, flag: Flag) -> bool:
        before, after = self._peek(-1), self._peek(1)
        if before and before.typed.lower() == "the":
            return True
        if not after or not after.gap or after.starts_line:
            return False
        return after.typed.lower().rstrip(".,;:") in (_NEVER_A_VALUE if flag.read else _ABOUT_A_FLAG)

    def _take_flags(self, first: Word) -> None:
        while self._is_flag():
            name = self._words[self._at].flag
            self._at += 1
            self._values.setdefault(name, []).append(self._take_value(name))
        after = self._peek()
        may_end_line = first.starts_line or not self._several_lines
        if self._text and after and not (after.starts_line and may_end_line):
            raise UsageError(
                f"--{first.flag} stands in the middle of the text, before “{one_line(after.typed, 40)}”. "
                f"Put flags first or last, and quote a value that has spaces. {_AS_TEXT}"
            )

    def _take_value(self, name: str) -> Any:
        flag, word = self._flags[name], self._peek()
        if not flag.read:
            if self._words[self._at - 1].typed.endswith("="):
                raise UsageError(f"--{name} takes no value.")
            return True
        missing = word is None or word.flag
        candidates = [""] if missing else self._candidates(flag, 0)
        for count, candidate in reversed(list(enumerate(candidates, 1))):
            try:
                value = flag.read(candidate)
            except ValueError as error:
                wanted = str(error)
            else:
                self._at += count
                self._refuse_unclear_end(name)
                return value
        found = f", not “{one_line(candidates[0], 40)}”" if candidates[0] else ""
        raise UsageError(f"--{name} needs {wanted}{found}. {_AS_TEXT}")

    def _candidates(self, flag: Flag, ahead: int) -> list[str]:
        """List the runs of words that could be the value, shortest first."""
        start = self._at + ahead
        first, *rest = self._words[start : start + (_MOST_WORDS_IN_A_QUANTITY if flag.quantity else 1)]
        if first.literal is not None:
            return [first.literal]
        found = [first.typed]
        for word in rest:
            if word.starts_line:
                break
            found.append(f"{found[-1]} {word.typed}")
        return found

    def _refuse_unclear_end(self, name: str) -> None:
        value, after = self._words[self._at - 1], self._peek()
        if value.literal is not None or not after or after.starts_line or self._is_flag():
            return
        starts_text = after.typed == "--" or unquoted(after.typed) != after.typed
        if not starts_text and self._flags[name].runs_on(after.typed):
            self._refuse_misspelt_flag(after)
            start = one_line(value.typed, 40)
            raise UsageError(
                f'It isn\'t clear where the value of --{name} ends. Quote it, as in --{name} "{start}" or '
                f'--{name} "{start} {one_line(after.typed, 40)}". {_AS_TEXT}'
            )

    def _refuse_misspelt_flag(self, word: Word) -> None:
        if not word.flag or word.flag in self._flags or word.flag in _FOREIGN:
            return
        for name, flag in self._flags.items():
            if _resembles(word.flag, name, flag) and not self._is_mention(flag) and self._value_follows(flag):
                raise UsageError(
                    f"There is no flag {word.typed.rstrip('=:')}. Did you mean --{name}? {_AS_TEXT}"
                )

    def _refuse_unknown_option(self, word: Word) -> None:
        if word.option and word.flag not in self._flags:
            name = word.typed.rstrip("=:")
            raise UsageError(f"There is no option {name}. If it is part of an objective, quote all of that.")

    def _value_follows(self, flag: Flag) -> bool:
        """Tell whether a value for the flag follows: "--host 0.0.0.0" is not a misspelt --cost."""
        if not flag.read:
            return True
        if not self._peek(1):
            return False
        for candidate in self._candidates(flag, 1):
            try:
                flag.read(candidate)
            except ValueError:
                continue
            return True
        return False


def _resembles(typed: str, name: str, flag: Flag) -> bool:
    typed = typed.removeprefix("-").removeprefix("max-")
    if sorted(typed) == sorted(name):
        return True
    return bool(difflib.get_close_matches(typed, [name], cutoff=0.75 if flag.quantity else 0.8))
