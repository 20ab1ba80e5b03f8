"""Puts the bridge, agents and commands into OpenCode's folders, and takes them out again.

A receipt holds the hash of each file as we wrote it. Only a file that still matches is replaced or removed.
"""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from importlib import resources
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.opencode.folders import config_folder, project_config_folder

PLUGIN = "plugins/goaltui"
ENTRY = f"{PLUGIN}/index.js"
MANIFEST = f"{PLUGIN}/manifest.json"
RECEIPT = f"{PLUGIN}/receipt.json"
# Each folder of the package's assets, and where it goes in OpenCode's folder.
ASSETS = {"agents": "agents", "commands": "commands", "plugin": PLUGIN}
# A project's receipt can arrive with a clone, so it may not point anywhere else.
RECEIPT_NAME = re.compile(rf"(agents|commands|{PLUGIN})/\w[\w.-]*")


class InstallError(GoaltuiError):
    """OpenCode's folder can't be read or written."""


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    REMOVE = "remove"
    UNCHANGED = "unchanged"
    KEEP_CHANGED = "keep (you changed it)"
    KEEP_FOREIGN = "keep (not written by goaltui)"


class State(StrEnum):
    MISSING = "missing"
    CURRENT = "current"
    OUTDATED = "outdated"  # `install` would write something.


@dataclass(frozen=True, slots=True)
class Step:
    action: Action
    path: Path

    @property
    def writes(self) -> bool:
        return self.action in {Action.CREATE, Action.UPDATE, Action.REMOVE}

    @property
    def kept(self) -> bool:
        return self.action in {Action.KEEP_CHANGED, Action.KEEP_FOREIGN}


@dataclass(frozen=True, slots=True)
class Installation:
    plugin_folder: Path
    state: State
    kept: tuple[Path, ...] = ()  # The user's own versions of our files.


def install(project: Path | None = None, dry_run: bool = False) -> list[Step]:
    """Install for every project, or for one. It can be repeated."""
    if project and not project.is_dir():
        raise InstallError(f"{project} is not a folder. Run this in the project to install into.")
    return _synchronise(_root(project), shipped_files(), dry_run)


def uninstall(project: Path | None = None, dry_run: bool = False) -> list[Step]:
    return _synchronise(_root(project), {}, dry_run)


def installed(project: Path | None = None) -> Installation:
    """Describe the global installation, or the project's own."""
    root = _root(project)
    with _os_errors_explained(root):
        if not (root / ENTRY).exists():
            return Installation(root / PLUGIN, State.MISSING)
    steps = _synchronise(root, shipped_files(), dry_run=True)
    kept = tuple(step.path for step in steps if step.kept)
    state = State.OUTDATED if any(step.writes for step in steps) else State.CURRENT
    return Installation(root / PLUGIN, state, kept)


def refresh(plugin_folder: Path) -> list[Step]:
    """Bring an existing install up to date. Agents and commands that the user deleted stay deleted."""
    root = plugin_folder.parent.parent
    with _os_errors_explained(root):
        if plugin_folder != root / PLUGIN or not (root / RECEIPT).exists():
            return []
    return _synchronise(root, shipped_files(), dry_run=False, restore=False)


def shipped_files() -> dict[str, bytes]:
    """Return this version's files, by their path in OpenCode's config folder."""
    from goaltui.opencode.bridge.manifest import manifest  # It imports the engine.

    files = {MANIFEST: _json(manifest())}
    for source, target in ASSETS.items():
        for asset in resources.files("goaltui.assets").joinpath(source).iterdir():
            if asset.name.endswith((".md", ".js", ".tsx")):
                files[f"{target}/{asset.name}"] = asset.read_bytes()
    return files


def _root(project: Path | None) -> Path:
    return project_config_folder(project) if project else config_folder()


def _synchronise(root: Path, wanted: Mapping[str, bytes], dry_run: bool, restore: bool = True) -> list[Step]:
    with _os_errors_explained(root):
        receipt = _read_receipt(root) or ({} if wanted else _presumed_receipt(root))
        steps: dict[str, Step] = {}
        # The host loads the plugin as soon as it sees the entry, so that comes last, and goes first.
        for name in sorted({*wanted, *receipt}, key=lambda name: (name == ENTRY, name), reverse=not wanted):
            action = _decide(root / name, wanted.get(name), receipt.get(name))
            if action is Action.CREATE and not restore and name in receipt and not name.startswith(PLUGIN):
                action = Action.KEEP_CHANGED
            if action:
                steps[name] = Step(action, root / name)
        if not dry_run:
            _apply(root, steps, wanted, receipt)
        return list(steps.values())


def _decide(path: Path, wanted: bytes | None, recorded: str | None) -> Action | None:
    if not os.path.lexists(path):
        return None if wanted is None else Action.CREATE
    present = _digest(path.read_bytes()) if path.is_file() else None
    if wanted is not None and present == _digest(wanted):
        return Action.UNCHANGED
    if recorded is None:
        return Action.KEEP_FOREIGN
    if present != recorded or path.is_symlink():
        return Action.KEEP_CHANGED
    return Action.REMOVE if wanted is None else Action.UPDATE


def _apply(
    root: Path, steps: Mapping[str, Step], wanted: Mapping[str, bytes], old: Mapping[str, str]
) -> None:
    receipt = {name: digest for name, digest in old.items() if name in steps}
    try:
        for name, step in steps.items():
            if step.action is Action.REMOVE:
                step.path.unlink(missing_ok=True)
                del receipt[name]
            elif not step.kept:
                if step.writes:
                    _write(step.path, wanted[name])
                receipt[name] = _digest(wanted[name])
    finally:  # After a failure too, or what was written would later look like the user's.
        if receipt != old:
            _write(root / RECEIPT, _json(receipt))
    if MANIFEST in wanted and steps[MANIFEST].writes and not steps[ENTRY].writes:
        (root / ENTRY).touch()  # The host reloads for the plugin's code, but not for a file that it reads.
    if old and not wanted:
        (root / RECEIPT).unlink()
        for folder in (PLUGIN, "plugins", "agents", "commands", ""):
            with contextlib.suppress(OSError):  # It holds something else.
                (root / folder).rmdir()


def _read_receipt(root: Path) -> dict[str, str]:
    try:
        entries = json.loads((root / RECEIPT).read_bytes()).items()
    except (FileNotFoundError, AttributeError, ValueError):
        return {}
    return {name: digest for name, digest in entries if RECEIPT_NAME.fullmatch(name)}


def _presumed_receipt(root: Path) -> dict[str, str]:
    """Stand in for a lost receipt: only files that equal this version's count as ours."""
    return {
        name: _digest(content)
        for name, content in shipped_files().items()
        if _decide(root / name, content, None) is Action.UNCHANGED
    }


def _write(path: Path, content: bytes) -> None:
    """Write a file atomically, since the host watches these folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    """Hash a file, whatever its line ends, which git changes on Windows."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _json(value: object) -> bytes:
    return f"{json.dumps(value, indent=2)}\n".encode()


@contextlib.contextmanager
def _os_errors_explained(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"Can't use {error.filename or root}: {error.strerror}."
        raise InstallError(f"{cause} Make it a folder that you can write to, and try again.") from error
