"""Gets OpenCode's service to run a guard for a directory."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.guard.store.store import Store
from goaltui.guard.workspace.project import project_root
from goaltui.opencode.service import discovery
from goaltui.opencode.service.client import Client
from goaltui.opencode.service.records import Plugin
from goaltui.setup import install
from goaltui.setup.liveness import live_guards
from goaltui.text import one_line

PLUGIN_ID = "goaltui"
PATIENCE_SECONDS = 30
UNINSTALLED_PATIENCE_SECONDS = 4  # OpenCode's config can name a bridge that lies anywhere.
_POLL_SECONDS = 0.1


class NoGuardError(GoaltuiError):
    """OpenCode didn't load the bridge, or the bridge's guard didn't report."""


async def running_service() -> discovery.Service:
    service = discovery.read_service()
    async with Client(service) as client:
        await client.verify()
    return service


async def started_service() -> discovery.Service:
    try:
        return await running_service()
    except (discovery.ServiceMissingError, discovery.ServiceDownError):
        discovery.start_service()  # Not on a thread, which Ctrl-C would have to wait for.
        return await running_service()


async def load_bridge(client: Client, directory: str) -> None:
    """Have the service load a directory, and wait until the bridge is active there."""
    await client.load(directory)
    installed = any(each.state is not install.State.MISSING for each in installations(Path(directory)))
    deadline = time.monotonic() + (PATIENCE_SECONDS if installed else UNINSTALLED_PATIENCE_SECONDS)
    while True:
        ours = [plugin for plugin in await client.plugins(directory) if _is_ours(plugin)]
        if any(plugin.active for plugin in ours):
            return
        if any(plugin.error for plugin in ours) or time.monotonic() > deadline:
            raise NoGuardError(_why_not_loaded(ours, directory, installed))
        await asyncio.sleep(_POLL_SECONDS)


async def await_guard(store: Store, directory: str) -> None:
    """Wait until the service's guard runs, and the directory's options are on record."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        # The loader need not be the service: a standalone OpenCode may have loaded the directory since.
        if store.hosts.loader(directory) and any(each.service for each in live_guards(store, time.time())):
            return
        await asyncio.sleep(_POLL_SECONDS)
    raise NoGuardError(
        f"OpenCode has loaded the bridge, but no guard has reported to {store.folder}. "
        "Run `goaltui install`, which points the bridge at this goaltui, then `opencode service restart`."
    )


def wake_guard(store: Store, directory: str) -> None:
    """Have the service load a directory, and wait for its guard. A stopped service stays stopped."""

    async def wake() -> None:
        async with Client(await running_service()) as client:
            await load_bridge(client, directory)
        await await_guard(store, directory)

    asyncio.run(wake())


def installations(directory: Path) -> list[install.Installation]:
    """List the global installation, then each from this directory up to its project's root."""
    project = project_root(directory)
    folders = [each for each in (directory, *directory.parents) if each.is_relative_to(project)]
    return [install.installed(), *map(install.installed, folders)]


def _is_ours(plugin: Plugin) -> bool:
    return plugin.id == PLUGIN_ID or install.PLUGIN in Path(plugin.path or "").as_posix()


def _why_not_loaded(ours: Sequence[Plugin], directory: str, installed: bool) -> str:
    if errors := [plugin.error for plugin in ours if plugin.error]:
        return f"OpenCode couldn't load the bridge ({one_line(errors[0], 300)}). Run `goaltui install` again."
    if installed:
        return (
            f"The bridge is installed, but OpenCode hasn't loaded it in {directory}. "
            f'See that its config has no "-{PLUGIN_ID}" under "plugins". {discovery.HOW_TO_RESTART}'
        )
    return "The bridge is not installed in OpenCode. Run `goaltui install`."
