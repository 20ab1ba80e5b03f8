"""A full-screen program on a pseudo-terminal, timed by what it prints."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Sequence
from typing import Self

import psutil

COLUMNS, ROWS = 120, 36
PATIENCE_SECONDS = 120
_STYLE = re.compile(rb"\x1b(?:\[[0-9;]*m|\(B)")


class Screen:
    def __init__(self, command: Sequence[str]) -> None:
        self._ours, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.started = time.perf_counter()
        self.process = psutil.Popen(
            command,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    def send(self, keys: str) -> float:
        """Returns when it was sent."""
        moment = time.perf_counter()
        os.write(self._ours, keys.encode())
        return moment

    def shows(self, text: str, since: float = 0) -> float:
        """Milliseconds from `since`, or from the start, until the text is printed."""
        printed = b""
        while text.encode() not in _STYLE.sub(b"", printed):
            if time.perf_counter() > (since or self.started) + PATIENCE_SECONDS:
                raise subprocess.TimeoutExpired(f"waiting for {text!r}", PATIENCE_SECONDS)
            printed = printed[-2000:] + self._read(1)
        return (time.perf_counter() - (since or self.started)) * 1000

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def settle(self) -> None:
        """Until it has finished whatever it does after its first frame."""
        before = -1.0
        while self.cpu_seconds - before > 0.05:
            before = self.cpu_seconds
            self.rest(1)

    @property
    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    @property
    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def _read(self, seconds: float) -> bytes:
        return os.read(self._ours, 65536) if select.select([self._ours], [], [], seconds)[0] else b""
