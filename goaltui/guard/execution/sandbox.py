"""Has the kernel hold a goal's commands to its writable places: Landlock on Linux, Seatbelt on macOS."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from goaltui.guard.execution import linux
from goaltui.guard.model.containment import Containment

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
# Without this, nyc and tap make a folder in the home folder itself.
_VARIABLES = {"SPAWN_WRAP_SHIM_ROOT": "/tmp"}
_PROBE_SECONDS = 30


@dataclass(frozen=True)
class Sandbox:
    folder: Path  # For launchers and their keeper. Sandboxes that share it can signal each other's processes.
    places: tuple[Path, ...]  # All that is writable.

    def launcher(self, shell: str) -> Path:
        """Returns a program that behaves as `shell` does, inside the sandbox.

        It has the shell's file name, by which OpenCode knows the syntax.
        """
        places = [str(place) for place in self.places]
        # A rule holds for one inode, so a folder that was made anew needs new rules.
        inodes = [os.stat(place).st_ino for place in places if os.access(place, os.F_OK)]  # noqa: PTH116
        key = hashlib.sha256(repr((places, inodes, shell, sys.executable)).encode()).hexdigest()[:16]
        file = self.folder / f"{key}.bin" / Path(shell).name
        if not file.exists():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.parent.mkdir(exist_ok=True)
            if sys.platform == "darwin":
                script = f'exec {shlex.join([*self.prefix(), shell])} "$@"\n'
            else:
                script = linux.launcher_script(self.folder, shell, places, _VARIABLES)
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
                draft.write(os.fsencode(f"#!/bin/sh\n{script}"))
            Path(draft.name).chmod(0o700)
            Path(draft.name).replace(file)
        return file

    def prefix(self, more: Sequence[Path] = ()) -> list[str]:
        """Returns the words that put one program into a sandbox of its own, with more places to write to."""
        places = [os.path.realpath(place) for place in (*self.places, *more)]
        setting = ["/usr/bin/env", *map("=".join, _VARIABLES.items())]
        if sys.platform != "darwin":
            return linux.program("alone", *places, "--", *setting)
        allowed = " ".join(f'(subpath (param "P{number}"))' for number in range(len(places)))
        profile = f"(version 1) (allow default) (deny file-write*) (allow file-write* {allowed})"
        return [
            _SANDBOX_EXEC,
            "-p",
            profile,
            *(f"-DP{number}={place}" for number, place in enumerate(places)),
            *setting,
        ]


def probe(parent: Path) -> Containment:
    """Finds out what a sandbox holds here, by running a shell in one that it makes under `parent`."""
    if problem := _unsupported():
        return Containment(why_not=problem)
    try:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="probe-", dir=parent))
        try:
            return _try_out(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Containment(why_not=f"the sandbox could not be started: {error}")


def _unsupported() -> str:
    if sys.platform == "linux":
        from goaltui.guard.execution.linux import landlock

        if landlock.version() < landlock.OLDEST_USABLE:
            return "the sandbox needs Linux 5.19 or newer, with Landlock turned on"
    return "" if sys.platform in ("linux", "darwin") else "there is no sandbox for this system"


def _try_out(folder: Path) -> Containment:
    inside = folder / "inside"
    inside.mkdir()
    # Signal 0 only asks whether a signal could be sent.
    script = f"echo > written; echo > ../escaped; kill -0 {os.getpid()} || echo > scoped"
    finished = subprocess.run(
        [Sandbox(folder, (inside,)).launcher("/bin/sh"), "-c", script],
        cwd=inside,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=_PROBE_SECONDS,
        check=False,
    )
    if not (inside / "written").exists():
        return Containment(why_not=f"a shell could not work in the sandbox: {finished.stdout.strip()[-200:]}")
    if (folder / "escaped").exists():
        return Containment(why_not="the sandbox let a forbidden write through")
    return Containment(sandbox=True, scopes_signals=(inside / "scoped").exists())
