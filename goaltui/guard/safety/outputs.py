"""What programs print, where that may become a path or code: `$(mktemp -d)`, `find | xargs`, `curl | sh`."""

import re
from collections.abc import Callable, Sequence

from goaltui.guard.safety.find import found_by_fd, found_by_find
from goaltui.guard.safety.kills import narrowed, selected_by, selection
from goaltui.guard.safety.placeholders import DOWNLOADED, SOME, UNKNOWN, folder_of, join, last_name
from goaltui.guard.safety.protection import GLOB
from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.shell.options import split_arguments
from goaltui.guard.shell.words import unescape

PROJECT = "<project>"
"""The key among a state's variables for the project's root. No real variable can have it."""

# These print where something is installed, which is taken to be outside the project.
_LOCATORS = {
    *("which", "whence", "command -v", "type -p", "locate", "brew --prefix", "brew --cache"),
    *("pip cache", "pyenv root", "go env", "conda info", "npm config", "yarn global", "pnpm store"),
}
_FORMAT = re.compile(r"%[-\d.]{0,9}[a-z]")
_GREP_VALUED = (
    *("-e", "-f", "-m", "-A", "-B", "-C", "-g", "-t"),
    *("--regexp", "--glob", "--include", "--exclude"),
)


def output_of(program: str, words: Sequence[str], state: ShellState) -> str:
    if program in _LOCATORS or f"{program} {words[0] if words else ''}" in _LOCATORS:
        return f"/{SOME}/{SOME}\n"
    if program in ("mkdir", "touch", "rm", "cp", "mv", "ln"):
        return ""
    if program in ("pgrep", "pidof", "lsof", "fuser", "ps"):
        return " ".join(selected_by(program, words, state.directory) or [UNKNOWN]) + "\n"
    if printer := _PRINTERS.get(program):
        return printer(words, state).removesuffix("\n") + "\n"
    return (DOWNLOADED if DOWNLOADED in state.stdin else UNKNOWN) + "\n"


def _echo(words: Sequence[str], _: ShellState) -> str:
    return unescape(" ".join(words[1:] if words and words[0] in ("-n", "-e", "-en", "-ne") else words))


def _printf(words: Sequence[str], _: ShellState) -> str:
    template, *values = words or [""]
    template, rest = unescape(template).replace("\0", "\n"), iter(values)
    rounds = -(-len(values) // blanks) if (blanks := len(_FORMAT.findall(template))) else 1
    return "".join(_FORMAT.sub(lambda _: next(rest, ""), template) for _ in range(min(rounds or 1, 16)))


def _cat(words: Sequence[str], state: ShellState) -> str:
    files = [file for file in split_arguments(words).operands if file != "-"]
    if files and "pid" in last_name(files[0]):
        return selection(file=join(state.directory, files[0]))
    return UNKNOWN if files else state.stdin


def _some_lines(_: Sequence[str], state: ShellState) -> str:
    return state.stdin.replace("*", SOME)


def _edited_lines(words: Sequence[str], state: ShellState) -> str:
    """Gives what `awk` or `sed` prints. An edited path is assumed to stay in the same folder."""
    script, *files = split_arguments(words, ("-F", "-v")).operands or ("",)
    if files:
        return UNKNOWN
    return state.stdin if script.startswith(("{", "s")) else _some_lines(words, state)


def _du(words: Sequence[str], _: ShellState) -> str:
    return "\n".join(join(root, SOME) for root in split_arguments(words, ("-d",)).operands or ["."])


def _grep(words: Sequence[str], state: ShellState) -> str:
    arguments = split_arguments(words, _GREP_VALUED)
    if not arguments.has("-l", "-L", "--files-with-matches", "--files"):
        pattern = "|".join(arguments.values("-e", "--regexp") or arguments.operands[:1])
        return state.stdin if arguments.has("-v") else narrowed(_some_lines(words, state), pattern)
    roots = arguments.operands[0 if arguments.has("-e", "--regexp", "--files") else 1 :]
    return "\n".join(join(root, SOME) for root in roots or ["."])


def _ls(words: Sequence[str], _: ShellState) -> str:
    arguments = split_arguments(words)
    return "\n".join(
        path if arguments.has("-d") or GLOB.search(path) or "." in last_name(path)[1:] else UNKNOWN
        for path in [path for path in arguments.operands if path != "."] or ["*"]
    )


def _git(words: Sequence[str], state: ShellState) -> str:
    arguments = split_arguments(words, ("-C", "-c"))
    subcommand, *operands = arguments.operands or ("",)
    if arguments.has("--show-toplevel"):
        project = state.value(PROJECT)
        directory = join(state.directory, *arguments.values("-C"))
        return project if f"{directory}/".startswith(f"{project}/") else directory
    if arguments.has("--git-dir"):
        return join(state.value(PROJECT), ".git")
    if subcommand == "ls-files" or arguments.has("--name-only"):
        narrowed = set(operands) - {".", "HEAD"} or arguments.has("-d", "--deleted", "-i", "--diff-filter")
        return SOME if narrowed else "*"
    return SOME if subcommand in ("rev-parse", "describe", "branch", "grep") else UNKNOWN


def _mktemp(words: Sequence[str], state: ShellState) -> str:
    arguments = split_arguments(words, ("-p", "--suffix"))
    folders = [folder for folder in arguments.values("-p", "--tmpdir") if folder]
    if not folders and (arguments.has("-t", "--tmpdir") or not arguments.operands):
        folders = [state.value("TMPDIR")]
    return join(*folders, (*arguments.operands, "tmp.")[0] + SOME)


def _each(change: Callable[[str, ShellState], str]) -> Callable[[Sequence[str], ShellState], str]:
    return lambda words, state: change((*split_arguments(words).operands, UNKNOWN)[0], state)


_PRINTERS: dict[str, Callable[[Sequence[str], ShellState], str]] = {
    "echo": _echo,
    "print": lambda words, _: "\n".join(split_arguments(words).operands),
    "printf": _printf,
    "cat": _cat,
    "ls": _ls,
    "du": _du,
    "git": _git,
    "mktemp": _mktemp,
    "pwd": lambda _, state: state.directory,
    "find": lambda words, _: "\n".join(found_by_find(words)),
    "basename": _each(lambda path, _: last_name(path).replace("*", SOME)),
    "dirname": _each(lambda path, _: folder_of(path)),
    **dict.fromkeys(["realpath", "readlink"], _each(lambda path, state: join(state.directory, path))),
    **dict.fromkeys(["fd", "fdfind"], lambda words, _: "\n".join(found_by_fd(words))),
    **dict.fromkeys(["grep", "egrep", "rg"], _grep),
    **dict.fromkeys(["awk", "sed"], _edited_lines),
    **dict.fromkeys(["head", "tail"], _some_lines),
    **dict.fromkeys(["sort", "uniq", "tac", "tee", "tr", "cut"], lambda _, state: state.stdin),
    **dict.fromkeys(["date", "seq", "uname", "hostname", "id", "nproc", "uuidgen"], lambda *_: SOME),
    "whoami": lambda _, state: state.value("USER"),
    **dict.fromkeys(["curl", "wget", "fetch", "http", "https", "xh", "nc", "ncat"], lambda *_: DOWNLOADED),
}
