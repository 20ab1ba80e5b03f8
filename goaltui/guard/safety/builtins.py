"""The shell's own commands, which change its state rather than files."""

import ntpath
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace

from goaltui.guard.safety.placeholders import UNKNOWN, is_unknown, items, join
from goaltui.guard.safety.shell_state import MAX_STATES, ShellState, merge
from goaltui.guard.shell.command_reader import DECLARERS
from goaltui.guard.shell.options import split_arguments

Builtin = Callable[[Sequence[str], ShellState], list[ShellState]]


def enter(state: ShellState, *folders: str) -> ShellState:
    directory = join(state.directory, *folders)
    if not is_unknown(directory):
        drive, folder = ntpath.splitdrive(directory) if directory[1:2] == ":" else ("", directory)
        directory = drive + posixpath.normpath(folder or "/")
    return replace(state.assign("OLDPWD", state.directory), directory=directory)


def _cd(words: Sequence[str], state: ShellState) -> list[ShellState]:
    folder = (*split_arguments(words).operands, state.value("HOME"))[0]
    return [enter(state, state.value("OLDPWD") if folder == "-" else folder)]


def _pushd(words: Sequence[str], state: ShellState) -> list[ShellState]:
    return _cd(words, replace(state, pushed=(*state.pushed, state.directory)))


def _popd(_: Sequence[str], state: ShellState) -> list[ShellState]:
    return [replace(enter(state, state.pushed[-1]), pushed=state.pushed[:-1]) if state.pushed else state]


def _lines(state: ShellState) -> list[str]:
    return [line for line in state.stdin.splitlines() if line] or [UNKNOWN]


def _read(words: Sequence[str], state: ShellState) -> list[ShellState]:
    names = split_arguments(words, ("-d", "-n", "-N", "-p", "-t", "-u")).operands or ("REPLY",)
    if len(names) == 1:
        return merge(state.assign(names[0], line) for line in _lines(state)[:MAX_STATES])
    return [state.assign_all(dict.fromkeys(names, (UNKNOWN,)))]


def _mapfile(words: Sequence[str], state: ShellState) -> list[ShellState]:
    names = split_arguments(words, ("-d", "-n", "-s", "-u")).operands or ("MAPFILE",)
    return [state.assign(names[0], *_lines(state))]


def _set(words: Sequence[str], state: ShellState) -> list[ShellState]:
    return [state.assign("@", *words[words.index("--") + 1 :]) if "--" in words else state]


def _shift(words: Sequence[str], state: ShellState) -> list[ShellState]:
    count = int(words[0][:9]) if words and words[0].isdecimal() else 1
    return [state.assign("@", *state.variables.get("@", ())[count:] or (UNKNOWN,))]


def _unset(words: Sequence[str], state: ShellState) -> list[ShellState]:
    return [state.assign_all(dict.fromkeys(words, ()))]


def _trap(words: Sequence[str], state: ShellState) -> list[ShellState]:
    return [replace(state, traps=state.traps + split_arguments(words).operands[:1])]


def _leave(_: Sequence[str], state: ShellState) -> list[ShellState]:
    return [replace(state, exited=True)]


def _print(words: Sequence[str], state: ShellState) -> list[ShellState]:
    return [state.printing("".join(item.removesuffix("\n") + "\n" for word in words for item in items(word)))]


def _nothing(_: Sequence[str], state: ShellState) -> list[ShellState]:
    return [state]


BUILTINS: dict[str, Builtin] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "read": _read,
    "mapfile": _mapfile,
    "readarray": _mapfile,
    "set": _set,
    "shift": _shift,
    "unset": _unset,
    "trap": _trap,
    "<print>": _print,
    "<set>": lambda words, state: [state.assign(*words)],
    **dict.fromkeys(["exit", "return", "break", "continue"], _leave),
    **dict.fromkeys([*DECLARERS, "shopt", "setopt", ":", "true", "false", "test", "[", "[[", "(("], _nothing),
}
