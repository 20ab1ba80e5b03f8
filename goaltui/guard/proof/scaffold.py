"""Judges what lies around the tests in a file. Only additions that are known to be harmless go unremarked."""

import re

from goaltui.guard.proof.idioms import essence
from goaltui.guard.proof.suites import Suite

_STRUCTURE = re.compile(
    r"(?:\w++[ .])*(?:class|describe|context|mod|package|namespace)\b|if __name__|[][{}();, ]++$|end$"
)
_DEFINITION = re.compile(r"(?:[\w<>\[\]]++ )*?(?:(?<= )(\w++) ?[(=:{<]|(\w++)(?:: \S++)? = )")
_HOOK = re.compile(
    r"(?i)set_?up|tear_?down|before|initiali[sz]e|autouse|\b(?:pytest_|__|init\b|run\b|TestMain)"
)


def imports_changed(old: Suite, homes: list[Suite]) -> bool:
    """Whether a name that the tests still use now comes from somewhere else."""
    return any(
        name in home.words and home.imports.get(name) != source
        for home in homes
        for name, source in old.imports.items()
    )


def lost_lines(old: Suite, homes: list[Suite]) -> bool:
    scaffold = [line for home in homes for line in home.scaffold]
    kept = {essence([line]) for line in scaffold}
    return essence(scaffold) != essence(old.scaffold) and any(
        essence([line]) not in kept for line in old.scaffold
    )


def gained_influence(old: Suite, homes: list[Suite]) -> bool:
    """Whether new code may bear on the old tests: a hook, a statement, or a name that they use."""
    groups = {line for case in old.cases for line in case.heading} | ({""} if old.is_all_tests else set())
    known = {essence(lines) for members in old.members.values() for lines in members}
    return any(
        essence(lines) not in known and not _is_harmless(lines, old)
        for home in homes
        for group in groups
        for lines in home.members.get(group, ())
    )


def _is_harmless(lines: list[str], old: Suite) -> bool:
    if _STRUCTURE.match(lines[-1]):
        return True
    defined = _DEFINITION.match(lines[-1][:500])
    if not defined or _HOOK.search(" ".join([*lines[:-1], defined[0]])):
        return False
    return (defined[1] or defined[2]) not in old.words
