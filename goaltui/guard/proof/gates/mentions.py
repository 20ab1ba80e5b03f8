"""Picks out of a model's evidence what can be looked up: files, commits, addresses and quotations."""

import re
from collections.abc import Iterator

from goaltui.guard.proof.versions.roles import SOURCE_SUFFIXES

URL = re.compile(r"https?://[!#-&*-;=?-~]+[\w/]", re.ASCII)
NAME = re.compile(r"[\w./~@+\\-]*\w", re.ASCII)
ABOUT_TESTS = re.compile(r"(?i)test|spec|check|тест|测试|測試|テスト|테스트|prueba")

_SUFFIX = rf"\.(?:{SOURCE_SUFFIXES}|md|rst|txt|json|ya?ml|xml|html|css|csv|pdf|png|lock)"
_FILE = re.compile(
    rf"(?<![\w./~@+}}>-])(?<![^*]\*)(?:\.\.\./|…/)?([\w./~@+-]*?\w{_SUFFIX})(?![\w(-]|\.\w)", re.ASCII
)
_NO_FILE = re.compile(
    r"""(?:[A-Z]\w*|node|next|vue|chart|d3|three)\.js | .*(?:site-packages|node_modules)/.*  # Libraries
    | (?:res|req|self|this)\w*\.\w+ | \w\w?\.[ch]  # Attributes
    | \.(?:test|spec|d)\..*  # Endings
    | [\w.]+\.(?:com|org|io)/.*  # Web pages""",
    re.VERBOSE,
)
_COMMIT = re.compile(
    r"(?i:commit|коммит|提交|コミット|커밋|\bHEAD\b|\bpushed)[^.;]{0,30}?"
    r"(?<![\w#./-])(?=[a-f]*\d)([\da-f]{7,40})(?![\w-])",
    re.ASCII,
)


def files_in(text: str) -> list[str]:
    names = _FILE.findall(text.replace("\\", "/"))
    return [name for name in dict.fromkeys(names) if not _NO_FILE.fullmatch(name)]


def commits_in(text: str) -> list[str]:
    return _COMMIT.findall(text)


def identifiers_in(text: str) -> list[str]:
    """The words that look like code: they hold a digit, or an inner dot, slash, underscore or capital."""
    names = dict.fromkeys(NAME.findall(text))
    return [name for name in names if len(name) > 3 and re.search(r"\w[._/]\w|[a-z][A-Z]|\d", name)]


def quotations_in(text: str) -> Iterator[str]:
    """Yield the quotes, numbers and phrases that would hardly be in a tool's output by chance."""
    yield from re.findall(r"[`\"“«「]([^`\"”»」]{4,200})[`\"”»」]", text)
    yield from re.findall(r"(?<![\d.])[1-9]\d*+ \w{3,}", text)
    yield from re.findall(r"(?<![\d.])[1-9]\d++", text)
    yield from (found[1] for found in re.finditer(r"(?<!\w)(?=(\w+ \w+ \w+))", text) if len(found[1]) >= 16)
    yield from re.findall(r"(?=([\u3040-\u30ff\u4e00-\u9fff]{6}))", text)
