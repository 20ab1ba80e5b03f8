"""Checks each part of the set-up. It starts no service and changes no goal."""

import asyncio
import math
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from goaltui import paths
from goaltui.config import Config
from goaltui.disk_space import free_bytes, shortage
from goaltui.errors import GoaltuiError
from goaltui.guard.commands.slash import COMMANDS
from goaltui.guard.execution import awake
from goaltui.guard.execution.sandbox import probe
from goaltui.guard.model.goal import Status
from goaltui.guard.operations.health import checkpoint_fault, folder_fault
from goaltui.guard.shell.dialect import dialect_of
from goaltui.guard.store.store import Store
from goaltui.opencode.service.client import Client
from goaltui.opencode.service.discovery import (
    HOW_TO_RESTART,
    HOW_TO_START,
    ServiceMissingError,
    find_opencode,
)
from goaltui.setup import ensure_guard, install
from goaltui.setup.liveness import live_guards, why_unguarded
from goaltui.text import counted, one_line

OLDEST_HOST = (2, 1, 2)
ROOMY_BYTES = 10**9
_GET_OPENCODE = "Run `npm install -g @opencode/cli`."


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"  # Worth knowing, but goals can run.
    FAIL = "FAIL"


@dataclass(frozen=True)
class Finding:
    level: Level
    topic: str
    text: str  # For a note or a failure, it ends with the fix.


def examine(directory: Path, open_store: Callable[[], AbstractContextManager[Store]]) -> Iterator[Finding]:
    yield _host()
    yield _git()
    if problem := awake.problem():
        fix = "Keep the machine awake for a goal yourself."
        yield Finding(Level.NOTE, "sleep", f"{one_line(problem)}. {fix}")
    yield _sandbox()
    try:
        places = ensure_guard.installations(directory)
    except GoaltuiError as error:
        places = []
        yield Finding(Level.FAIL, "bridge", str(error))
    installed = [each for each in places if each.state is not install.State.MISSING]
    yield from _bridge(installed)
    yield from _shadowing_files(places)
    yield from _disks(directory)
    try:
        with open_store() as store:
            store.database.check()
    except GoaltuiError as error:
        # A guard without a store can't report, so it isn't waited for.
        yield from asyncio.run(_service(str(directory), try_bridge=False))
        yield Finding(Level.FAIL, "store", str(error))
        return
    has_room = not shortage(paths.state_folder())
    yield from asyncio.run(_service(str(directory), try_bridge=bool(installed) and has_room))
    try:
        with open_store() as store:  # The guard may have made it meanwhile.
            yield from (_store(store), *_guards(store), *_goals(store), *_options(store))
    except GoaltuiError as error:
        yield Finding(Level.FAIL, "store", str(error))


def _host() -> Finding:
    if not (program := find_opencode()):
        return Finding(Level.FAIL, "host", f"`opencode` is not on PATH. {_GET_OPENCODE}")
    return _version("host", _version_of(program), str(program), _GET_OPENCODE)


def _version(topic: str, said: str, where: str, fix: str) -> Finding:
    if not (found := re.search(r"(\d+)\.(\d+)\.(\d+)", said)):
        return Finding(Level.FAIL, topic, f"{where} doesn't tell its version ({one_line(said)}). {fix}")
    if tuple(map(int, found.groups())) < OLDEST_HOST:
        oldest = ".".join(map(str, OLDEST_HOST))
        return Finding(
            Level.FAIL, topic, f"{where} is OpenCode {found[0]}; goaltui needs {oldest} or later. {fix}"
        )
    return Finding(Level.OK, topic, f"OpenCode {found[0]}, {where}")


def _git() -> Finding:
    said = _version_of(Path(program)) if (program := shutil.which("git")) else ""
    if said.startswith("git version"):
        return Finding(Level.OK, "git", one_line(said))
    return Finding(Level.FAIL, "git", "No working `git` is on PATH, and checkpoints need it. Install git.")


def _sandbox() -> Finding:
    state = paths.state_folder()
    found = probe(next(folder for folder in (state, *state.parents) if os.access(folder, os.F_OK)))
    if not found.sandbox:
        return Finding(Level.NOTE, "sandbox", f"Goals get {found}, so scripts can write wherever you can.")
    held = "writes and signals" if found.scopes_signals else "writes"
    return Finding(Level.OK, "sandbox", f"holds shells' {held}")


def _version_of(program: Path) -> str:
    try:
        return subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=30,
            check=False,
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        return type(error).__name__


def _bridge(installed: Sequence[install.Installation]) -> Iterator[Finding]:
    if not installed:
        yield Finding(Level.FAIL, "bridge", "It is not installed. Run `goaltui install`.")
        return
    folder, *duplicates = (each.plugin_folder for each in installed)
    command = "goaltui install --project" if folder.parents[1].name == ".opencode" else "goaltui install"
    if installed[0].state is install.State.OUTDATED:
        yield Finding(Level.FAIL, "bridge", f"{folder} is out of date. Run `{command}`.")
    else:
        yield Finding(Level.OK, "bridge", f"installed in {folder}")
    for path in installed[0].kept:
        fix = f"To get goaltui's back, delete it and run `{command}`."
        yield Finding(Level.NOTE, "bridge", f"{path} is your own version. {fix}")
    for duplicate in duplicates:
        fix = f"Run `goaltui uninstall --project` in {duplicate.parents[2]}."
        yield Finding(Level.NOTE, "bridge", f"{duplicate} is a duplicate, which OpenCode skips. {fix}")


