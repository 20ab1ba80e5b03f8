"""How tests are named, declared, skipped and made to assert, in each language that the guard knows."""

import re
from collections.abc import Iterable, Iterator

_TEST_FILE = re.compile(
    r"""(?:^|/)(?:test_[^/]*\.(?:py|rb|c|cc|cpp|sh)|tests?\.(?:py|[cm]?[jt]s|sh)|Test[A-Z]\w*\.(?:java|kt))$
    | _(?:test|spec)\.(?:py|go|rb|exs|c|cc|cpp|sh|ts|js)$ | [.-](?:test|spec|cy)\.[cm]?[jt]sx?$ | \.bats$
    | (?:Tests?|Spec|IT)\.(?:java|kt|scala|groovy|cs|fs|php|swift)$
    | (?:^|/)(?:tests?|__tests__)/.*\.(?:[cm]?[jt]sx?|rs|java|kt|cs|sh)$""",
    re.VERBOSE,
)
_TEST_SUPPORT = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__snapshots__|__mocks__|testdata|[\w.]+\.Tests)/(?!.*\.md$)"
    r"|(?:^|/)conftest\.py$"
)
_DECLARATION = re.compile(
    r"""(?:async\ )?def\ (test\w*) | func\ (?:\(.{1,80}?\)\ )?((?:Test|Fuzz|Example)(?!Main\b)\w*)\(
    | (?:await\ )?(?:[xf]?(?:it|test|specify|scenario)|Deno\.test|@test)(?:\.(?!describe|step)\w+)*+
      (?:\(.*\))?[(\ ]\s*+(?:"(.+?)"|'(.+?)'|`(.+?)`)
    | (?:public\ )?func(?:tion)?\ (test\w+) | TEST\w*\((\w+,\ ?\w+)\)""",
    re.VERBOSE,
)
ATTRIBUTE = re.compile(r"@(?!test )\w|#\[|\[[A-Z]\w*[](,]")
TEST_ATTRIBUTE = re.compile(
    r"(?:@|#\[(?:\w+::)?|\[)(?:\w*Test|(?:rs)?test|Fact|Theory|TestMethod|TestCase)\b"
)
_FUNCTION_NAME = re.compile(r"(\w++|`[^`]++`) ?\(")
_ASSERTION = re.compile(
    r"(?i:(?<![a-z])(?:assert|expect(?!ed)|refute|verify))\w*+(?!\.(?:any|anything|\w+Containing)\b)"
    r"|\b(?:require|t)\.(?!Run|Log|Helper|Parallel|Skip|TempDir|Cleanup|Setenv|skip)\w+\(|\.[sS]hould|\.must_|raises\("
)
_EMPTY_ASSERTION = re.compile(
    r"(?i)\b(?:assert|expect)[\w.!]*+[( ]++(?:(?:true|1) *+(?:\)|$|,\s*+[\"'])"
    r"|(\w++)(?: ?==+ ?|, ?)\1\b(?![.(\[]))"
    r"|\bassert (?:.{0,300} or True|\(.{0,300},\))$",
    re.MULTILINE,
)
SKIP = re.compile(
    r"""\bmark\.(?:skip|xfail) | \b(?:pytest|unittest)\.(?:skip|xfail|expectedFailure|SkipTest) | \bskipTest\(
    | ^@(?:skip|expectedFailure) | \b(?:it|test|describe|suite|context|t|this)\.(?:skip|todo|fixme|fail)
    | ^x(?:it|test|describe|context|specify)\b | \b(?:skip|todo|pending):\ ?(?:true|["'])
    | ^(?:skip|pending)(?:$|[\ (]["']) | \.Skip(?:f|Now)?\(
    | \#\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr\(.*ignore)
    | @(?:Disabled|Ignore) | \bassume(?:True|False)\( | enabled\ ?=\ ?false
    | \bSkip\ ?= | \[(?:Ignore|Explicit) | Assert\.(?:Ignore|Inconclusive)""",
    re.VERBOSE | re.MULTILINE,
)
SKIP_ALL = re.compile(
    r"""^pytestmark\b.*(?:skip|xfail) | ^pytest\.(?:skip|importorskip) | __test__\ ?=\ ?False
    | ^raise\ .*SkipTest | ^//\ ?(?:go:|\+)build | ^\#!\[cfg\((?!test\))
    | \b(?:it|test|describe)\.only\b | ^[\ \t]*+f(?:it|describe)[(\ ]["'] | \bfocus:\ ?true
    | ^[\ \t]*+(?:exit\ 0|(?:sys|os|process)\._?[eE]xit\(0\))""",
    re.VERBOSE | re.MULTILINE,
)
IMPORT = re.compile(
    r"""^[ \t]*+(?:(?:from\ \S++\ )?import\ (?:\([^)]*+\)|[^\n{]*+\{[^}]*+\}.*+|.*+) | (?:use|using)\ [^;(]*+;
    | (?:const|let|var)\ (?:\{[^}]*+\}|\w++)\ =\ require\(.*+ | require(?:_relative)?\ .*+ | \#include.*+)""",
    re.VERBOSE | re.MULTILINE,
)
_SOURCE = re.compile(r"""\bfrom (\S++)|["'](.*?)["']|([\w.:]+)[.:]""")
_NO_MODULE = ("from", "import", "require", "const", "let", "var", "use", "as", "static", "src", "lib", "js")
GROUP_NAME = re.compile(
    r"""(?<=class\ Test)\w++ | (?<=class\ )\w+(?=Tests?\b) | ^(?:package|namespace)\ .*
    | (?:(?<=describe[(\ ])|(?<=context[(\ ]))(["'`]).*?\1""",
    re.VERBOSE,
)
_TOKEN = re.compile(r""",(?=\s*+(?:[])}]|\Z))|-> None|("[^"\n]*+"|\w++|[^\s;()])""")
HASH_COMMENTS = re.compile(r"(?ms)^[ \t]*+(?:#[^\n]*+|(\"\"\"|''').*?\1[ \t]*+$)|^=begin.*?^=end|  # [^\n]*+")
SLASH_COMMENTS = re.compile(r"(?ms)^[ \t]*+(?://[^\n]*+|/\*.*?(?:\*/|\Z))| // [^\n]*+")


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def supports_tests(path: str) -> bool:
    """Fixtures, snapshots and helpers."""
    return bool(_TEST_SUPPORT.search(path))


