"""Splits a program's arguments into options and operands, knowing only which options take a value."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Arguments:
    options: tuple[tuple[str, str], ...]
    operands: tuple[str, ...]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def split_arguments(
    words: Sequence[str], valued: Collection[str] = (), *, mixed: bool = True, clusters: bool = True
) -> Arguments:
    """Splits arguments. Unless `mixed`, the first operand ends the options.

    With `clusters`, `-xzf a` gives `-x`, `-z` and `-f a`. Without, `-count=1` is one option, as Go reads it.
    """
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if word == "--":
            operands += rest
        elif word == "-" or not word.startswith("-"):
            operands += [word] if mixed else [word, *rest]
        elif word.startswith("--") or name in valued or not clusters:
            options.append((name, next(rest, "") if name in valued and not equals else value))
        else:
            for end, letter in enumerate(word[1:32], start=2):
                if f"-{letter}" in valued:
                    options.append((f"-{letter}", word[end:] or next(rest, "")))
                    break
                options.append((f"-{letter}", ""))
    return Arguments(tuple(options), tuple(operands))