def _shadowing_files(installations: Sequence[install.Installation]) -> Iterator[Finding]:
    """Find Markdown commands with the names of ours, which OpenCode silently prefers."""
    for each in installations:
        for command in COMMANDS:
            for file in each.plugin_folder.parents[1].glob(f"command*/{command.name}.md"):
                yield Finding(Level.FAIL, "commands", f"{file} hides goaltui's /{command.name}. Rename it.")


def _disks(directory: Path) -> Iterator[Finding]:
    for folder in (paths.state_folder(), directory):
        if cause := shortage(folder):
            yield Finding(Level.FAIL, "disk", f"No goal can work, since {cause}. Make room.")
        elif cause := shortage(folder, ROOMY_BYTES):
            yield Finding(Level.NOTE, "disk", f"A long night may not fit, since {cause}. Make room.")
        elif (free := free_bytes(folder)) < math.inf:
            yield Finding(Level.OK, "disk", f"{free / 10**9:.0f} GB free for {folder}")


def _goals(store: Store) -> Iterator[Finding]:
    """Check the folder and the checkpoints of each goal that is yet to end."""
    for goal in store.goals.with_status(Status.ACTIVE, Status.PAUSED, Status.QUEUED):
        if cause := folder_fault(goal, store.folder) or (goal.breakdown and goal.breakdown.cause):
            fix = f"Mend that, or run `goaltui clear {goal.id}`."
            yield Finding(Level.FAIL, "goals", f"Goal {goal.id} can't work: {cause.rstrip('.')}. {fix}")
        elif cause := checkpoint_fault(store, goal):
            fix = (
                "The guard recovers what it can when the goal next works. A backup would bring back the rest."
            )
            yield Finding(Level.FAIL, "goals", f"Goal {goal.id} can't be undone: {cause}. {fix}")


def _options(store: Store) -> list[Finding]:
    problems = [Finding(Level.FAIL, "options", each) for each in Config(store).problems()]
    return problems or [Finding(Level.OK, "options", str(paths.config_file()))]


def _store(store: Store) -> Finding:
    # Until there is a store, `store` is an empty stand-in in the temp folder.
    path = paths.state_folder() / paths.STORE_FILE
    return Finding(Level.OK, "store", f"{counted(len(store.goals.all()), 'goal')} in {path}")


async def _service(directory: str, *, try_bridge: bool) -> list[Finding]:
    found, topic = [], "service"
    try:
        service = await ensure_guard.running_service()
        found.append(_version(topic, service.version, service.url, f"{_GET_OPENCODE} {HOW_TO_RESTART}"))
        if try_bridge:
            topic = "bridge"
            async with Client(service) as client:
                await ensure_guard.load_bridge(client, directory)
                found.append(Finding(Level.OK, topic, f"loaded in {directory}"))
                topic = "guard"
                with Store() as store:
                    await ensure_guard.await_guard(store, directory)
                topic = "commands"
                found.append(_commands(await client.commands(directory)))
    except ServiceMissingError:
        found.append(Finding(Level.NOTE, topic, f"Not running, so the bridge wasn't tried. {HOW_TO_START}"))
    except GoaltuiError as error:
        found.append(Finding(Level.FAIL, topic, str(error)))
    return found


def _commands(listed: dict[str, str]) -> Finding:
    if hidden := [f"/{each.name}" for each in COMMANDS if listed.get(each.name) != each.help]:
        fix = "Look for one of that name among your commands and plugins, and rename it."
        return Finding(Level.FAIL, "commands", f"Another command hides goaltui's {', '.join(hidden)}. {fix}")
    return Finding(Level.OK, "commands", "/goal and its menu entries are goaltui's")


def _guards(store: Store) -> Iterator[Finding]:
    now = time.time()
    for guard in live_guards(store, now):
        host = "the service" if guard.service else "a standalone OpenCode"
        yield Finding(Level.OK, "guard", f"pid {guard.pid}, for {host}")
        if guard.shell and not dialect_of(guard.shell):
            yield Finding(
                Level.NOTE,
                "shell",
                f"OpenCode runs commands in {guard.shell}, which goaltui can't read, so they are not checked "
                'for safety. Set "shell" in its config to bash, zsh or pwsh.',
            )
    for goal in store.goals.all(ended_since=now):
        if cause := why_unguarded(store, goal, now):
            fix = f"Open OpenCode in {goal.directory}."
            yield Finding(Level.FAIL, "guard", f"Goal {goal.id} is {goal.status}, but {cause}. {fix}")
