"""Which shells speak the language that the parser reads."""

from pathlib import PureWindowsPath

SH_LIKE = frozenset({"sh", "ash", "bash", "dash", "ksh", "ksh93", "mksh", "oksh", "yash", "zsh"})


def is_sh_like(shell: str) -> bool:
    """`shell` is a name or a path of any system, such as `zsh`, `/bin/bash-5.2` or `C:\\Git\\bash.exe`."""
    name = PureWindowsPath(shell.strip()).name.lower().removesuffix(".exe")
    return name.strip("-").partition("-")[0] in SH_LIKE
