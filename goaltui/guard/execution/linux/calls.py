"""One shell call as the keeper sees it: a launcher, and the real shell that runs in its place."""

import os
import select
import signal
import subprocess
import threading
from contextlib import suppress
from io import FileIO
from pathlib import Path

from goaltui.guard.execution.linux import RUN_MARK, settings_in

_ANSWERS, _OUTPUT = 4, 6  # The launcher's descriptors.
# How long OpenCode waits for a failed shell's output to end, before each of these signals.
_MS_BEFORE_TERM, _MS_BEFORE_KILL = 1000, 3000


class Call:
    def __init__(self, launcher: int) -> None:
        """Takes from a launcher all that the shell would have got, and tells it so."""
        process = Path(f"/proc/{launcher}")
        _, script, *arguments = _words(process / "cmdline")
        settings = settings_in(Path(script))
        pairs = (entry.partition("=") for entry in _words(process / "environ"))
        self.rules = script  # Calls through one launcher share their rules.
        self.places: list[str] = settings["places"]
        self.shell = 0  # Its pid, which is also that of its process group.
        self._command = [settings["shell"], *arguments]
        self._variables = {name: value for name, _, value in pairs if name} | settings["variables"]
        self._directory = (process / "cwd").readlink()
        self._output = _open_pipe(process / f"fd/{_OUTPUT}")
        self.answers = _open_pipe(process / f"fd/{_ANSWERS}")
        # This finds the output again later, and counts as neither its reader nor its writer.
        self._output_path = os.open(f"/proc/self/fd/{self._output.fileno()}", os.O_PATH)
        self._code: int | None = None
        self._signal = 0  # The last one that the launcher passed on.
        self.answer("")

    def answer(self, line: str) -> None:
        with suppress(BrokenPipeError):  # The keeper hears of a launcher's end by itself.
            self.answers.write(os.fsencode(f"{line}\n"))

    def start(self) -> None:
        """Starts the shell, under the rules of the thread that calls this."""
        with self._output, Path(os.devnull).open("rb") as nothing:
            # `os.posix_spawn` can't start a session in a Python that was built for old systems.
            shell = subprocess.Popen(
                self._command,
                stdin=nothing,
                stdout=self._output,
                stderr=self._output,
                cwd=self._directory,
                env=self._variables,
                start_new_session=True,
            )
        shell.returncode = 0  # The keeper reaps all children itself, so `subprocess` must not.
        self.shell = shell.pid
        if self._signal:  # It came before there was a shell.
            self._signal_group(self._signal)

    def pass_on(self, number: int) -> None:
        self._signal = number
        self._signal_group(number)

    def shell_ended(self, code: int) -> None:
        """Ends what is left in the shell's group, where the launcher's caller would have ended it."""
        self._code = code
        if RUN_MARK in self._variables:
            self._signal_group(signal.SIGKILL)
        elif code > 0 and self._signal_group(0):
            threading.Thread(target=self._end_group, args=(os.dup(self._output_path),)).start()

    def _end_group(self, output_path: int) -> None:
        """Waits for the output's end first, as a `tee` may still hold a failed shell's last lines."""
        with suppress(OSError), FileIO(f"/proc/self/fd/{output_path}") as output:
            end = select.poll()
            end.register(output, select.POLLHUP)
            end.poll(_MS_BEFORE_TERM)
            if self._signal_group(signal.SIGTERM) and not end.poll(_MS_BEFORE_KILL):
                self.kill()
        os.close(output_path)

    def try_to_finish(self) -> bool:
        """Lets the launcher end if the call is over, and tells whether it is.

        A call that was told to stop lasts until its whole group has. So the host can still kill the rest.
        """
        if self._code is None or (self._signal and self._signal_group(0)):
            return False
        self.answer(str(self._code))
        return True

    def kill(self) -> None:
        self._signal_group(signal.SIGKILL)

    def close(self) -> None:
        self._output.close()
        self.answers.close()
        os.close(self._output_path)

    def _signal_group(self, number: int) -> bool:
        with suppress(OSError):
            if self.shell:
                os.killpg(self.shell, number)
                return True
        return False


def _words(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).split("\0")[:-1]


def _open_pipe(path: Path) -> FileIO:
    """Opens a pipe for writing, or fails at once if its reader has gone."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return FileIO(descriptor, "w")
