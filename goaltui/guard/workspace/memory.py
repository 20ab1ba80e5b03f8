"""What one scan hands to the next, so that a repeat reads only what changed."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from goaltui.guard.workspace.git import join_paths, split_paths
from goaltui.guard.workspace.objects import EMPTY_TREE


class Seen(NamedTuple):
    signature: str
    """The file's status when it was read. Empty if it was too fresh for that to prove anything."""
    content: str
    """Its mode and blob id."""


class Memory:
    """Every file of `tree` is either in `watched`, or in `cached` and not in `outdated`."""

    def __init__(self, stored: Mapping[str, bytes]) -> None:
        self._stored = stored
        self.tree = stored.get("tree", b"").decode() or EMPTY_TREE
        self.stat_cache = stored.get("stat_cache", b"").decode()
        self.cached = split_paths(stored.get("cached", b""))
        """The paths in the stat cache."""
        self.outdated = set(split_paths(stored.get("outdated", b"")))
        """Those for which it no longer speaks."""
        self.watched = {path: Seen(*seen) for path, seen in json.loads(stored.get("watched", b"{}")).items()}
        """The files that each scan looks at by itself."""
        self.ignored = set(split_paths(stored.get("ignored", b"")))
        """Paths already known to match the goal's own patterns."""

    def unsaved(self) -> dict[str, bytes]:
        values = {
            "tree": self.tree.encode(),
            "stat_cache": self.stat_cache.encode(),
            "cached": join_paths(self.cached),
            "outdated": join_paths(sorted(self.outdated)),
            "watched": json.dumps(self.watched, sort_keys=True).encode(),
            "ignored": join_paths(sorted(self.ignored)),
        }
        return {name: value for name, value in values.items() if value != self._stored.get(name)}
