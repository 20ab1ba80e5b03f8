"""Finding and ending what a rig started.

Guards, shells and the background service detach and outlive their parents, so neither the process tree nor
the process group finds them. They do all inherit a variable that is unique to their rig.
"""

import contextlib
import os

import psutil

MARK = "GOALTUI_RIG"


def marked(value: str) -> set[psutil.Process]:
    """The live processes that inherited `MARK=value`, with their descendants."""
    found: set[psutil.Process] = set()
    born = psutil.Process().create_time()
    for pid in set(psutil.pids()) - {os.getpid()}:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.create_time() >= born and process.environ().get(MARK) == value:
                found.update([process, *process.children(recursive=True)])
    return {process for process in found if is_alive(process)}


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_marked(value: str) -> None:
    while processes := marked(value):  # One may have started another in the meantime.
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