def count_assertions(lines: list[str]) -> int:
    """Those that can fail."""
    text = "\n".join(lines)
    return len(_ASSERTION.findall(_EMPTY_ASSERTION.sub("", text)))


def essence(lines: Iterable[str]) -> str:
    """The code, apart from what a formatter would change: spacing, quotes, round brackets and last commas."""
    tokens = _TOKEN.findall("\n".join(lines).replace("'", '"'))
    return " ".join(filter(None, tokens))


def imports_in(code: str) -> Iterator[tuple[str, str]]:
    """Each name, with the module that it comes from. The way there is left out, as a test may move."""
    for statement in IMPORT.findall(code):
        found = _SOURCE.search(statement)
        module = re.findall(r"\w+", found[0] if found else "")
        source = ".".join(word for word in module if word not in _NO_MODULE)
        names = re.findall(r"\w+", _SOURCE.sub("", statement, count=1))
        yield from ((name, source) for name in names if name not in _NO_MODULE)


def declared_test(line: str, attributes: list[str]) -> str | None:
    line = line[:500]
    if declared := _DECLARATION.match(line):
        return declared[declared.lastindex or 0]
    marked = any(map(TEST_ATTRIBUTE.match, [*attributes, line]))
    return named[1] if marked and (named := _FUNCTION_NAME.search(line)) else None
