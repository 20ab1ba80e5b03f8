"""Runs a user's shell command so that it can neither hang the guard, nor fill its memory, nor outlive it."""

import asyncio
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil

from goaltui.guard.execution import blocked, shells
from goaltui.guard.execution.linux import CANNOT_RUN, RUN_MARK
from goaltui.guard.execution.sandbox import Sandbox
from goaltui.text import duration

MAX_OUTPUT_BYTES = 256 * 2**20
_DRAIN_SECONDS = 1.0
_TIDY_SECONDS = 3.0
_START_SLACK_SECONDS = 30  # The system's record of a start drifts against the clock.


@dataclass(frozen=True)
class Finished:
    exit: int | None  # None when it could not start, or had to be ended.
    problem: str  # Why it has no exit code.
    output: str  # The end of standard output and standard error together.
    seconds: float


class _Watcher(asyncio.SubprocessProtocol):
    def __init__(self, kept_bytes: int) -> None:
        self.kept_bytes = kept_bytes
        self.tail = bytearray()
        self.size = 0
        self.over = asyncio.Event()
        self.closed = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.size += len(data)
        self.tail += data
        del self.tail[: -self.kept_bytes]
        if self.size > MAX_OUTPUT_BYTES:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


@dataclass(frozen=True)
class Execution:
    """Where and how commands run. `dataclasses.replace` gives the same for another folder or time limit."""

    directory: Path
    environment: Mapping[str, str] = field(default_factory=os.environ.copy, repr=False)
    timeout: float | None = None  # 0 and None wait for ever.
    shell: str = shells.DEFAULT
    sandbox: Sandbox | None = None
    entry: tuple[str, ...] = ()  # A program that prepares something, such as a mount, and then runs the rest.
    writable: tuple[Path, ...] = ()  # Folders that a sandbox must open too.
    translations: tuple[Callable[[str], str], ...] = ()  # They adapt a command to a copy of the project.
    kept_bytes: int = 64 * 2**10  # How much of the end of the output is kept.

    async def run(self, command: str, variables: Mapping[str, str] = {}, stdin: bytes = b"") -> Finished:
        """Runs a command. However that ends, cancellation included, no process that it started is left.

        In a sandbox, a command gets no input, like the model's shells.
        """
        for translate in self.translations:
            command = translate(command)
        started, mark = time.monotonic(), f"{os.getpid()}:{uuid.uuid4().hex}"
        loop, protocol = asyncio.get_running_loop(), partial(_Watcher, self.kept_bytes)
        try:
            if shells.is_cmd(self.shell):  # It reads its line raw, and would keep the escapes of an argument.
                spawn = partial(loop.subprocess_shell, protocol, command)
            else:
                words = [*self._program(), *shells.options(self.shell), command]
                spawn = partial(loop.subprocess_exec, protocol, *words)
            transport, watcher = await spawn(
                stderr=subprocess.STDOUT,
                cwd=self.directory,
                env={**self.environment, **variables, RUN_MARK: mark},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Finished(None, f"could not start: {error}", "", 0.0)
        try:
            feed = transport.get_pipe_transport(0)
            assert isinstance(feed, asyncio.WriteTransport)
            feed.write(stdin)
            feed.write_eof()
            with suppress(TimeoutError):
                await asyncio.wait_for(watcher.over.wait(), self.timeout or None)
            code, seconds = transport.get_returncode(), time.monotonic() - started
        finally:
            try:
                running = transport.get_returncode() is None
                await asyncio.shield(asyncio.to_thread(_end_tree, transport.get_pid(), mark, running=running))
                with suppress(TimeoutError):
                    await asyncio.wait_for(watcher.closed.wait(), _DRAIN_SECONDS)
            finally:
                transport.close()
        output = watcher.tail.decode(errors="replace")
        if watcher.size > MAX_OUTPUT_BYTES:
            return Finished(None, f"printed more than {MAX_OUTPUT_BYTES // 2**20} MB", output, seconds)
        if code == CANNOT_RUN and self.sandbox:  # This must not count as a check that failed.
            return Finished(None, f"could not run (exit {code})", output, seconds)
        if code and self.sandbox:
            writes = blocked.blocked_writes(output, self.directory, (*self.sandbox.places, *self.writable))
            output += blocked.explanation(output, writes)
        return Finished(code, f"timed out after {duration(seconds)}" if code is None else "", output, seconds)

    def _program(self) -> list[str]:
        if not self.sandbox:
            return [*self.entry, self.shell]
        if self.entry or self.writable:
            return [*self.entry, *self.sandbox.prefix(self.writable), self.shell]
        return [str(self.sandbox.launcher(self.shell))]


def _end_tree(pid: int, mark: str, *, running: bool) -> None:
    family = []
    if running:
        with suppress(psutil.Error):
            shell = psutil.Process(pid)
            family = [shell, *shell.children(recursive=True)]
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    _end_marked(mark)


def end_child(parent: int, variables: Mapping[str, str], started: float) -> bool:
    """End the child that has these variables and began nearest to that time, with its descendants.

    They get a moment to tidy up. Tell whether there was such a child.
    """
    distances = {}
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if variables.items() <= child.environ().items():
                distances[child] = abs(child.create_time() - started)
    if not (near := [child for child, distance in distances.items() if distance < _START_SLACK_SECONDS]):
        return False
    family = [min(near, key=distances.__getitem__)]
    with suppress(psutil.Error):
        family += family[0].children(recursive=True)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.Error):
                stop(process)
        _, family = psutil.wait_procs(family, _TIDY_SECONDS)
    return True


def end_orphans(guard: int) -> None:
    """End what the guard with this pid was running, if it has died."""
    if not psutil.pid_exists(guard):
        _end_marked(f"{guard}:")


def _end_marked(prefix: str) -> None:
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(RUN_MARK, "").startswith(prefix):
                process.kill()
