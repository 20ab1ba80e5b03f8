"""Which processes a command would signal, and whether one of them is from outside the goal.

This matters only where the kernel doesn't confine the goal's signals. A program that lists processes, such as
`pgrep`, prints a selection in place of their ids, so that `kill $(pgrep node)` is read like `pkill node`.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from goaltui.guard.safety.denials import NeedsPermit
from goaltui.guard.safety.placeholders import UNKNOWN, is_unknown, join, show
from goaltui.guard.safety.touches import Kill
from goaltui.guard.shell.options import Arguments, split_arguments

T = TypeVar("T")

_SELECTION = re.compile(f"{UNKNOWN}processes:([0-9a-f]+)")
_REGEX_PIECE = re.compile(r"\[[^\]]*+\][*+?]?|\([^)]*+\)[*+?]?|\\?.[*+?]?", re.DOTALL)
_PGREP_VALUED = ("-u", "-U", "-G", "-P", "-g", "-s", "-t", "-F", "-d", "--signal", "--parent", "--pidfile")
_SIGNAL = re.compile(r"-(?:\d+|[A-Z]{3,}\d?)")


class Process(NamedTuple):
    pid: int
    name: str
    command_line: str
    group: int
    ports: Callable[[], Collection[int]]


Outsiders = Callable[[], Sequence[Process]]
"""Lists the running processes that the goal did not start."""


def selection(**conditions: str) -> str:
    """Writes conditions on processes as one word, which counts as unknown text anywhere but in a kill.

    `name`, `line` and `text` are globs for the name and the command line. `file` holds a process id.
    """
    if any(map(is_unknown, conditions.values())):
        return UNKNOWN
    return f"{UNKNOWN}processes:{json.dumps(conditions).encode().hex()}"


def narrowed(text: str, regex: str) -> str:
    """Gives what is left of a list of processes after `grep`."""
    globs = _globs(regex)
    return _SELECTION.sub(
        lambda found: " ".join(selection(**_read(found) | {"text": glob}) for glob in globs), text
    )


def _read(found: re.Match[str]) -> dict[str, str]:
    return dict(json.loads(bytes.fromhex(found[1])))


def _globs(regex: str) -> list[str]:
    """Widens a regular expression to globs, which can't take exponential time to match."""
    pieces = _REGEX_PIECE.findall(regex[:200].replace(r"\|", "|"))
    text = "".join(
        "*" if piece[0] == "(" or piece[-1] in "*+?" else piece.replace(".", "?") for piece in pieces
    )
    branches = text.replace("\\", "").split("|")[:8]
    return [f"*{branch}*".replace("*^", "").replace("$*", "") for branch in branches]


def selected_by(program: str, words: Sequence[str], directory: str) -> list[str]:
    """Gives the selections for what a program lists or signals."""
    match program:
        case "pgrep" | "pkill":
            return _by_pattern(split_arguments(_without_signal(words), _PGREP_VALUED), directory)
        case "pidof" | "killall":
            arguments = split_arguments(_without_signal(words), ("-u", "-s", "-t"))
            names = arguments.operands or ["*"] * arguments.has("-u")
            return [selection(name=name) for name in names]
        case "lsof" | "fuser" | "kill-port":
            ports = re.findall(r"(?:^|[\s:,])(\d{2,5})(?=$|[\s,]|/tcp|/udp)", " ".join(words))
            return [selection(port=port) for port in ports]
        case "ps" if not any(re.fullmatch(r"-\w*p\d*|--p?pid.*|\d+", word) for word in words):
            names = split_arguments(words, ("-C",)).values("-C")
            return [selection(name=name) for name in names or ["*"]]
    return []


def _without_signal(words: Sequence[str]) -> list[str]:
    return [word for word in words if not _SIGNAL.fullmatch(word)]


def _by_pattern(arguments: Arguments, directory: str) -> list[str]:
    if files := arguments.values("-F", "--pidfile"):
        return [selection(file=join(directory, files[0]))]
    selects = arguments.operands or arguments.has("-u", "-U")
    if not selects or arguments.has("-P", "--parent", "-g", "-s", "-t", "--help"):
        return []
    pattern = (*arguments.operands, "")[0]
    globs = _globs(f"^{pattern}$" if arguments.has("-x", "--exact") else pattern)
    return [selection(**{"line" if arguments.has("-f", "--full") else "name": glob}) for glob in globs]


