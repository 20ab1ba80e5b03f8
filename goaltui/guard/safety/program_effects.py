"""Turns one program and its words into actions. Programs that run other code are handled here."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from goaltui.guard.safety.find import fd_actions, find_actions, run_for_each
from goaltui.guard.safety.git_effects import git_actions
from goaltui.guard.safety.inline import inline_actions
from goaltui.guard.safety.placeholders import DOWNLOADED, UNKNOWN
from goaltui.guard.safety.programs import PROGRAMS
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.safety.touches import (
    RUNS_DOWNLOAD,
    Access,
    Denied,
    ProgramAction,
    RunProgram,
    RunShell,
    Touch,
)
from goaltui.guard.shell.dialect import SH_LIKE
from goaltui.guard.shell.options import split_arguments
from goaltui.guard.shell.words import StepBudget


@dataclass(frozen=True)
class Interpreter:
    language: str
    """Which reader suits its code, if any."""
    code: tuple[str, ...]
    valued: tuple[str, ...] = ()


_NODE = Interpreter("node", ("-e", "--eval", "-p", "--print", "-pe"), ("-r", "--require", "--import"))
_INTERPRETERS = {
    **dict.fromkeys(["python", "pypy"], Interpreter("python", ("-c",), ("-W", "-X"))),
    **dict.fromkeys(["node", "nodejs", "bun", "tsx", "ts-node"], _NODE),
    **dict.fromkeys(["perl", "ruby"], Interpreter("python", ("-e", "-E"), ("-I", "-M", "-r"))),
    "php": Interpreter("", ("-r",), ("-d",)),
    "fish": Interpreter("", ("-c",)),
    "pwsh": Interpreter("", ("-c", "-Command")),
}
_VARIANT = re.compile(r"(python|pypy|pip)[\d.]+|(mkfs|newfs)[._].*")
_AWK_REDIRECT = re.compile(r'print[^;{}>]{0,200}+>>? ?"([^"]{1,200})"')
_XARGS_VALUED = ("-I", "-J", "-n", "-P", "-L", "-s", "-d", "-E", "-a", "-j", "--max-args", "--max-procs")
_READ_ONLY_GOALTUI = frozenset(
    {"status", "log", "report", "diff", "checkpoints", "explain", "doctor", "demo"}
)


def actions_of(
    name: str, words: Sequence[str], state: ShellState, pipes: Mapping[str, str], budget: StepBudget
) -> Iterator[ProgramAction]:
    """Yields what a program does. `pipes` holds what can be read from each process substitution."""
    if variant := _VARIANT.fullmatch(name):
        name = variant[1] or variant[2]
    if name == "git":
        yield from git_actions(words, state.value("HOME"))
        return
    for subcommands in range(3):
        if program := PROGRAMS.get(" ".join([name, *words[:subcommands]])):
            yield from program.touches(words[subcommands:])
            break
    inputs = {**pipes, "-": state.stdin, "/dev/stdin": state.stdin}
    match name:
        case _ if name in SH_LIKE:
            yield from _shell(words, inputs)
        case _ if name in _INTERPRETERS:
            yield from _interpreter(_INTERPRETERS[name], words, state, inputs, budget)
        case "source" | "." if words and words[0] in inputs:
            yield RunShell(inputs[words[0]])
        case "su" | "runuser" | "sudo":  # `sudo` comes here only without a command.
            yield from map(RunShell, _command_option(words) or [state.stdin])
        case "flock":
            yield from map(RunShell, _command_option(words[:4]))
            yield RunProgram(split_arguments(words, ("-w", "-E"), mixed=False).operands[1:])
        case "tmux" if words and words[0] in ("new", "new-session", "new-window"):
            yield RunShell(
                " ".join(split_arguments(words[1:], ("-s", "-n", "-t", "-c"), mixed=False).operands)
            )
        case "awk" | "gawk":
            yield from (Touch(Access.WRITE, path) for word in words for path in _AWK_REDIRECT.findall(word))
        case "deno" if words and words[0] == "run":
            yield RunProgram(split_arguments(words[1:]).operands[:1])  # The script may be a URL.
        case "watch":
            yield RunShell(" ".join(split_arguments(words, ("-n", "--interval"), mixed=False).operands))
        case "xargs" | "parallel":
            yield from _xargs(words, state.stdin)
        case "find" | "gfind":
            yield from find_actions(words)
        case "fd" | "fdfind":
            yield from fd_actions(words)
        case "goaltui":
            operands = split_arguments(words).operands
            if operands and operands[0] not in _READ_ONLY_GOALTUI and not {"--help", "--dry-run"} & {*words}:
                raise Denied(
                    "only the user may change a goal or the install with `goaltui`; use the goal tools"
                )
        case "pip" | "pipx" | "uv" if "uninstall" in words and "goaltui" in words:
            raise Denied("only the user may uninstall goaltui")


def _command_option(words: Sequence[str]) -> list[str]:
    return split_arguments(words, ("-c", "--command")).values("-c", "--command")


def _shell(words: Sequence[str], inputs: Mapping[str, str]) -> Iterator[ProgramAction]:
    arguments = split_arguments(words, ("-o", "-O", "--rcfile"), mixed=False)
    script, *rest = arguments.operands or ("-",)
    if arguments.has("-n"):
        return
    if arguments.has("-c"):
        yield RunShell(script, tuple(rest))
    elif arguments.has("-s"):
        yield RunShell(inputs["-"], ("sh", *arguments.operands))
    elif script in inputs:
        yield RunShell(inputs[script], ("sh", *rest))


def _interpreter(
    interpreter: Interpreter,
    words: Sequence[str],
    state: ShellState,
    inputs: Mapping[str, str],
    budget: StepBudget,
) -> Iterator[ProgramAction]:
    if "-m" in takewhile(lambda word: word.startswith("-"), words):
        yield RunProgram(tuple(words[words.index("-m") + 1 :]))
        return
    arguments = split_arguments(words, interpreter.code + interpreter.valued, mixed=False)
    script = (*arguments.operands, "-")[0]
    for code in arguments.values(*interpreter.code) or [
        inputs.get("-" if script.startswith("-") else script, "")
    ]:
        if code.startswith(DOWNLOADED):
            raise Denied(RUNS_DOWNLOAD)
        if interpreter.language:
            yield from inline_actions(interpreter.language, code, state, budget)


def _xargs(words: Sequence[str], stdin: str) -> Iterator[ProgramAction]:
    arguments = split_arguments(words, _XARGS_VALUED, mixed=False)
    command, items = arguments.operands, [UNKNOWN] if arguments.has("-a") else stdin.splitlines()
    if ":::" in command:
        command, items = command[: command.index(":::")], list(command[command.index(":::") + 1 :])
    blanks = arguments.values("-I", "-J") or ["{}"] * any("{}" in word for word in command)
    if blanks and blanks[0]:
        yield from run_for_each(command, blanks[0], items)
    elif command:
        yield RunProgram((*command, *" ".join(items).split()))
