"""Running git, out of reach of the settings that would change what it stores or touches."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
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

    def run(self, *arguments: str, feed: Iterable[bytes] = (), limit: int | None = None) -> Output:
        """Run git to its end, or until it has printed `limit` bytes."""
        with self.start(*arguments, feed=feed) as (output, errors):
            data = output.read(-1 if limit is None else limit)
            errors.seek(0)
            return Output(data, os.fsdecode(errors.read()))

    def text(self, *arguments: str, feed: Iterable[bytes] = ()) -> str:
        """Return what git prints, less the last line's end."""
        return os.fsdecode(self.run(*arguments, feed=feed).data).removesuffix("\n")

    def ask(self, *arguments: str) -> str:
        """Return git's answer, or nothing if it has none."""
        with suppress(GitError):
            return self.text(*arguments)
        return ""

    def paths(self, *arguments: str, feed: Iterable[bytes] = ()) -> list[str]:
        """Return the records that git prints under `-z`."""
        return split_paths(self.run(*arguments, feed=feed).data)

    @contextmanager
    def start(self, *arguments: str, feed: Iterable[bytes] = ()) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield git's output and its errors. Git is ended if its output is not read to the end."""
        with _scratch_file() as errors:
            with self._spawn(arguments, errors) as process, ThreadPoolExecutor(1) as pool:
                assert process.stdin
                assert process.stdout
                sent = pool.submit(_send, feed, process.stdin) if feed else None
                if not sent:
                    process.stdin.close()
                try:
                    yield process.stdout, errors
                finally:
                    if abandoned := bool(process.stdout.read(1)):
                        process.kill()
            if sent:
                sent.result()
            if process.returncode and not abandoned:
                errors.seek(0)
                message = os.fsdecode(errors.read()).strip()[-500:]
                raise GitError(f"git failed in {self.folder}: {message}")

    def _spawn(self, arguments: Sequence[str], errors: IO[bytes]) -> subprocess.Popen[bytes]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            return subprocess.Popen(
                ["git", *self.options, *arguments],
                cwd=self.folder,
                env={**inherited, "LC_ALL": "C", **self.environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            if not self.folder.is_dir():
                raise SnapshotError(f"The folder {self.folder} is gone. Put it back.") from error
            raise SnapshotError(
                f"Cannot run git ({error.strerror}). Install git 2.32 or later, and put it on the PATH."
            ) from error


def _scratch_file() -> IO[bytes]:
    try:
        return tempfile.TemporaryFile()
    except OSError as error:
        raise SnapshotError(
            f"Cannot make a temporary file: {error}. Check that the disk is not full."
        ) from error


def _send(chunks: Iterable[bytes], pipe: IO[bytes]) -> None:
    with suppress(BrokenPipeError), pipe:  # If git has stopped reading, its exit code will say why.
        pipe.writelines(chunks)


def split_paths(data: bytes) -> list[str]:
    return os.fsdecode(data).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    return os.fsencode("\0".join([*paths, ""]))
