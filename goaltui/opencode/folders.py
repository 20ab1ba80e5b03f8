"""Where OpenCode keeps its files. It follows the XDG layout on every system, macOS and Windows included."""

import os
from pathlib import Path


def config_folder() -> Path:
    """The user's config, plugins, agents and commands."""
    if chosen := os.environ.get("OPENCODE_CONFIG_DIR"):
        return Path(chosen)
    return _xdg("XDG_CONFIG_HOME", ".config")


def project_config_folder(project: Path) -> Path:
    """Like `config_folder`, for one project."""
    return project / ".opencode"


def state_folder() -> Path:
    return _xdg("XDG_STATE_HOME", ".local/state")


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default, "opencode")
