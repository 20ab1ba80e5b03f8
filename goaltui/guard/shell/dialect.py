"""The shell languages that can be read, and which program speaks which."""

from enum import Enum, auto
from pathlib import PureWindowsPath


class Dialect(Enum):
    SH = auto()
    """bash, and the shells whose language it covers."""
    ZSH = auto()
    POWERSHELL = auto()


DIALECTS = {
    **dict.fromkeys(["sh", "ash", "bash", "dash", "ksh", "ksh93", "mksh", "oksh", "yash"], Dialect.SH),
    "zsh": Dialect.ZSH,
    **dict.fromkeys(["pwsh", "powershell"], Dialect.POWERSHELL),
}


def dialect_of(shell: str) -> Dialect | None:
    """Gives the language of a shell, such as `zsh` or `C:\\Git\\bash.exe`, or None if it can't be read."""
    name = PureWindowsPath(shell.strip()).name.lower().removesuffix(".exe")
    return DIALECTS.get(name.strip("-").partition("-")[0])
