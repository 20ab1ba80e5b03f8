"""What one scan hands to the next, so that a repeat reads only the files that changed."""

import os
from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from goaltui.guard.workspace.disk import Disk, is_settled, signature_of
from goaltui.guard.workspace.git import join_paths, split_paths
from goaltui.guard.workspace.objects import EMPTY_TREE, Edit, Objects

READ_AGAIN = 0  # A signature that fits no file.
# More than this at once is stored uncompressed. Compressing it would hold the model up for many seconds.
_MAX_COMPRESSED_BYTES = 100 * 2**20


@dataclass
class Memory:
    """A tree, and the signature that each of its files had when it was read."""

    tree: str = EMPTY_TREE
    signatures: dict[str, int] = field(default_factory=dict)
    untracked: set[str] = field(default_factory=set)
    bulk: set[str] = field(default_factory=set)
    """Untracked files that were left out because too much came at once. They stay out."""

    @classmethod
    def load(cls, stored: Mapping[str, bytes]) -> Self:
        if not stored:
            return cls()
        paths, untracked, bulk = (split_paths(stored[name]) for name in ("paths", "untracked", "bulk"))
        signatures = dict(zip(paths, array("q", stored["signatures"]), strict=True))
        return cls(stored["tree"].decode(), signatures, set(untracked), set(bulk))

    def dump(self) -> dict[str, bytes]:
        return {
            "tree": self.tree.encode(),
            "paths": join_paths(self.signatures),
            "signatures": array("q", self.signatures.values()).tobytes(),
            "untracked": join_paths(sorted(self.untracked)),
            "bulk": join_paths(sorted(self.bulk)),
        }

    def update(
        self, objects: Objects, disk: Disk, changed: Mapping[str, os.stat_result], gone: Iterable[str]
    ) -> list[str]:
        """Store the changed files and drop those that are gone. Return the ones that could not be read."""
        unreadable = []

        def edits() -> Iterator[Edit]:
            for path in gone:  # Removals come first, as a file may take the place of a folder.
                del self.signatures[path]
                yield Edit(path)
            for path, status in changed.items():
                settled = is_settled(status)
                try:
                    edit = Edit(path, *disk.read(path, status))
                except OSError as error:
                    if not isinstance(error, FileNotFoundError):
                        unreadable.append(path)
                    self.signatures.pop(path, None)
                    yield Edit(path)
                else:
                    self.signatures[path] = signature_of(status) if settled else READ_AGAIN
                    yield edit

        size = sum(status.st_size for status in changed.values())
        self.tree = objects.write(self.tree, edits(), compress=size <= _MAX_COMPRESSED_BYTES)
        return unreadable
