"""Keeps the machine from going to sleep. Whatever ends this process also lets the machine go."""

import subprocess
import sys
from contextlib import suppress

# Each of these holds the machine while its command runs. That is `cat`, which ends when its input is closed.
_INHIBITOR = (
    ("caffeinate", "-i")
    if sys.platform == "darwin"
    else ("systemd-inhibit", "--what=idle:sleep", "--who=goaltui", "--why=A goal is at work")
)
_ES_CONTINUOUS, _ES_SYSTEM_REQUIRED = 0x80000000, 0x1
_PROBE_SECONDS = 10


class WakeLock:
    """Use it from one thread, since Windows ties the request to that."""

    def __init__(self) -> None:
        self._held = False
        self._inhibitor: subprocess.Popen[bytes] | None = None

    def set(self, *, held: bool) -> None:
        """Hold the machine awake, or let it go. `problem` tells whether holding can work here."""
        if held == self._held:
            return
        self._held = held
        if sys.platform == "win32":
            import ctypes

            ctypes.windll.kernel32.SetThreadExecutionState(
                ctypes.c_uint(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED * held)
            )
        elif held:
            with suppress(OSError):
                self._inhibitor = subprocess.Popen(
                    [*_INHIBITOR, "cat"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
        elif self._inhibitor and self._inhibitor.stdin:
            self._inhibitor.stdin.close()
            self._inhibitor = None


def problem() -> str:
    """Say why this machine can't be kept awake, by trying it. Empty if it can."""
    if sys.platform == "win32":
        return ""
    try:
        tried = subprocess.run(
            [*_INHIBITOR, "true"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return f"`{_INHIBITOR[0]}` can't be run"
    return f"`{_INHIBITOR[0]}` failed: {tried.stderr.strip()}" if tried.returncode else ""
