"""What a tool that isn't OpenCode's own, such as an MCP server's, would write, going by its names."""

import os.path
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from goaltui.guard.safety.real_paths import expand_home
from goaltui.guard.safety.touches import Access, Touch

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_DELETES = frozenset({"delete", "remove", "rm", "rmdir", "unlink", "trash"})
_MOVES = frozenset({"move", "mv", "rename"})
_WRITES = frozenset(
    {"write", "edit", "create", "append", "insert", "replace", "update", "modify", "patch", "save", "mkdir"}
    | {"copy", "cp", "download", "export", "screenshot", "touch", "chmod"}
)
_READS = frozenset({"read", "get", "list", "search", "find", "upload"})
_PATHS = frozenset(
    {"path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder"}
    | {"source", "src", "from", "destination", "dest", "dst", "to", "target", "output"}
)
_SOURCES = frozenset({"source", "src", "from", "old", "input", "template"})
_OUTPUTS = frozenset({"output", "out", "save", "destination", "dest"})


def tool_touches(tool: str, arguments: Mapping[str, object], home: Path) -> Iterator[Touch]:
    verbs = _words(tool)
    writes = verbs & (_WRITES | _MOVES | _DELETES) and not verbs & _READS
    for key, value in arguments.items():
        names = _words(key)
        if not names & _PATHS or not (writes or names & _OUTPUTS):
            continue
        if verbs & _DELETES:
            access = Access.WIPE
        elif not names & _SOURCES:
            access = Access.WRITE
        elif verbs & _MOVES:
            access = Access.MOVE
        else:
            continue
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and _is_local(path := expand_home(text.removeprefix("file://"), home)):
                yield Touch(access, path.as_posix())


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def _is_local(path: Path) -> bool:
    """Whether text may name a file on this machine. `/api/users` doesn't, where there is no `/api`."""
    if not 0 < len(str(path)) < 1000 or not path.parts or "\n" in str(path):
        return False
    return not path.anchor or (len(path.parts) > 1 and os.path.isdir(Path(*path.parts[:2])))  # noqa: PTH112
