"""A full-screen program in a tmux server of its own."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import pytest

from tests.rig.waiting import until

needs_tmux = pytest.mark.skipif(shutil.which("tmux") is None, reason="tmux is not installed")


class Terminal:
    def __init__(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], size: tuple[int, int] = (120, 40)
    ) -> None:
        self._env = env
        self._folder = Path(tempfile.mkdtemp(prefix="tmux-"))  # A socket's path must be short.
        settings = self._folder / "tmux.conf"
        # The last screen stays readable after the program has ended, or crashed.
        settings.write_text("set -g remain-on-exit on\nset -g status off\nset -s escape-time 0\n")
        window = ["-x", str(size[0]), "-y", str(size[1]), "-c", str(cwd)]
        self._tmux("-f", str(settings), "new-session", "-d", *window, f"exec {shlex.join(command)}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _tmux(self, *arguments: str, check: bool = True) -> str:
        command = ["tmux", "-u", "-S", str(self._folder / "socket"), *arguments]
        return subprocess.run(
            command, env=self._env, capture_output=True, encoding="utf-8", timeout=30, check=check
        ).stdout

    def press(self, *keys: str) -> None:
        """Send keys by their tmux names, such as `p`, `Enter`, `Escape` or `C-c`."""
        self._tmux("send-keys", *keys)

    def type(self, text: str) -> None:
        self._tmux("send-keys", "-H", *text.encode().hex(" ").split())  # As bytes: tmux would parse a `;`.

    def submit(self, text: str) -> None:
        """Type one line, and press Enter once the program has drawn it."""
        before = self.capture()
        self.type(text)
        until(lambda: (screen := self.capture()) != before and text.split()[-1] in screen)
        self.press("Enter")

    def capture(self, *, colours: bool = False) -> str:
        return self._tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def wait_for(self, text: str, timeout: float = 40) -> str:
        """The first screen that shows `text`."""
        try:
            return until(lambda: screen if text in (screen := self.capture()) else None, timeout)
        except TimeoutError:
            raise TimeoutError(f"{text!r} did not appear on:\n{self.capture()}") from None

    def resize(self, columns: int, rows: int) -> None:
        self._tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def has_ended(self) -> bool:
        return self._tmux("display-message", "-p", "#{pane_dead}").strip() == "1"

    def close(self) -> None:
        self._tmux("kill-server", check=False)
        shutil.rmtree(self._folder, ignore_errors=True)
