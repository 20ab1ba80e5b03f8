"""Runs one program under rules of its own. It is for mounts that no keeper can see."""

import os
import signal
import sys

from goaltui.guard.execution.linux import CANNOT_RUN, landlock

_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def main() -> None:
    """Becomes the program after `--`, which may write only to the places before it."""
    split = sys.argv.index("--")
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        landlock.limit_signals()
        landlock.limit_writes(sys.argv[1:split])
        os.execv(sys.argv[split + 1], sys.argv[split + 1 :])
    except OSError as error:
        print(f"goaltui: the sandbox could not run the command: {error}.", file=sys.stderr)
        sys.exit(CANNOT_RUN)
