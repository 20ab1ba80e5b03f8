"""Turns one program and its words into actions. Programs that run other code are handled here."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from goaltui.guard.safety.denials import Denied, runs_download
from goaltui.guard.safety.find import fd_actions, find_actions, run_for_each
from goaltui.guard.safety.git_effects import git_actions
from goaltui.guard.safety.inline import inline_actions
from goaltui.guard.safety.irreversible import irreversible_actions
from goaltui.guard.safety.kills import kill_actions
from goaltui.guard.safety.placeholders import DOWNLOADED, UNKNOWN
from goaltui.guard.safety.powershell.shells import cmd_actions, powershell_actions
from goaltui.guard.safety.programs import PROGRAMS
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.safety.touches import Access, ProgramAction, RunProgram, RunShell, Touch
from goaltui.guard.shell.dialect import DIALECTS, Dialect
from goaltui.guard.shell.options import split_arguments
from goaltui.guard.shell.scanner import StepBudget


@dataclass(frozen=True)
class Interpreter:
    language: str
    """Which reader suits its code, if any."""
    code: tuple[str, ...]
    valued: tuple[str, ...] = ()


_MODULE_OPTION = re.compile(r"-[BEIOPSsu]*m")
_NODE = Interpreter("node", ("-e", "--eval", "-p", "--print", "-pe"), ("-r", "--require", "--import"))
_INTERPRETERS = {
    **dict.fromkeys(["python", "pypy", "py"], Interpreter("python", ("-c",), ("-W", "-X"))),
    **dict.fromkeys(["node", "nodejs", "bun", "tsx", "ts-node"], _NODE),
    **dict.fromkeys(["perl", "ruby"], Interpreter("python", ("-e", "-E"), ("-I", "-M", "-r"))),
    "php": Interpreter("", ("-r",), ("-d",)),
    "fish": Interpreter("", ("-c",)),
}
_VARIANT = re.compile(
    r"(python|pypy|pip)[\d.]+|(mkfs|newfs)[._].*|(gradlew|mvnw)\.bat"
    r"|g(rm|rmdir|cp|mv|ln|sed|awk|tar|find|xargs|chmod|chown|dd|install|touch|tee|truncate|mkdir|shred)"
)
_BSD_SUFFIX = re.compile(r"\.[\w.-]{1,12}|~")
_AWK_REDIRECT = re.compile(r'print[^;{}>]{0,200}+>>? ?"([^"]{1,200})"')
_XARGS_VALUED = (
    *("-I", "-J", "-n", "-P", "-L", "-s", "-d", "-E", "-a", "-j", "-R", "-S"),
    *("--max-args", "--max-procs"),
)
_READ_ONLY_GOALTUI = frozenset(
    {"status", "log", "report", "diff", "checkpoints", "explain", "doctor", "demo"}
)


def actions_of(
    name: str, words: Sequence[str], state: ShellState, pipes: Mapping[str, str], budget: StepBudget
) -> Iterator[ProgramAction]:
    """Yields what a program does. `pipes` holds what can be read from each process substitution."""
    if variant := _VARIANT.fullmatch(name):
        name = variant[variant.lastindex or 0]
    if name == "git":
        yield from git_actions(words, state.value("HOME"))
        return
    if name == "sed":
        words = _without_backup_suffix(words)
    yield from irreversible_actions(name, words, state.stdin)
    for subcommands in range(3):
        if program := PROGRAMS.get(" ".join([name, *words[:subcommands]])):
            yield from program.touches(words[subcommands:])
            break
    inputs = {**pipes, "-": state.stdin, "/dev/stdin": state.stdin}
    match name:
        case _ if DIALECTS.get(name) is Dialect.POWERSHELL:
            yield from powershell_actions(words, state.stdin)
        case _ if name in DIALECTS:
            yield from _shell(words, inputs, DIALECTS[name])
        case "cmd":
            yield from cmd_actions(words)
        case "kill" | "pkill" | "killall" | "fuser" | "kill-port" | "taskkill":
            yield from kill_actions(name, list(words), state.directory)
        case "msiexec" | "mshta" if any(word.startswith(("http://", "https://")) for word in words):
            raise runs_download()
        case _ if name in _INTERPRETERS:
            yield from _interpreter(_INTERPRETERS[name], words, state, inputs, budget)
        case "source" | "." if words and words[0] in inputs:
            yield RunShell(inputs[words[0]], dialect=state.dialect)
        case "su" | "runuser" | "sudo":  # `sudo` comes here only without a command.
            yield from map(RunShell, _command_option(words) or [state.stdin])
        case "flock":
            yield from map(RunShell, _command_option(words[:4]))
            yield RunProgram(split_arguments(words, ("-w", "-E"), mixed=False).operands[1:])
        case "tmux" if words and words[0] in ("new", "new-session", "new-window"):
            command = split_arguments(words[1:], ("-s", "-n", "-t", "-c"), mixed=False).operands
            yield RunShell(" ".join(command))
        case "awk":
            yield from (Touch(Access.WRITE, path) for word in words for path in _AWK_REDIRECT.findall(word))
        case "deno" if words and words[0] == "run":
            yield RunProgram(split_arguments(words[1:]).operands[:1])  # The script may be a URL.
        case "watch":
            yield RunShell(" ".join(split_arguments(words, ("-n", "--interval"), mixed=False).operands))
        case "xargs" | "parallel":
            yield from _xargs(words, state.stdin)
        case "find":
            yield from find_actions(words)
        case "fd" | "fdfind":
            yield from fd_actions(words)
        case "goaltui":
            operands = split_arguments(words).operands
            if operands and operands[0] not in _READ_ONLY_GOALTUI and not {"--help", "--dry-run"} & {*words}:
                raise Denied(
                    "only the user may change a goal or the install with `goaltui`", "Use the goal tools."
                )
        case "pip" | "pipx" | "uv" if "uninstall" in words and "goaltui" in words:
            raise Denied("only the user may uninstall goaltui")


def _without_backup_suffix(words: Sequence[str]) -> list[str]:
    """Drops the suffix from GNU's `sed -i.bak`, and from BSD's `sed -i .bak` and `sed -I .bak`."""
    plain: list[str] = []
    for word in words:
        follows_option = plain and re.fullmatch(r"-\w*i", plain[-1])
        if in_place := re.match(r"(-[Enrsuz]*+)[iI]", word):
            plain.append(f"{in_place[1]}i")
        elif not (follows_option and _BSD_SUFFIX.fullmatch(word) and word != words[-1]):
            plain.append(word)
    return plain


def _command_option(words: Sequence[str]) -> list[str]:
    return split_arguments(words, ("-c", "--command")).values("-c", "--command")


def _shell(words: Sequence[str], inputs: Mapping[str, str], dialect: Dialect) -> Iterator[ProgramAction]:
    arguments = split_arguments(words, ("-o", "-O", "--rcfile"), mixed=False)
    script, *rest = arguments.operands or ("-",)
    if arguments.has("-n"):
        return
    if arguments.has("-c"):
        yield RunShell(script, tuple(rest), dialect=dialect)
    elif arguments.has("-s"):
        yield RunShell(inputs["-"], ("sh", *arguments.operands), dialect=dialect)
    elif script in inputs:
        yield RunShell(inputs[script], ("sh", *rest), dialect=dialect)


def _interpreter(
    interpreter: Interpreter,
    words: Sequence[str],
    state: ShellState,
    inputs: Mapping[str, str],
    budget: StepBudget,
) -> Iterator[ProgramAction]:
    option = next((index for index, word in enumerate(words) if _MODULE_OPTION.fullmatch(word)), None)
    if option is not None and not split_arguments(words[:option], interpreter.valued).operands:
        yield RunProgram(tuple(words[option + 1 :]))
        return
    arguments = split_arguments(words, interpreter.code + interpreter.valued, mixed=False)
    script = (*arguments.operands, "-")[0]
    piped = inputs.get("-" if script.startswith("-") else script, "")
    for code in arguments.values(*interpreter.code) or [piped]:
        if code.startswith(DOWNLOADED):
            raise runs_download()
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
