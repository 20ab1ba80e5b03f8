"""Running git, out of reach of the settings that would change what it stores or touches."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from goaltui.errors import GoaltuiError

_OWN_SETTINGS = (
    f"core.attributesFile={os.devnull}",
    f"core.excludesFile={os.devnull}",
    "core.longPaths=true",
    "core.protectHFS=false",
    "core.protectNTFS=false",
    "core.quotePath=false",
    "fastimport.unpackLimit=0",  # Unlike loose objects, packs are flushed to disk.
    "pack.compression=1",
)
_OWN_ENVIRONMENT = {"GIT_ATTR_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class SnapshotError(GoaltuiError):
    """The project's files could not be recorded, compared or restored."""


class GitError(SnapshotError):
    """Git ran, and failed."""

    @property
    def is_about_no_repository(self) -> bool:
        return "not a git repository" in str(self)


@dataclass(frozen=True)
class Output:
    data: bytes
    warnings: str


@dataclass(frozen=True)
class Git:
    """Git, bound to one repository and one folder to run in."""

    folder: Path
    options: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def own(cls, repository: Path, work_tree: Path | None = None) -> Self:
        """Bind git to a repository of ours. None of the user's configuration applies."""
        options = [f"--git-dir={repository}", "--work-tree=." if work_tree else "--bare"]
        options += [word for setting in _OWN_SETTINGS for word in ("-c", setting)]
        return cls(work_tree or repository, options, _OWN_ENVIRONMENT)

    @classmethod
    def users(cls, work_tree: Path, repository: Path | None = None) -> Self:
        """Bind git to the user's repository and configuration. It runs no hook and fetches nothing."""
        options = [f"--git-dir={repository or '.git'}", "--work-tree=.", "-c", "core.fsmonitor="]
        return cls(work_tree, options, {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"})

    def run(
        self, *arguments: str, feed: Iterable[bytes] = (), limit: int | None = None, ok: Sequence[int] = (0,)
    ) -> Output:
        """Run to the end, or until it has printed `limit` bytes. Git must read all of `feed` first."""
        with self.start(*arguments, ok=ok) as running:
            running.send(feed)
            data = running.stdout.read(-1 if limit is None else limit)
            running.abandoned = len(data) == limit
        return Output(data, running.warnings)

    @contextmanager
    def start(
        self, *arguments: str, stdin: IO[bytes] | int = subprocess.PIPE, ok: Sequence[int] = (0,)
    ) -> Iterator["Running"]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        with tempfile.TemporaryFile() as stderr:
            try:
                process = subprocess.Popen(
                    ["git", *self.options, *arguments],
                    cwd=self.folder,
                    env={**inherited, "LC_ALL": "C", **self.environment},
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                )
            except OSError as error:
                if not self.folder.is_dir():
                    raise SnapshotError(f"The folder {self.folder} is gone. Put it back.") from error
                raise SnapshotError(
                    f"Cannot run git ({error.strerror}). Install git 2.32 or later, and put it on the PATH."
                ) from error
            running = Running(process)
            with process:
                try:
                    yield running
                except BaseException:
                    running.abandoned = True
                    raise
                finally:
                    if running.abandoned:
                        process.kill()
                        running.send(())
            stderr.seek(0)
            running.warnings = os.fsdecode(stderr.read())
        if not running.abandoned and process.returncode not in ok:
            raise GitError(f"git {arguments[0]} failed in {self.folder}: {running.warnings.strip()[-500:]}")

    @contextmanager
    def answers(self, *arguments: str, questions: bytes, ok: Sequence[int] = (0,)) -> Iterator[IO[bytes]]:
        """Run a command that prints while it reads. Its input is a file, as two pipes could deadlock."""
        with tempfile.TemporaryFile() as stdin:
            stdin.write(questions)
            stdin.seek(0)
            with self.start(*arguments, stdin=stdin, ok=ok) as running:
                yield running.stdout


class Running:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        self._stdin = process.stdin
        self.stdout = process.stdout
        self.abandoned = False
        self.warnings = ""

    def send(self, chunks: Iterable[bytes]) -> None:
        """Write and close the input. If git has stopped reading, its exit code will say why."""
        if self._stdin:
            with suppress(BrokenPipeError), self._stdin as stdin:
                self._stdin = None
                stdin.writelines(chunks)


def split_paths(data: bytes) -> list[str]:
    return os.fsdecode(data).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    return os.fsencode("\0".join([*paths, ""]))
