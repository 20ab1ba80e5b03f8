"""Makes any stored tree runnable beside the project, with the project's environment and without touching it.

Where the system allows, the view is an overlay: commands see it at the project's own path, and all that they
write lands in a layer that is thrown away. Elsewhere it is a repaired copy. Everything here blocks.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

import psutil

from goaltui.guard.workspace.checkout import check_out
from goaltui.guard.workspace.copying import copy_repaired, copy_repository
from goaltui.guard.workspace.disk import SYMLINK, Entry
from goaltui.guard.workspace.git import SnapshotError
from goaltui.guard.workspace.relocation import Relocation
from goaltui.guard.workspace.snapshots import Snapshots
from goaltui.guard.workspace.writing import tidy, write_file
from goaltui.paths import cache_folder

_OVERLAY = (sys.executable, "-IS", str(Path(__file__).with_name("overlay.py")))
# These tools hand their work to a server outside the view, which would use the project's real files.
_RUNS_IN_A_SERVER = ("MODULE.bazel", "WORKSPACE", ".buckconfig", ".watchmanconfig", "*compose.y*ml")
_NO_SERVERS = {"NX_DAEMON": "false", "TURBO_DAEMON": "false", "RUSTC_WRAPPER": ""}


class ScratchView:
    """The project with other files. A command runs in it as `[*entry, program, ...]`.

    Its text and its folder go through `translate`, and its variables through `environment`.
    """

    def __init__(
        self,
        snapshots: Snapshots,
        root: Path,
        files: Path,
        entry: tuple[str, ...],
        shown: Mapping[str, Entry],
    ) -> None:
        self.root = root
        """Where commands see the view."""
        self.files = files
        """Where this process sees it. Resolving this path would lead out of an overlay, to the real files."""
        self.entry = entry
        self.kind: Literal["overlay", "copy"] = "overlay" if entry else "copy"
        self.writable = (root,)
        self._objects = snapshots.objects
        self._move = Relocation(snapshots.root, root)
        self._shown = shown

    def translate(self, text: str) -> str:
        """Replace the project's path by the view's."""
        return self._move.text(text)

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        variables = self._move.environment(inherited) | _NO_SERVERS
        variables["GRADLE_OPTS"] = f"{variables.get('GRADLE_OPTS', '')} -Dorg.gradle.daemon=false".lstrip()
        return variables

    def show(self, tree: str) -> None:
        """Switch to the files of `tree`. What a command has built stays, and will be found out of date."""
        wanted = self._objects.entries(tree)
        with _explained():
            check_out(self._objects, self.files, self._shown, wanted)
            if self.kind == "copy":
                for path in (path for path, entry in wanted.items() if entry.mode == SYMLINK):
                    if self._shown.get(path) != wanted[path]:
                        target = self._move.link(Path(path), os.readlink(self.files / path))  # noqa: PTH115
                        write_file(self.files / path, SYMLINK, os.fsencode(target))
        self._shown = wanted


@contextmanager
def scratch_view(snapshots: Snapshots, tree: str, *, overlay: bool = True) -> Iterator[ScratchView]:
    """A view of `tree`. Forbid the overlay if the project may change meanwhile: that would show through."""
    with ExitStack() as stack:
        with _explained():
            folder = stack.enter_context(_scratch_folder())
            view = (overlay and _as_overlay(snapshots, folder, stack)) or _as_copy(snapshots, folder)
        view.show(tree)
        yield view


def _as_overlay(snapshots: Snapshots, folder: Path, stack: ExitStack) -> ScratchView | None:
    """Try to mount one, which is the only sure way to learn whether the system allows it."""
    root = snapshots.root
    if sys.platform != "linux" or any(any(root.glob(pattern)) for pattern in _RUNS_IN_A_SERVER):
        return None
    # Inside the namespace, the files of other users and groups cannot be changed.
    if (root.stat().st_uid, root.stat().st_gid) != (os.geteuid(), os.getegid()):
        return None
    for layer in ("upper", "work"):
        (folder / layer).mkdir()
    command, pipe = [*_OVERLAY, "mount", str(root), str(folder)], subprocess.PIPE
    holder = stack.enter_context(
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    )
    assert holder.stdout
    if not holder.stdout.readline():
        return None
    files = Path(f"/proc/{holder.pid}/root{root}")
    try:
        # A file system without extended attributes mounts, and then fails at this.
        os.setxattr(folder / "upper", "user.goaltui", b"")
        # The index of a linked worktree lies outside the project, where the overlay would not protect it.
        if (root / ".git").is_file():
            copy_repository(root, files)
    except OSError:
        return None
    present = snapshots.objects.entries(snapshots.take())
    return ScratchView(snapshots, root, files, (*_OVERLAY, "enter", str(holder.pid)), present)


def _as_copy(snapshots: Snapshots, folder: Path) -> ScratchView:
    """Copy what no snapshot holds. The rest comes from the stored tree, so later edits cannot slip in."""
    root = folder / "copy" / snapshots.root.name
    root.mkdir(parents=True)
    before = snapshots.objects.entries(snapshots.take())
    copy_repaired(Relocation(snapshots.root, root), leaving=before)
    tidy(root, before, ())
    new = snapshots.objects.entries(snapshots.take()).keys() - before.keys()
    return ScratchView(snapshots, root, root, (), dict.fromkeys(new, Entry("", "")))


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """A private folder, named for this process so that the next view can remove it after a kill."""
    parent = cache_folder().resolve() / "scratch"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Unlike rmtree, a temporary folder also removes what has been made read-only.
    with tempfile.TemporaryDirectory(
        prefix=f"{os.getpid()}-", dir=parent, ignore_cleanup_errors=True
    ) as name:
        for stale in parent.iterdir():
            with suppress(OSError, ValueError):
                if not psutil.pid_exists(int(stale.name.partition("-")[0])):
                    stale.rename(Path(name, stale.name))
        yield Path(name)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SnapshotError(
            f"Cannot make a scratch view of the project in {cache_folder()}: {error}. "
            "Check that the folder is writable and the disk is not full."
        ) from error
