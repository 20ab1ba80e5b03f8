"""Reads what test runners print: whether any test ran, and whether any failed."""

import re
from enum import Enum, auto


class Tally(Enum):
    FAILED = auto()
    PASSED = auto()
    EMPTY = auto()  # It found no test, or skipped every one.
    UNKNOWN = auto()


_SOME = r"[1-9]\d{0,8}"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.MULTILINE)


_FAILED = _any_of(
    rf"^[= ]*+(?:\d++ \w++, )*{_SOME} (?:failed|errors?)\b.{{0,200}} in \d",  # pytest
    rf"^ *+Tests:? ++{_SOME} failed|^ *+{_SOME} (?:failing|fail)$|^[#ℹ] fail {_SOME}",  # JavaScript
    r"^FAILED \((?:failures|errors)=|^test result: FAILED|^FAIL\t|^Failed! +-",  # unittest, Rust, Go, .NET
    rf"^\d++ (?:examples?|runs|tests?), (?:\d++ assertions, )?(?:0 failures, )?{_SOME} (?:failure|error)",
    rf"Tests run: \d++, Failures: (?:{_SOME}|0, Errors: {_SOME})|^\d++ tests completed, {_SOME} failed",
)
PASSED = _any_of(
    rf"\b{_SOME} (?:tests? )?(?:passed|passing|pass$)",
    rf"^[#ℹ] pass {_SOME}|^--- PASS: |^ok +\t\S++\t(?!.*\[no tests to run\])",
    rf"^Ran ({_SOME}) tests? in .*+\s++OK(?! \(skipped=\1\))",
    rf"^({_SOME}) (?:examples?|tests?), 0 failures(?!, \2 pending)",
    rf"^({_SOME}) runs, \d++ assertions, 0 failures, 0 errors, (?!\3 skips)",
    rf"Tests run: ({_SOME}), Failures: 0, Errors: 0, Skipped: (?!\4\b)",
    rf"\b(?:Passed|succeeded): ++{_SOME}|^OK \({_SOME} tests?|100% tests passed",
)
_EMPTY = _any_of(
    r"(?i:\bno tests? (?:ran|found|to run|files|were found|is available|matches|specified|executed))",
    r"^running 0 tests|^Ran 0 tests|^OK \(skipped=|^[#ℹ] pass 0|^ *+0 (?:passing|examples|runs|tests)\b",
    r"^[= ]*+\d++ (?:skipped|deselected|xfailed)\b.{0,200} in \d|^ *+Tests:? ++\d++ (?:skipped|todo)",
    r"Tests run: (\d++), Failures: 0, Errors: 0, Skipped: \1\b|Tests are skipped|:test (?:NO-SOURCE|SKIPPED)",
    r"^(\d++) examples?, 0 failures, \2 pending|^(\d++) runs, .{0,99} \3 skips|\bPassed: ++0,",
    r"Nothing to be done for .(?:test|check)|make: .(?:test|check)s?. is up to date",
)
_NEVER_STARTED = _any_of(
    r"^\S*python[\d.]*(?:\.exe)?: (?:No module named|can't open file)",
    r"^error: Failed to spawn|no such command: ",
    r"Missing script: |error Command \".{1,99}\" not found|could not determine executable to run",
    r"No rule to make target .[\w:-]++.\.  Stop|no makefile found|Don't know how to build task",
    r"^ERROR: file or directory not found|: error: unrecognized arguments|^error: unexpected argument",
    r"could not find `Cargo.toml`|Could not read package.json|does not contain main module",
)
_NOT_FOUND = 127


def tally(output: str) -> Tally:
    for pattern, result in ((_FAILED, Tally.FAILED), (PASSED, Tally.PASSED), (_EMPTY, Tally.EMPTY)):
        if pattern.search(output):
            return result
    return Tally.UNKNOWN


def never_started(code: int | None, output: str) -> bool:
    """Whether the tool is missing or was called wrongly, which says nothing about the project."""
    return code == _NOT_FOUND or bool(_NEVER_STARTED.search(output))
