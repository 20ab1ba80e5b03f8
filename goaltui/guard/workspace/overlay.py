"""Mounts a writable layer over a folder, visible only to the processes that ask to see it.

This file is a script, run as `python -IS`, because only a process without threads may change its namespaces.
It needs Linux 5.11, and no privileges where the system allows user namespaces.

    overlay.py mount FOLDER LAYERS    Mount, print a line, and keep the mount until the input ends.
    overlay.py enter PID COMMAND...   Run a command where that process's mount is visible.
"""

import ctypes
import os
import signal
import sys

_NEW_USER, _NEW_MOUNTS = 0x10000000, 0x20000

# These functions use `os` alone: importing pathlib would double the time that a command takes to start.


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _mount(folder: str, layers: str) -> None:
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _NEW_USER | _NEW_MOUNTS)
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        os.write(os.open(f"/proc/self/{name}", os.O_WRONLY), text.encode())
    # The layers go by short names, since commas and colons in a path would be read as syntax.
    os.chdir(layers)
    os.symlink(folder, "lower")  # noqa: PTH211
    options = b"lowerdir=lower,upperdir=upper,workdir=work,userxattr"
    _call("mount", b"overlay", os.fsencode(folder), b"overlay", ctypes.c_ulong(0), options)
    print("mounted", flush=True)
    sys.stdin.read()


def _enter(pid: str, *command: str) -> None:
    directory = os.getcwd()  # noqa: PTH109
    for namespace in [os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "mnt")]:
        _call("setns", namespace, 0)
    os.chdir(directory)
    # Python ignores these signals, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    try:
        if sys.argv[1] == "mount":
            _mount(*sys.argv[2:])
        else:
            _enter(*sys.argv[2:])
    except OSError as error:
        sys.exit(f"goaltui's overlay failed: {error}")
