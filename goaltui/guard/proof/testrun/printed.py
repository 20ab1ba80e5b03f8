"""Reads the output of go and cargo, which name their tests nowhere else."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from goaltui.guard.proof.testrun.results import Case, Outcome

_OUTCOMES = {"PASS": Outcome.PASSED, "ok": Outcome.PASSED, "FAIL": Outcome.FAILED, "FAILED": Outcome.FAILED}
_GO_START = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_GO_END = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_GO_PACKAGE = re.compile(r"^(ok  |FAIL)\t(\S+)(?:\t| \[\w+ failed\])", re.MULTILINE)
_CARGO_TARGET = re.compile(r"^ +(?:Running .*deps[/\\](\w+)-[0-9a-f]+\S*|(Doc-tests \S+))$", re.MULTILINE)
_CARGO_TEST = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_CARGO_OUTPUT = re.compile(
    r"^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:)", re.MULTILINE | re.DOTALL
)
_COLOUR = re.compile(r"\x1b(?:\[[\d;]*m|\(B)")
_DOC_LINE = re.compile(r" ?\(line \d+\)")


def go(output: str) -> Iterator[Case]:
    """Reads `go test -v`, where a package's tests come before the line that names it."""
    output = "".join(map(_without_json, output.splitlines(keepends=True))) if '{"Time":' in output else output
    start = 0
    for end in _GO_PACKAGE.finditer(output):
        section, package, start = output[start : end.end()], end[2], end.end()
        said, outcomes, current = defaultdict[str, list[str]](list), [], ""
        for line in section.splitlines():
            if found := _GO_START.match(line):
                current = found[1]
            elif found := _GO_END.search(line):
                outcomes.append((found[2], _OUTCOMES.get(found[1], Outcome.SKIPPED)))
            else:
                said[current].append(line)
        for name, outcome in outcomes:
            yield Case(f"{package}::{name}", outcome, "\n".join(said[name]))
        if end[1] == "FAIL" and all(outcome is not Outcome.FAILED for _, outcome in outcomes):
            yield Case(package, Outcome.FAILED, section)


def _without_json(line: str) -> str:
    with suppress(ValueError, AttributeError):
        return str(json.loads(line).get("Output", ""))
    return line


def cargo(output: str) -> Iterator[Case]:
    """Reads `cargo test`, where a line names each program before its tests."""
    if "\nrunning " not in output:
        return
    _, *parts = _CARGO_TARGET.split(_COLOUR.sub("", output))
    for program, docs, section in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        said = dict(_CARGO_OUTPUT.findall(section))
        for name, word in _CARGO_TEST.findall(section):
            test = f"{program or docs}::{_DOC_LINE.sub('', name)}"
            yield Case(test, _OUTCOMES.get(word, Outcome.SKIPPED), said.get(name, ""), inline=bool(docs))
        if "\ntest result: " not in section and "test failed" in section:  # The program crashed.
            yield Case(program or docs, Outcome.FAILED, section)
