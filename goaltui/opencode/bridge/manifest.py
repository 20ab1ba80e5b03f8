"""The file from which the bridge learns all that it declares, so that its set-up never waits for Python."""

import sys
from importlib.metadata import version
from typing import Any

from goaltui.guard.commands.slash import COMMANDS
from goaltui.guard.commands.tools import TOOLS
from goaltui.opencode.bridge import wire
from goaltui.paths import WORKTREES


def manifest() -> dict[str, Any]:
    return {
        "version": version("goaltui"),
        # -P keeps a file in the host's working folder from shadowing a module.
        "guard": [sys.executable, "-P", "-m", "goaltui", "guard"],
        "tools": [
            {
                "name": name,
                "description": tool.description,
                "input": tool.schema(),
                "permission": tool.permission,
                "roles": tool.roles,
            }
            for name, tool in TOOLS.items()
        ],
        "commands": [{"name": command.name, "description": command.help} for command in COMMANDS],
        "events": {"always": wire.EVENTS_OF_ALL_SESSIONS, "guarded": wire.EVENTS_OF_GUARDED_SESSIONS},
        "worktrees": WORKTREES,
        "permissions": [wire.EDIT, wire.EXTERNAL_DIRECTORY],
    }
