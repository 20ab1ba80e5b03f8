"""What `find` and `fd` select, and what they do with it."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import dropwhile, takewhile

from goaltui.guard.safety.placeholders import SOME, join
from goaltui.guard.safety.touches import Access, ProgramAction, RunProgram, Touch
from goaltui.guard.shell.options import split_arguments
from goaltui.guard.shell.parser import MAX_BYTES
from goaltui.guard.shell.syntax import Unparsable

_LEADING_OPTION = re.compile(r"-[HLPEXdsxf]+|-O\d")
_NAME_TESTS = frozenset({"-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex"})
_OTHER_TESTS = frozenset(
    {"-empty", "-size", "-newer", "-newermt", "-mtime", "-mmin", "-atime", "-amin", "-ctime", "-cmin"}
    | {"-lname", "-xtype", "-perm", "-executable", "-inum", "-samefile"}
)
_EXEC = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_ACTIONS = _EXEC | {"-delete"}
_FD_EXEC = frozenset({"-x", "--exec", "-X", "--exec-batch"})
_FD_VALUED = ("-e", "--extension", "-t", "--type", "-d", "--max-depth", "-E", "--exclude", "-S", "--size")


def found_by_find(words: Sequence[str]) -> list[str]:
    """The paths found: `root/*` if the search may match everything, and otherwise some name in it."""
    words = list(dropwhile(_LEADING_OPTION.fullmatch, words))
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    # A test that stands behind an action doesn't narrow it.
    tests = ["", *takewhile(lambda word: word not in _ACTIONS, words[len(roots) :]), "", ""]
    names, branches = {"*"}, "-o" in tests
    for before, test, value, after in zip(tests, tests[1:], tests[2:], tests[3:], strict=False):
        if before in ("!", "-not") or (after == "-prune" and branches):
            continue
        if test in _OTHER_TESTS or (test, value) == ("-type", "l") or (test in _NAME_TESTS and value != "*"):
            names = names - {"*"} | {SOME}
        if test in ("-name", "-iname") and value.startswith(".") and fnmatchcase(".git", value[:64]):
            names.add(".git")
    return [join(root, name) for root in roots or ["."] for name in sorted(names)]


def find_actions(words: Sequence[str]) -> Iterator[ProgramAction]:
    found = found_by_find(words)
    rest = iter(words)
    for word in rest:
        if word == "-delete":
            yield from (Touch(Access.WIPE, path) for path in found)
        elif word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            yield Touch(Access.WRITE, next(rest, ""))
        elif word in _EXEC:
            yield from run_for_each(list(takewhile(lambda word: word not in (";", "+"), rest)), "{}", found)


def found_by_fd(words: Sequence[str]) -> list[str]:
    arguments = split_arguments(list(takewhile(lambda word: word not in _FD_EXEC, words)), _FD_VALUED)
    pattern, *roots = arguments.operands or ("",)
    name = SOME if pattern not in ("", ".") or arguments.has("-e", "--extension") else "*"
    return [join(root, name) for root in roots or ["."]]


def fd_actions(words: Sequence[str]) -> Iterator[ProgramAction]:
    start = next((index for index, word in enumerate(words) if word in _FD_EXEC), None)
    if start is not None:
        command = words[start + 1 :]
        if "{}" not in "".join(command):
            command = [*command, "{}"]
        yield from run_for_each(command, "{}", found_by_fd(words))


def run_for_each(command: Sequence[str], blank: str, items: Sequence[str]) -> Iterator[ProgramAction]:
    blanks = sum(word.count(blank) for word in command)
    for item in items:
        if blanks * len(item) > MAX_BYTES:
            raise Unparsable("it expands to over 1 MB")
        yield RunProgram(tuple(word.replace(blank, item) for word in command))
