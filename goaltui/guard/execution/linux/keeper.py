"""Lives under a sandbox's rules, and starts what launchers ask for.

A keeper outlives the guard and the host. It ends once it has no process left to keep, and either its folder
is gone or nobody has called for a while. The next launcher that finds none starts one.
"""

import _socket
import contextlib
import ctypes
import fcntl
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from goaltui.guard.execution.linux import RUN_MARK, landlock, launcher, program

FIRST = "signals"  # The socket of the keeper from which all others descend.
_IDLE_SECONDS = 900
_LOOK_SECONDS = 5
_PR_SET_NAME, _PR_SET_CHILD_SUBREAPER = 15, 36
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def start(key: str, places: list[str]) -> _socket.socket:
    """Starts the keeper for these places, and the first one if it is missing too. Returns a connection."""
    with Path("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if started_meanwhile := launcher.connect(key):
            return started_meanwhile
        variables = {name: value for name, value in os.environ.items() if name != RUN_MARK}
        with Path(os.devnull).open("r+") as null:
            first = launcher.connect(FIRST) or _start_first(variables, null.fileno())
            listener, connection = _listen(key)
            with listener:
                block = b"".join(os.fsencode(f"{name}={value}\0") for name, value in variables.items())
                streams = [listener.fileno(), null.fileno(), null.fileno(), os.open(".", os.O_PATH)]
                launcher.request(first, program("keep_writes", *places), block, streams)
        first.send(launcher.RELEASE)
        first.close()
        return connection


def _start_first(variables: dict[str, str], null: int) -> _socket.socket:
    listener, connection = _listen(FIRST)
    with listener:
        # The keeper is a grandchild, so that it doesn't end with this launcher's tree.
        if not (child := os.fork()):
            try:
                _spawn(program("keep_signals"), variables, [listener.fileno(), null, null])
            finally:
                os._exit(0)
    os.waitpid(child, 0)
    return connection


def _listen(name: str) -> tuple[socket.socket, socket.socket]:
    """Returns a socket for a keeper to listen on, and a connection that waits there for it."""
    Path(name).unlink(missing_ok=True)
    listener, connection = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    listener.bind(name)
    listener.listen()
    connection.connect(name)
    return listener, connection


def _spawn(words: list[str], variables: dict[str, str], streams: list[int]) -> int:
    # `os.posix_spawn` can't start a session in a Python that was built for old systems, such as conda's.
    stdin, stdout, stderr = streams
    child = subprocess.Popen(
        words, stdin=stdin, stdout=stdout, stderr=stderr, env=variables, start_new_session=True
    )
    child.returncode = 0  # The keeper reaps all children itself, so `subprocess` must not.
    return child.pid


def keep_signals() -> None:
    keeper = _Keeper()
    landlock.limit_signals()
    keeper.serve()


def keep_writes() -> None:
    keeper = _Keeper()  # It renames itself by a write that the rules may forbid.
    landlock.limit_writes(sys.argv[1:])
    keeper.serve()


def run_alone() -> None:
    """Becomes the program after `--`, under rules of its own. It is for mounts that no keeper can see."""
    split = sys.argv.index("--")
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        landlock.limit_signals()
        landlock.limit_writes(sys.argv[1:split])
        os.execv(sys.argv[split + 1], sys.argv[split + 1 :])
    except OSError as error:
        launcher.fail(f"the sandbox could not run the command: {error}")


class _Keeper:
    """Serves the socket that is its standard input."""

    def __init__(self) -> None:
        self._listener = socket.socket(fileno=0)
        self._folder = os.open(".", os.O_PATH)
        self._launchers: dict[socket.socket, int] = {}  # Each with the pid of its program.
        self._last_call = time.monotonic()
        # Its names let `pkill python` pass it by. As a subreaper, it knows when the last daemon has ended.
        launcher.rename(b"goaltui keeper")
        landlock.libc.prctl(_PR_SET_NAME, b"goaltui-keeper")
        landlock.libc.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))

    def serve(self) -> None:
        child_ended, bell = socket.socketpair()
        bell.setblocking(False)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())  # The launcher that started this had blocked some.
        signal.set_wakeup_fd(bell.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            ready, _, _ = select.select(
                [child_ended, self._listener, *self._launchers], [], [], _LOOK_SECONDS
            )
            for source in ready:
                with contextlib.suppress(OSError, EOFError, ValueError):  # A launcher may die at any moment.
                    if source is child_ended:
                        child_ended.recv(4096)
                    elif source is self._listener:
                        self._accept()
                    else:
                        self._part(source)
            if not self._reap() and not self._launchers and not self._is_wanted():
                return

    def _is_wanted(self) -> bool:
        return os.fstat(self._folder).st_nlink > 0 and time.monotonic() - self._last_call < _IDLE_SECONDS

    def _accept(self) -> None:
        caller, _ = self._listener.accept()
        self._last_call = time.monotonic()
        size, descriptors, _, _ = socket.recv_fds(caller, launcher.NUMBER_BYTES, 4)
        try:
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
            *streams, directory = descriptors
            words, block = marshal.loads(caller.recv(int.from_bytes(size, sys.byteorder), socket.MSG_WAITALL))
            pairs = (os.fsdecode(entry).partition("=") for entry in block.split(b"\0"))
            os.fchdir(directory)
            answer = self._launchers[caller] = _spawn(
                words, {name: value for name, _, value in pairs if name}, streams
            )
        except OSError as error:
            answer = -(error.errno or 1)
        finally:
            os.chdir("/")
            for descriptor in descriptors:
                os.close(descriptor)
        caller.send(launcher.packed(answer))

    def _part(self, caller: socket.socket) -> None:
        pid = self._launchers.pop(caller)
        with caller:
            last_word = b""
            with contextlib.suppress(ConnectionError):
                last_word = caller.recv(1)
            if last_word != launcher.RELEASE:
                os.killpg(pid, signal.SIGKILL)

    def _reap(self) -> bool:
        """Tells launchers how their programs ended. Returns whether any process is still running."""
        while True:
            try:
                ended, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not ended:
                return True
            for caller in [caller for caller, pid in self._launchers.items() if pid == ended]:
                with contextlib.suppress(OSError):
                    caller.send(launcher.packed(os.waitstatus_to_exitcode(status)))
