"""Starts a project's first snapshot from what its git already holds, so that clean files need not be read.

The objects are linked or copied into our own store, so they outlive the user's `git gc`.
"""

import glob
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from goaltui.guard.workspace import rules
from goaltui.guard.workspace.disk import KINDS, signature
from goaltui.guard.workspace.git import Git, GitError, split_paths
from goaltui.guard.workspace.listing import Lister
from goaltui.guard.workspace.memory import READ_AGAIN, Memory
from goaltui.guard.workspace.objects import Objects
from goaltui.guard.workspace.path_patterns import matches
from goaltui.guard.workspace.project import is_repository

MIN_INDEX_BYTES = 50_000  # About 500 files. Fewer are quicker to read.
# What `ls-files --stage --debug` prints for a file. If git words it otherwise one day, every file is read.
_INDEX_ENTRY = re.compile(
    r"(\d{6}) (.{40}) 0\t([^\0]++)\0  ctime: (\d++):(\d++)\n  mtime: (\d++):(\d++)\n"
    r"  dev: \d++\tino: (\d++)\n.*+\n  size: (\d++)\t.*+\n",
    re.ASCII,
)
# A filter or an encoding can make a file differ from its blob at the same size. Line endings can't.
_UNCONVERTED = ":(attr:!filter !working-tree-encoding)"


def memory_from_git(lister: Lister, objects: Objects) -> Memory:
    """Return the tree of HEAD with the signatures in the user's index, or nothing if they can't be had."""
    if not is_repository(lister.root):
        return Memory()
    git = Git.users(lister.root)
    try:
        index, source, tree = _locate(git, "--git-path", "index", "--git-path", "objects", "HEAD^{tree}")
        status = Path(index).stat()
        if status.st_size < MIN_INDEX_BYTES or len(tree) != 40:
            return Memory()
        with ThreadPoolExecutor(1) as pool:
            committed = pool.submit(_adopt, git, Path(source), tree, objects)
            staged = git.run("ls-files", "-z", "--stage", "--debug", _UNCONVERTED).data
            indexed = _indexed(os.fsdecode(staged), status.st_mtime_ns)
            return Memory(tree, _signatures(committed.result(), indexed, lister))
    except (GitError, OSError):
        return Memory()


def copy_tree(root: Path, tree: str, objects: Objects) -> None:
    """Copy a tree from the user's repository into our store."""
    _pack(Git.users(root), tree, objects)


def _locate(git: Git, *questions: str) -> list[str]:
    return os.fsdecode(git.run("rev-parse", "--path-format=absolute", *questions).data).rsplit("\n", 3)[:3]


def _adopt(git: Git, source: Path, tree: str, objects: Objects) -> list[str]:
    """Bring the tree's objects into our store, and list it from there, which shows that all have come."""
    try:
        _link_objects(source, objects)
        return _long_listing(tree, objects)
    except (GitError, OSError):  # The repository is on another disk, or borrows objects from elsewhere.
        _pack(git, tree, objects)
        return _long_listing(tree, objects)


def _link_objects(source: Path, objects: Objects) -> None:
    for folder in source.glob("??"):
        (objects.packs.parent / folder.name).mkdir(exist_ok=True)
    # Plain strings are used here, since pathlib would take most of the time. A pack goes before its index.
    for pattern in ("??/*", "pack/pack-*.pack", "pack/pack-*.idx"):
        for name in glob.glob(pattern, root_dir=source):  # noqa: PTH207
            with suppress(FileExistsError):
                os.link(f"{source}/{name}", f"{objects.folder}/objects/{name}")


def _pack(git: Git, tree: str, objects: Objects) -> None:
    arguments = ("pack-objects", "--revs", "--window=0", "--stdout", "-q")
    with git.start(*arguments, feed=[f"{tree}\n".encode()]) as (pack, _):
        objects.add_pack(iter(lambda: pack.read(2**20), b""))


def _long_listing(tree: str, objects: Objects) -> list[str]:
    listing = Git.own(objects.folder).run("ls-tree", "-r", "-l", "-z", tree).data
    if re.search(rb" BAD\t", listing):
        raise GitError(f"Some objects of {tree} are missing.")
    return split_paths(listing)


def _indexed(staged: str, index_written: int) -> dict[str, int]:
    """Return the signature that git saw for each file, by the line that `ls-tree -l` would print for it."""
    signatures = {}
    for entry in _INDEX_ENTRY.finditer(staged):
        mode, blob, path, changed_s, changed_ns, modified_s, modified_ns, inode, length = entry.groups()
        changed, size = int(changed_s) * 10**9 + int(changed_ns), int(length)
        # Like git, we trust no file that is as young as the index.
        if changed < index_written and size <= rules.MAX_TRACKED_BYTES and mode in KINDS:
            modified = int(modified_s) * 10**9 + int(modified_ns)
            line = f"{mode} blob {blob} {length.rjust(7)}\t{path}"
            signatures[line] = signature(modified, changed, size, int(inode), KINDS[mode])
    return signatures


def _signatures(committed: list[str], indexed: dict[str, int], lister: Lister) -> dict[str, int]:
    """Work out the signature that each committed file has if it is still what git saw."""
    signatures = {line.partition("\t")[2]: indexed.get(line, READ_AGAIN) for line in committed}
    if lister.ignore:
        signatures |= {path: READ_AGAIN for path in signatures if matches(path, lister.ignore)}
    return signatures
