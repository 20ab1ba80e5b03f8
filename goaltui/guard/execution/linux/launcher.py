"""Stands in for a shell: has a keeper run it, passes signals on, and ends as it ends.

Every shell call waits for this module, so it imports the C modules under `os`, `signal` and `socket`. Those
three would double its time.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import sys
import time

from goaltui.guard.execution.linux import CANNOT_RUN, RUN_MARK

NUMBER_BYTES = 4
RELEASE = b"."  # Without this last word, the keeper kills the shell's process group.
_RELAYED = (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP, _signal.SIGQUIT)


def main(folder: str, key: str, places: list[str], shell: str, setting: str) -> None:
    """Runs `shell` with this process's arguments and one more variable, under the keeper `folder/key`."""
    with open("/proc/self/environ", "rb") as file:  # noqa: PTH123
        variables = file.read() + f"{setting}\0".encode()  # Python's own copy may have gained a locale.
    rename(b"goaltui launcher")
    _signal.pthread_sigmask(_signal.SIG_BLOCK, _RELAYED)  # Until there is a shell to pass them to.
    try:
        directory = posix.open(".", posix.O_PATH)
        posix.chdir(folder)  # A socket's path must be short.
        if not (keeper := connect(key)):
            from goaltui.guard.execution.linux.keeper import start

            keeper = start(key, places)
        pid = request(keeper, [shell, *sys.argv[1:]], variables, [0, 1, 2, directory])
    except OSError as error:
        fail(f"the sandbox could not run the command: {error}")
    else:
        _follow(keeper, pid)


def connect(name: str) -> _socket.socket | None:
    keeper = _socket.socket(_socket.AF_UNIX)
    return None if keeper.connect_ex(name) else keeper


def request(keeper: _socket.socket, words: list[str], variables: bytes, descriptors: list[int]) -> int:
    """Has a keeper start a program with three streams and a working folder. Returns its pid."""
    body = marshal.dumps((words, variables))
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, b"".join(map(packed, descriptors)))
    keeper.sendmsg([packed(len(body))], [rights])
    keeper.sendall(body)
    pid = receive_number(keeper)
    if pid < 0:
        raise OSError(-pid, posix.strerror(-pid), words[0])
    return pid


def packed(number: int) -> bytes:
    return number.to_bytes(NUMBER_BYTES, sys.byteorder, signed=True)


def receive_number(peer: _socket.socket) -> int:
    if not (data := peer.recv(NUMBER_BYTES)):
        raise ConnectionError("its keeper process was ended")
    return int.from_bytes(data, sys.byteorder, signed=True)


def rename(title: bytes) -> None:
    """Replaces this process's command line, so that `pgrep -f` finds only the real command."""
    try:
        with open("/proc/self/stat", "rb") as stat, open("/proc/self/mem", "r+b", 0) as memory:  # noqa: PTH123
            start, end = map(int, stat.read().rpartition(b")")[2].split()[45:47])
            memory.seek(start)
            memory.write(title[: end - start - 1].ljust(end - start, b"\0"))
    except OSError:  # A hardened kernel may refuse, and the command runs all the same.
        pass


def _follow(keeper: _socket.socket, pid: int) -> None:
    relayed = []

    def relay(number: int, _: object) -> None:
        relayed.append(number)
        _signal_group(pid, number)

    for number in _RELAYED:
        _signal.signal(number, relay)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, _RELAYED)
    try:
        code = receive_number(keeper)
    except OSError as error:
        _signal_group(pid, _signal.SIGKILL)
        fail(f"the sandbox stopped the command, as {error}. The next command gets a new one")
        return
    # The host signals this process's group, and means the shell's. After a failure it ends what is left
    # there. After a time-out it kills what has not ended in time, which the keeper does if this is killed.
    if code > 0:
        _signal_group(pid, _signal.SIGTERM)
    while relayed and _signal_group(pid, 0):
        time.sleep(0.02)
    if RUN_MARK.encode() not in posix.environ:  # The guard's own runs leave no process behind.
        keeper.send(RELEASE, _socket.MSG_NOSIGNAL)
    if code < 0:
        _die_of(-code)
    posix._exit(code)


def _signal_group(pid: int, number: int) -> bool:
    try:
        posix.killpg(pid, number)
    except OSError:
        return False
    return True


def _die_of(number: int) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != _signal.SIGKILL:
        _signal.signal(number, _signal.SIG_DFL)
    posix.kill(posix.getpid(), number)


def fail(why: str) -> None:
    sys.stderr.write(f"goaltui: {why}.\n")
    sys.exit(CANNOT_RUN)
