"""Which shell runs a command, and how it is called."""

import shutil
import sys
from pathlib import PureWindowsPath

# For commands that belong to no session, such as `notifyCommand`.
DEFAULT = "cmd" if sys.platform == "win32" else shutil.which("bash") or "/bin/sh"


def is_cmd(shell: str) -> bool:
    return _name(shell) == "cmd"


def options(shell: str) -> list[str]:
    """Returns the words that OpenCode puts between this shell and a command."""
    if _name(shell) in ("powershell", "pwsh"):
        return ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command"]
    return ["-c"]


def _name(shell: str) -> str:
    return PureWindowsPath(shell).stem.lower()
