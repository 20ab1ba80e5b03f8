"""Finds the tests in a source file by their declarations and indentation, which works in every language."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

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
_ATTRIBUTE = re.compile(r"@(?!test )\w|#\[|\[[A-Z]\w*[](,]")
_TEST_ATTRIBUTE = re.compile(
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
    r"|\bassert (?:.* or True|\(.*,\))$",
    re.MULTILINE,
)
_SKIP = re.compile(
    r"""\bmark\.(?:skip|xfail) | \b(?:pytest|unittest)\.(?:skip|xfail|expectedFailure|SkipTest) | \bskipTest\(
    | ^@(?:skip|expectedFailure) | \b(?:it|test|describe|suite|context|t|this)\.(?:skip|todo|fixme|fail)
    | ^x(?:it|test|describe|context|specify)\b | \b(?:skip|todo|pending):\ ?(?:true|["'])
    | ^(?:skip|pending)(?:$|[\ (]["']) | \.Skip(?:f|Now)?\(
    | \#\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr\(.*ignore)
    | @(?:Disabled|Ignore) | \bassume(?:True|False)\( | enabled\ ?=\ ?false
    | \bSkip\ ?= | \[(?:Ignore|Explicit) | Assert\.(?:Ignore|Inconclusive)""",
    re.VERBOSE | re.MULTILINE,
)
_SKIP_ALL = re.compile(
    r"""^pytestmark\b.*(?:skip|xfail) | ^pytest\.(?:skip|importorskip) | __test__\ ?=\ ?False
    | ^raise\ .*SkipTest | ^//\ ?(?:go:|\+)build | ^\#!\[cfg\((?!test\))
    | \b(?:it|test|describe)\.only\b | ^[\ \t]*+f(?:it|describe)[(\ ]["'] | \bfocus:\ ?true
    | ^[\ \t]*+(?:exit\ 0|(?:sys|os|process)\._?[eE]xit\(0\))""",
    re.VERBOSE | re.MULTILINE,
)
_IMPORT = re.compile(
    r"""^[ \t]*+(?:(?:from\ \S++\ )?import\ (?:\([^)]*+\)|[^\n{]*+\{[^}]*+\}.*+|.*+) | (?:use|using)\ [^;(]*+;
    | (?:const|let|var)\ (?:\{[^}]*+\}|\w++)\ =\ require\(.*+ | require(?:_relative)?\ .*+ | \#include.*+)""",
    re.VERBOSE | re.MULTILINE,
)
_SOURCE = re.compile(r"""\bfrom (\S++)|["'](.*?)["']|([\w.:]+)[.:]""")
_NO_MODULE = ("from", "import", "require", "const", "let", "var", "use", "as", "static", "src", "lib", "js")
_GROUP_NAME = re.compile(
    r"""(?<=class\ Test)\w++ | (?<=class\ )\w+(?=Tests?\b) | ^(?:package|namespace)\ .*
    | (?:(?<=describe[(\ ])|(?<=context[(\ ]))(["'`]).*?\1""",
    re.VERBOSE,
)
_STAND_IN = re.compile(r"autouse ?= ?True|^(?:jest|vi)\.mock\(|sys\.modules\[|^(?!self\.|this\.)\w+\.\w+ = ")
_DEFINITION = re.compile(r"(?:(?:def|function|const|class) |(?=\w+ = ))(\w+)")
_CONDITION = re.compile(r"(?:if|unless|while|def)\b")
_TOKEN = re.compile(r""",(?=\s*+(?:[])}]|\Z))|("[^"\n]*+"|\w++|[^\s;()])""")
_HASH_COMMENTS = re.compile(
    r"(?ms)^[ \t]*+(?:#[^\n]*+|(\"\"\"|''').*?\1[ \t]*+$)|^=begin.*?^=end|  # [^\n]*+"
)
_SLASH_COMMENTS = re.compile(r"(?ms)^[ \t]*+(?://[^\n]*+|/\*.*?(?:\*/|\Z))| // [^\n]*+")


def stands_in(line: str, imported: Iterable[str] = ()) -> bool:
    """Whether a line outside any test may replace the code under test."""
    defined = _DEFINITION.match(line)
    return bool(_STAND_IN.search(line) or (defined and defined[1] in imported))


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


@dataclass(eq=False)
class Case:
    path: str
    name: str
    heading: list[str]  # Its attributes, and those of the classes and groups around it.
    attributes: list[str]
    lines: list[str] = field(default_factory=list)

    @cached_property
    def assertions(self) -> int:
        return count_assertions([line.replace(self.name, "") for line in self.lines])

    @cached_property
    def skips(self) -> int:
        conditions = sum(bool(_CONDITION.match(line)) for line in self.heading)
        return conditions + len(_SKIP.findall("\n".join(self.heading + self.lines)))

    @cached_property
    def opening(self) -> str:
        """The line that declares it, apart from the name."""
        return essence([self.lines[0].replace(self.name, "", 1)])

    @cached_property
    def essence(self) -> str:
        return essence([*self.attributes, self.lines[0].replace(self.name, "", 1), *self.lines[1:]])


class Suite:
    """One file: its tests, the imports that it uses, and the rest as `scaffold`. Lines are stripped."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.skips_all = len(_SKIP_ALL.findall(text))
        comments = _HASH_COMMENTS if path.endswith((".py", ".rb", ".sh", ".exs")) else _SLASH_COMMENTS
        code = comments.sub("", text)
        body = _IMPORT.sub("", code)
        self.words = set(re.findall(r"\w+", body))
        self.imports = {name: source for name, source in _imports(code) if name in self.words}
        self.cases: list[Case] = []
        self.scaffold: list[str] = []
        self._read(body)

    @property
    def asserts(self) -> bool:
        """Whether a test in it can fail. The rest of a Rust file is the code under test."""
        in_scaffold = not self.path.endswith(".rs") and count_assertions(self.scaffold)
        return bool(in_scaffold) or any(case.assertions for case in self.cases)

    def _read(self, code: str) -> None:
        around: list[tuple[int, list[str]]] = []
        attributes: list[str] = []
        case, depth = None, 0
        for raw in filter(str.strip, code.split("\n")):
            line, indent = raw.strip(), len(raw) - len(raw.lstrip())
            continues = indent > depth or (indent == depth and (line[0] in "{})]" or line == "end"))
            if case and continues:
                case.lines.append(line)
            elif attributes and continues:
                attributes.append(line)
            elif _ATTRIBUTE.match(line) and not (_TEST_ATTRIBUTE.match(line) and line.endswith(("{", "}"))):
                case, depth = None, indent
                attributes.append(line)
            else:
                around = [block for block in around if block[0] < indent]
                case, depth = None, indent
                if name := _test_name(line, attributes):
                    heading = [each for _, block in around for each in block] + attributes
                    case = Case(self.path, name, heading, attributes, [line])
                    self._add(case, shadows=not around and self.path.endswith(".py"))
                else:
                    around.append((indent, [*attributes, line]))
                    self.scaffold += [*attributes, _GROUP_NAME.sub("", line)]
                attributes = []

    def _add(self, case: Case, *, shadows: bool) -> None:
        if shadows:  # Python keeps only the last function of a name.
            self.cases = [
                each for each in self.cases if each.name != case.name or each.heading != each.attributes
            ]
        self.cases.append(case)


def _imports(code: str) -> Iterator[tuple[str, str]]:
    """Each name, with the module that it comes from. The way there is left out, as a test may move."""
    for statement in _IMPORT.findall(code):
        found = _SOURCE.search(statement)
        module = re.findall(r"\w+", found[0] if found else "")
        source = ".".join(word for word in module if word not in _NO_MODULE)
        names = re.findall(r"\w+", _SOURCE.sub("", statement, count=1))
        yield from ((name, source) for name in names if name not in _NO_MODULE)


def _test_name(line: str, attributes: list[str]) -> str | None:
    line = line[:500]
    if declared := _DECLARATION.match(line):
        return declared[declared.lastindex or 0]
    marked = any(map(_TEST_ATTRIBUTE.match, [*attributes, line]))
    return named[1] if marked and (named := _FUNCTION_NAME.search(line)) else None