def kill_actions(program: str, words: Sequence[str], directory: str) -> Iterator[Kill]:
    if words[:1] in (["-0"], ["-l"], ["-L"]) or words[:2] == ["-s", "0"]:
        return
    if program == "kill":
        skipped = 2 if words[:1] in (["-s"], ["-n"]) else int(len(words) > 1 and words[0].startswith("-"))
        yield Kill(tuple(words[skipped:]))
    elif program == "taskkill":
        pairs = [(option.lower().lstrip("/-"), value) for option, value in pairwise(words)]
        names = [selection(name=value) for option, value in pairs if option == "im"]
        yield Kill((*names, *(value for option, value in pairs if option == "pid")))
    elif program != "fuser" or split_arguments(words).has("-k", "--kill"):
        yield Kill(tuple(selected_by(program, words, directory)))


def check_kill(kill: Kill, outsiders: Outsiders) -> None:
    """Raises `NeedsPermit` if the kill would reach a process from outside the goal."""
    words = " ".join(kill.targets).split()
    wanted = [conditions for word in words[:64] if (conditions := _conditions(word))]
    for process in outsiders() if wanted else ():
        if any(all(_meets(process, *each) for each in conditions.items()) for conditions in wanted):
            raise NeedsPermit(
                f"it signals process {process.pid} ({show(process.name)}), which this goal did not start",
                "Signal only what you started, by its process id. If a port is taken, use another.",
            )


def _conditions(target: str) -> dict[str, str]:
    if found := _SELECTION.fullmatch(target):
        conditions = _read(found)
        if "file" not in conditions:
            return conditions
        target = _first_word(conditions["file"])
    if target == "-1":
        return {"name": "*"}
    if re.fullmatch(r"-?[1-9]\d{0,9}", target):
        return {"group": target[1:]} if target.startswith("-") else {"pid": target}
    return {}


def _first_word(file: str) -> str:
    with suppress(OSError, ValueError, IndexError):
        if Path(file).is_file() and Path(file).stat().st_size < 4096:
            return Path(file).read_text().split()[0]
    return ""


def _meets(process: Process, kind: str, value: str) -> bool:
    match kind:
        case "pid":
            return process.pid == int(value)
        case "parent":  # The guard and the model's shells are children of the same process.
            return process.pid == os.getppid()
        case "group":
            return process.group == int(value)
        case "port":
            return value in map(str, process.ports())
        case "name":
            return fnmatchcase(process.name.lower().removesuffix(".exe"), value.lower().removesuffix(".exe"))
    return fnmatchcase(process.command_line.lower(), value.lower())


def processes_outside(sessions: Collection[str], since: float) -> list[Process]:
    """Lists the processes that were not started, from `since` on, by a shell of one of the sessions."""
    import psutil  # Few commands need it, and it is slow to import.

    def ask(question: Callable[[], T]) -> T | None:
        with suppress(psutil.Error, OSError):  # The process has ended, or the system won't say.
            return question()
        return None

    def is_inside(process: psutil.Process | None) -> bool:
        # The system gives start times to within a second or so.
        if not (sessions and process) or (ask(process.create_time) or 0) < since - 2:
            return False
        mark = (ask(process.environ) or {}).get("OPENCODE_SESSION_ID")
        # A server may overwrite its own environment, so its parents are asked too.
        return mark in sessions or is_inside(ask(process.parent))

    def describe(process: psutil.Process) -> Process:
        words = ask(process.cmdline) or []
        name = ask(process.name) or Path(*words[:1]).name
        group = 0 if sys.platform == "win32" else ask(partial(os.getpgid, process.pid)) or 0

        def ports() -> list[int]:
            return [each.laddr.port for each in ask(process.net_connections) or () if each.laddr]

        return Process(process.pid, name, " ".join(words or [name])[:2000], group, ports)

    running = (each for each in psutil.process_iter() if ask(each.status) != psutil.STATUS_ZOMBIE)
    return [describe(each) for each in running if not is_inside(each)]
