"""Swaps the test parts of files that also hold code or other settings."""

import json
import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

Sections = dict[str, slice]

_ABOUT_CHECKS = re.compile(r"(?i)test|spec|check|lint")
_PACKAGE_KEYS = ("jest", "mocha", "ava", "vitest", "tap", "nyc", "c8", "eslintConfig")
_TABLE = re.compile(
    r"^\[+(?:tool[.:])?(?:pytest|tox|coverage|ruff|mypy|pyright|pylint|flake8)\b.*\n?(?:(?!\[+[\w\"]).*\n|(?!\[).+)*",
    re.MULTILINE,
)
_CARGO_TABLE = re.compile(r"^\[\[test\]\]\s+name.*\n?(?:(?!\[).*\n|(?!\[).+)*", re.MULTILINE)
# A rule with its recipe, or a variable, with any continued lines.
_MAKE_ITEM = re.compile(r"^([\w.-]+)[^:=\n]*[:=](?:.*\\\n)*.*\n?(?:\n*[\t ].*\n?)*", re.MULTILINE)
_RUST_TEST = re.compile(r"^#\[(?:cfg\((?:all\()?test\b.*?|(?:\w+::)?test)\]", re.MULTILINE)
_RUST_TOKEN = re.compile(
    r"""r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])' | //[^\n]* | /\*.*?\*/ | [][{};]""",
    re.DOTALL | re.VERBOSE,
)
_RUST_MODULE = re.compile(r"^(?:pub(?:\([\w ]+\))? )?mod (\w+);", re.MULTILINE)


def is_mixed(path: str) -> bool:
    return posixpath.basename(path) == "package.json" or _finder(path) is not None


def with_tests_of(path: str, text: str, other: str) -> str:
    """Give `text` the test parts that `other` has, and no others."""
    if not (find := _finder(path)):
        return _package_with_tests_of(text, other)
    own, others = find(text), {name: other[span] for name, span in find(other).items()}
    if {name: text[span] for name, span in own.items()} == others:
        return text
    for name, span in reversed(own.items()):
        text = text[: span.start] + others.pop(name, "") + text[span.stop :]
    text += "".join(f"\n{section}" for section in others.values())
    # Where the rest was the same anyway, the result must equal `other` to the byte.
    return other if sorted(text.split()) == sorted(other.split()) else text


def rust_modules(text: str) -> set[str]:
    """The modules that a Rust file declares, and that have files of their own."""
    return set(_RUST_MODULE.findall(text))


def _finder(path: str) -> Callable[[str], Sections] | None:
    name = posixpath.basename(path)
    return next((find for pattern, find in _FINDERS.items() if fnmatchcase(name, pattern)), None)


def _numbered(found: list[tuple[str, slice]]) -> Sections:
    """Tell sections of the same name apart by their order."""
    sections: Sections = {}
    for name, span in found:
        while name in sections:
            name += "+"
        sections[name] = span
    return sections


def _tables(pattern: re.Pattern[str]) -> Callable[[str], Sections]:
    return lambda text: _numbered(
        [(table[0].split()[0], _trimmed(table)) for table in pattern.finditer(text)]
    )


def _recipes(text: str) -> Sections:
    items = _MAKE_ITEM.finditer(text)
    return _numbered([(item[1], _trimmed(item)) for item in items if _ABOUT_CHECKS.search(item[1])])


def _trimmed(found: re.Match[str]) -> slice:
    return slice(found.start(), found.start() + len(found[0].rstrip()))


def _rust_tests(text: str) -> Sections:
    """Find each item that is compiled only for tests. It ends at a semicolon or at its closing brace."""
    found, end = [], 0
    for attribute in _RUST_TEST.finditer(text):
        if attribute.start() < end:
            continue
        depth = 0
        for token in _RUST_TOKEN.finditer(text, attribute.end()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if not depth and token[0] in ";}":
                end = token.end() + text.startswith(";", token.end())
                heading = text[attribute.end() : end].partition("{")[0]
                found.append((" ".join(heading.split()), slice(attribute.start(), end)))
                break
    return _numbered(found)


def _package_with_tests_of(text: str, other: str) -> str:
    try:
        original, source = json.loads(text.lstrip("\ufeff")), json.loads(other.lstrip("\ufeff") or "{}")
        package = _with_keys_of(original, source, _PACKAGE_KEYS.__contains__)
        scripts = _with_keys_of(package.pop("scripts", {}), source.get("scripts", {}), _ABOUT_CHECKS.search)
    except (ValueError, AttributeError):
        return text
    package |= {"scripts": scripts} if scripts else {}
    if package == original:
        return text
    return other if package == source else json.dumps(package, indent=2)


def _with_keys_of(
    own: dict[str, Any], other: dict[str, Any], is_taken: Callable[[str], object]
) -> dict[str, Any]:
    kept = {key: value for key, value in own.items() if not is_taken(key)}
    return kept | {key: value for key, value in other.items() if is_taken(key)}


_FINDERS: dict[str, Callable[[str], Sections]] = {
    "pyproject.toml": _tables(_TABLE),
    "setup.cfg": _tables(_TABLE),
    "Cargo.toml": _tables(_CARGO_TABLE),
    "*[Mm]akefile": _recipes,
    "*[Jj]ustfile": _recipes,
    "*.rs": _rust_tests,
}
