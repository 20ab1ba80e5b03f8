"""Starts a goal's shells under the sandbox's rules, as launchers ask for them.

Landlock's rules hold for one thread and all that it starts, and can never be widened. So each set of writable
places has a thread of its own. All of those descend from one whose only rule is that no signal leaves it.
Thus a server that was started before a change to `allowWrite` can still be stopped after it.

A keeper outlives the guard and the host. It ends once it has no process left to keep, and either its folder
is gone or nobody has called for a while. The next launcher that finds none starts one.
"""

import ctypes
import fcntl
import os
import select
import signal
import sys
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from goaltui.guard.execution.linux import landlock
from goaltui.guard.execution.linux.calls import Call

_REQUESTS = Path("requests")  # The keeper's standard input.
_SIGN = Path("keeper")  # A link to the keeper's folder in /proc, by which launchers know that it lives.
_IDLE_SECONDS = 900
_LOOK_MS = 2000
_PIPE_BYTES = 65536
_PR_SET_NAME, _PR_SET_CHILD_SUBREAPER = 15, 36


def main() -> None:
    """Leaves a keeper behind in the given folder, unless another launcher was quicker."""
    os.chdir(sys.argv[1])
    with Path("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with suppress(OSError):
            if _REQUESTS.samefile(_SIGN / "fd/0"):
                return
        for stale in (_SIGN, _REQUESTS):
            stale.unlink(missing_ok=True)
        os.mkfifo(_REQUESTS, 0o600)
        os.dup2(os.open(_REQUESTS, os.O_RDWR), 0)
        os.setsid()  # The host may end the launcher's group at any moment.
        if keeper := os.fork():
            _SIGN.symlink_to(f"/proc/{keeper}")
            return
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    _rename(b"goaltui keeper")
    _Keeper().serve()


def _rename(title: bytes) -> None:
    """Replaces this process's names, so that `pkill python` and `pgrep -f python` pass it by."""
    landlock.libc.prctl(_PR_SET_NAME, title.replace(b" ", b"-"))
    start, end = map(int, Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[45:47])
    ctypes.memmove(start, title.ljust(end - start, b"\0"), end - start)


class _Keeper:
    def __init__(self) -> None:
        self._calls: dict[int, Call] = {}  # By the launcher's pid.
        self._last_call = time.monotonic()
        self._first_thread = ThreadPoolExecutor(1, initializer=landlock.limit_signals)
        self._threads: dict[str, ThreadPoolExecutor] = {}  # By their rules.
        self._child_ended, bell = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(bell)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # As a subreaper, it knows when the last daemon has ended.
        landlock.libc.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))

    def serve(self) -> None:
        while self._attend() or self._is_wanted():
            pass
        _SIGN.unlink(missing_ok=True)
        while self._attend():  # A launcher may have seen the sign just before it went.
            pass

    def _is_wanted(self) -> bool:
        return _REQUESTS.exists() and time.monotonic() - self._last_call < _IDLE_SECONDS

    def _attend(self) -> bool:
        """Waits a while for news, and deals with it. Tells whether any call or process is left."""
        watch = select.poll()
        for source in (0, self._child_ended):
            watch.register(source, select.POLLIN)
        for call in self._calls.values():
            watch.register(call.answers, select.POLLERR)
        ready = dict(watch.poll(_LOOK_MS))
        for launcher, call in list(self._calls.items()):
            if call.answers.fileno() in ready:  # The launcher has been killed.
                call.kill()
                self._calls.pop(launcher).close()
        if self._child_ended in ready:
            os.read(self._child_ended, _PIPE_BYTES)
        for request in os.read(0, _PIPE_BYTES).decode().splitlines() if 0 in ready else ():
            number, word = request.split()
            self._obey(int(number), word)
        has_children = self._reap()
        for launcher, call in list(self._calls.items()):
            if call.try_to_finish():
                self._calls.pop(launcher).close()
        return has_children or bool(self._calls)

    def _obey(self, launcher: int, word: str) -> None:
        self._last_call = time.monotonic()
        if word == "read":
            self._accept(launcher)
        elif not (call := self._calls.get(launcher)):
            return
        elif word == "start":
            try:
                self._thread_for(call).submit(call.start).result()
                call.answer(str(call.shell))
            except (OSError, BrokenExecutor) as error:
                call.answer(f"0 {error}")
        else:
            call.pass_on(signal.Signals[word])

    def _accept(self, launcher: int) -> None:
        try:
            self._calls[launcher] = Call(launcher)
        except (OSError, ValueError):  # The command line of a launcher that has died is empty.
            with suppress(OSError):
                os.kill(launcher, signal.SIGUSR1)

    def _thread_for(self, call: Call) -> ThreadPoolExecutor:
        if call.rules not in self._threads:
            thread = ThreadPoolExecutor(1)
            # An executor's thread is started by the one that gives it its first task.
            self._first_thread.submit(thread.submit, landlock.limit_writes, call.places).result().result()
            self._threads[call.rules] = thread
        return self._threads[call.rules]

    def _reap(self) -> bool:
        """Tells calls how their shells ended. Returns whether any process is still running."""
        while True:
            try:
                ended, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not ended:
                return True
            for call in self._calls.values():
                if call.shell == ended:
                    call.shell_ended(os.waitstatus_to_exitcode(status))
