"""Which shell runs a command, and how it is called."""

import shutil
import sys
from pathlib import PureWindowsPath

# For commands that belong to no session, such as `notifyCommand`.
DEFAULT = "cmd" if sys.platform == "win32" else shutil.which("bash") or "/bin/sh"


def arguments(shell: str, command: str) -> list[str]:
    """Returns the arguments with which OpenCode has this shell run a command."""
    match PureWindowsPath(shell).stem.lower():
        case "cmd":
            return ["/c", command]
        case "powershell" | "pwsh":
            return ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", command]
        case _:
            return ["-c", command]
