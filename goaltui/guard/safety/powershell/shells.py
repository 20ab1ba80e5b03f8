"""How PowerShell and cmd start: their variables, and the code that their arguments give them."""

import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from goaltui.guard.safety.shell_state import ShellState
from goaltui.guard.safety.touches import RunShell
from goaltui.guard.shell.dialect import Dialect
from goaltui.guard.shell.syntax import Unparsable

_VALUED = re.compile(r"-(?:ex\w*|ep|w|win\w*|wd|wo\w*|o\w*|of|in\w*|if|v|version|config\w*|settings\w*)")
_MAX_CMD_LINE = 8191
# cmd's everyday commands are also aliases in PowerShell, so a few spellings are all that must change.
_CMD_SPELLINGS = [
    (r"%([A-Za-z_][\w()]{1,40})%", r"${env:\1}"),
    (r"(?<![&>])&(?!&)", ";"),
    (r"(?i)\bif\s++(?:/i\s++)?(?:not\s++)?(?:exist|defined|errorlevel)\s++(?:\"[^\"]*+\"|\S++)", ""),
    (r"(?i)\bfor\s[^()]{0,99}\([^()]{0,999}\)\s*+do\s++@?", ""),
    (r"%%?(?:~\w*)?[A-Za-z]\b", "$item"),
    (r"(?i)\$\{env:cd\}", "${pwd}"),
    (r"(?i)(?:^|(?<=[;&]))\s*+call\s", ""),
    (r"(?i)\becho\b[^;&|>]*+|\s<\s*+\S++", " echo "),
    (r"^\s*+(?=\")", "& "),
]
# PowerShell's own variables are in lower case, and the environment's in upper case.
_USUAL_VALUES = {
    "USERPROFILE": "{HOME}",
    "HOMEPATH": "{HOME}",
    "APPDATA": "{HOME}/AppData/Roaming",
    "LOCALAPPDATA": "{HOME}/AppData/Local",
    "ONEDRIVE": "{HOME}/OneDrive",
    "profile": "{HOME}/Documents/PowerShell/profile.ps1",
    "TEMP": "{TMPDIR}",
    "TMP": "{TMPDIR}",
    "USERNAME": "{USER}",
    "SYSTEMDRIVE": "C:",
    "SYSTEMROOT": "C:/Windows",
    "WINDIR": "C:/Windows",
    "PROGRAMFILES": "C:/Program Files",
    "PROGRAMFILES(X86)": "C:/Program Files (x86)",
    "PROGRAMDATA": "C:/ProgramData",
    "ALLUSERSPROFILE": "C:/ProgramData",
    "PUBLIC": "C:/Users/Public",
    "HOMEDRIVE": "",
    "pshome": "C:/Program Files/PowerShell",
    "psscriptroot": "",  # It is empty outside a script file.
}


def in_dialect(state: ShellState, dialect: Dialect) -> ShellState:
    """Gives the state in which a new shell starts. PowerShell gets the usual values of Windows' folders."""
    if dialect is Dialect.POWERSHELL and state.dialect is not dialect:
        known = {name: state.value(name) for name in ("HOME", "TMPDIR", "USER")}
        state = state.assign_all({name: (value.format(**known),) for name, value in _USUAL_VALUES.items()})
    return replace(state, dialect=dialect)


def powershell_actions(words: Sequence[str], stdin: str) -> Iterator[RunShell]:
    rest = iter(words)
    for word in rest:
        option = re.sub("^(--|/)", "-", word.lower())
        if len(option) > 1 and ("-encodedcommand".startswith(option) or option == "-ec"):
            with suppress(ValueError):
                yield RunShell(b64decode(next(rest, "")).decode("utf-16-le"), dialect=Dialect.POWERSHELL)
            return
        if len(option) > 1 and "-file".startswith(option):
            return
        if _VALUED.fullmatch(option):
            next(rest, "")
        elif not option.startswith("-") or option == "-":
            code = stdin if word == "-" else " ".join([word, *rest])
            yield RunShell(f"& {code}" if code.startswith("{") else code, dialect=Dialect.POWERSHELL)
            return
    yield RunShell(stdin, dialect=Dialect.POWERSHELL)


def cmd_actions(words: Sequence[str]) -> Iterator[RunShell]:
    start = next((index + 1 for index, word in enumerate(words) if re.fullmatch("//?[cCkK]", word)), None)
    if start and (command := words[start:]):
        code = " ".join(f'"{word}"' if " " in word and command[1:] else word for word in command)
        if len(code) > _MAX_CMD_LINE:
            raise Unparsable("it is longer than cmd accepts")
        for spelling, replacement in _CMD_SPELLINGS:
            code = re.sub(spelling, replacement, code)
        yield RunShell(code, dialect=Dialect.POWERSHELL)
