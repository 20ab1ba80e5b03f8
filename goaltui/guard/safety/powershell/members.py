"""What PowerShell's operators, and the .NET members that deal with files, give and do."""

import re
from collections.abc import Iterator, Sequence

from goaltui.guard.safety.placeholders import (
    DOWNLOADED,
    SOME,
    UNKNOWN,
    folder_of,
    is_unknown,
    items,
    join,
    last_name,
)
from goaltui.guard.safety.shell_state import MAX_STATES, ShellState
from goaltui.guard.shell.parser import MAX_BYTES
from goaltui.guard.shell.syntax import ITEM

# Each pattern is for `type::member`, or for `.member`, whose first argument is the object itself.
_SAME_VALUE = re.compile(
    r"\.(fullname|path|pspath|providerpath|source|tostring|trim\w*|to(lower|upper)\w*|replace|value|id"
    r"|processid|owningprocess|\w+(allhosts|currenthost))|io\.(file|directory)info::new"
    r"|(management\.automation\.)?scriptblock::create"
)
_WRITES_FIRST = re.compile(
    r"io\.(file|directory)::(write|append|create|openwrite|set|encrypt)\w*|io\.streamwriter::new|\.create"
)
_WRITES_SECOND = re.compile(r"io\.compression\.zipfile::(extractto|createfrom)directory|\.save(as)?")
_DELETES = re.compile(r"io\.(file|directory)::delete|\.delete|.*fileio\.filesystem::delete(file|directory)")
_MOVES = re.compile(r"io\.(file|directory)::move|io\.file::replace|\.moveto")
_DOWNLOADS = re.compile(r"\.(download(string|data)|get(string|bytearray|stream)async|openread)")
_MAKES_A_NAME = re.compile(r"guid::newguid|io\.path::getrandomfilename|datetime::\w+|\.(basename|extension)")


def operators(words: Sequence[str]) -> str:
    """Works out `a + b -f c` from left to right, as far as it may give a path or code."""
    value = words[0]
    for operator, right in zip(words[1::2], words[2::2], strict=False):
        match operator:
            case _ if len(value) > MAX_BYTES:
                return UNKNOWN
            case "+":
                value += ITEM * (ITEM in value + right) + right
            case "-f":
                for index, item in enumerate(items(right)[:9]):
                    value = re.sub(rf"\{{{index}(:[^{{}}]*+)?\}}", item.replace("\\", "/"), value, count=4)
            case "?":
                value = right
            case ":" | "??":
                value += ITEM + right
            case "-join":
                value = value.replace(ITEM, right[:16])
            case ".." | "-" | "*" | "/" | "%":
                value = SOME
            case "-replace" | "-creplace" | "-ireplace" | "-split" | "-as":
                pass  # Editing a path is taken to leave it in the same folder.
            case _:
                value = UNKNOWN
    return value


def member_commands(member: str, arguments: Sequence[str], state: ShellState) -> Iterator[Sequence[str]]:
    """Yields the sh commands that do what a property or a method does."""
    first, second, third = (*arguments, "", "", "")[:3]
    if _DELETES.fullmatch(member):
        if first != UNKNOWN or not member.startswith("."):  # An unknown object need not be a file.
            yield ("rm", "-r" if second else "-f", "--", *items(first))
    elif _MOVES.fullmatch(member):
        yield ("mv", "--", first, second)
    elif member in ("io.file::copy", ".copyto"):
        yield ("cp", "--", first, second)
    elif _WRITES_FIRST.fullmatch(member):
        yield ("touch", "--", first)
    elif _WRITES_SECOND.fullmatch(member):
        yield ("touch", "--", second)
    elif member in (".deletefolder", ".deletefile"):
        yield ("rm", "-r", "--", second)
    elif member in (".downloadfile", ".downloadfileasync"):
        yield ("touch", "--", third)
    elif member == ".kill":
        yield ("kill", "--", *items(first))
    elif member == "environment::setenvironmentvariable" and third.lower() not in ("", "process"):
        yield ("setx", first)
    elif member in (".invoke", ".invokescript") and (code := second if "script" in member else first):
        yield (code, *arguments[1:]) if code.startswith("{") else ("eval", code)
    elif member == ".foreach" and second.startswith("{"):
        for item in items(first)[:MAX_STATES]:
            yield from (("<set>", "_", item), (second,))
    else:
        yield ("<print>", *_values(member, arguments, state))


def _values(member: str, arguments: Sequence[str], state: ShellState) -> list[str]:
    subjects = items(arguments[0]) if arguments else []
    if _DOWNLOADS.fullmatch(member) or any(DOWNLOADED in argument for argument in arguments):
        return [DOWNLOADED]
    if _SAME_VALUE.fullmatch(member):
        return subjects
    if _MAKES_A_NAME.fullmatch(member):
        return [SOME]
    match member:
        case ".name" | "io.path::getfilename":
            return [path if is_unknown(path) else last_name(path) for path in subjects]
        case ".parent" | ".directory" | ".directoryname" | "io.path::getdirectoryname":
            return list(map(folder_of, subjects))
        case ".where":
            return [path.replace("*", SOME) for path in subjects]
        case "io.path::combine" | "io.path::join":
            return [join(*arguments)]
        case "io.path::getfullpath":
            return [join(state.directory, *subjects)]
        case "io.path::gettemppath":
            return [state.value("TMPDIR") + "/"]
        case "io.path::gettempfilename":
            return [join(state.value("TMPDIR"), SOME)]
        case "environment::getenvironmentvariable" if subjects:
            return [state.value(subjects[0].upper())]
        case "environment::getfolderpath":
            return [join(state.value("HOME"), SOME)]
        case "environment::currentdirectory" | "io.directory::getcurrentdirectory":
            return [state.directory]
        case _ if member.startswith("environmentvariabletarget::"):
            return [member.rpartition(":")[2]]
    return [UNKNOWN]
