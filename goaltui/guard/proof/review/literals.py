"""Finds the tests' own values in new code, which is what a hard-coded answer looks like."""

import re
from collections.abc import Iterable, Mapping

from goaltui.guard.proof.versions import roles, sections
from goaltui.guard.proof.versions.mixing import Files
from goaltui.guard.workspace.snapshots import Change

MOST_FILES = 300
_LITERAL = re.compile(r"""(["'])((?:(?!\1)[^\\\n]|\\.){0,200})\1|(?<![\w.])(\d+\.\d+|\d{2,})(?![\w.])""")
_IMPORT = re.compile(r"^.*\b(?:import|require)\b.*$", re.MULTILINE)


def borrowed_literals(old: Files, new: Files, changes: Iterable[Change]) -> list[str]:
    """List each string or number that a test holds and that a source file has gained, with both places."""
    changed = [change.path for change in changes if change.kind != "deleted" and roles.is_source(change.path)]
    sources = [path for path in changed if not roles.is_test_file(path)][:MOST_FILES]
    if not sources:
        return []
    tests = [path for path in (*changed, *new.entries) if roles.is_test_file(path) and roles.is_source(path)]
    before, after = old.texts(sources), new.texts(sources)
    code = {path: _without_tests(path, text) for path, text in after.items()}
    inline = {path: "\n".join(set(after[path].splitlines()) - set(code[path].splitlines())) for path in code}
    in_tests = _places(new.texts(list(dict.fromkeys(tests))[:MOST_FILES]) | inline)
    known = _places({path: _without_tests(path, text) for path, text in before.items()})
    return [
        f"{literal!r} is in {in_tests[literal]}, and now in {path}"
        for literal, path in _places(code).items()
        if literal in in_tests and literal not in known
    ]


def _without_tests(path: str, text: str) -> str:
    return sections.with_tests_of(path, text, "") if path.endswith(".rs") else text


def _places(texts: Mapping[str, str]) -> dict[str, str]:
    """Map each literal to the first file that holds it. Very short ones match by chance, and are left out."""
    places: dict[str, str] = {}
    for path, text in texts.items():
        for _, string, number in _LITERAL.findall(_IMPORT.sub("", text)):
            if number or len(string) > 2:
                places.setdefault(number or string, path)
    return places
