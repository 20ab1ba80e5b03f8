"""The project's files at two moments, read once for all the gates."""

from collections.abc import Iterable
from functools import cached_property

from goaltui.guard.proof.idioms import is_test_file
from goaltui.guard.workspace.disk import Entry
from goaltui.guard.workspace.snapshots import Change, SnapshotError, Snapshots


class Tree:
    def __init__(self, snapshots: Snapshots, fingerprint: str) -> None:
        self.fingerprint = fingerprint
        self._objects = snapshots.objects
        self._texts: dict[str, str] = {}

    @cached_property
    def files(self) -> dict[str, Entry]:
        return self._objects.entries(self.fingerprint)

    @cached_property
    def _test_files(self) -> list[str]:
        return list(filter(is_test_file, self.files))

    def test_files(self, directory: str = ".") -> list[str]:
        return [path for path in self._test_files if directory == "." or path.startswith(f"{directory}/")]

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Of those paths that exist."""
        present = [path for path in paths if path in self.files]
        if unread := [path for path in present if path not in self._texts]:
            contents = self._objects.contents(self.files[path] for path in unread)
            for path, content in zip(unread, contents, strict=True):
                self._texts[path] = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        return {path: self._texts[path] for path in present}

    def text(self, path: str) -> str:
        return self.texts([path]).get(path, "")


class Trees:
    """The goal's start, and the fingerprint that a claim is judged on."""

    def __init__(self, snapshots: Snapshots, start: str | None, now: str) -> None:
        self.snapshots = snapshots
        self.now = Tree(snapshots, now)
        self._start = start

    @cached_property
    def start(self) -> Tree:
        if self._start is None:
            raise SnapshotError("The project's files could not be recorded when the goal started.")
        return self.now if self._start == self.now.fingerprint else Tree(self.snapshots, self._start)

    @cached_property
    def changes(self) -> list[Change]:
        return self.snapshots.changes(self.start.fingerprint, self.now.fingerprint)
