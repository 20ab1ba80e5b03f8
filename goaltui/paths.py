"""Where goaltui keeps its own files."""

import os
import sys
from pathlib import Path

import platformdirs

STORE_FILE = "goals.sqlite3"
WORKTREES = "goaltui-worktrees"


def config_file() -> Path:
    if sys.platform == "darwin":
        return _on_macos("XDG_CONFIG_HOME", "config.toml")
    return platformdirs.user_config_path("goaltui", appauthor=False) / "config.toml"


def state_folder() -> Path:
    if sys.platform == "darwin":
        return _on_macos("XDG_STATE_HOME", STORE_FILE).parent
    return platformdirs.user_state_path("goaltui", appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("goaltui", appauthor=False)


def _on_macos(variable: str, name: str) -> Path:
    """Find a file in Application Support, or under an XDG variable, where version 0.1.0 may have put it.

    Some versions of platformdirs honour those variables on macOS and some don't, so it can't be asked.
    If both files exist, the one that was written last is the one in use.
    """
    usual = Path.home() / "Library/Application Support/goaltui" / name
    moved = Path(os.environ.get(variable, "").strip(), "goaltui", name)
    existing = [file for file in (usual, moved) if file.is_absolute() and file.exists()]
    return max(existing, key=lambda file: file.stat().st_mtime, default=usual)


def worktrees_folder() -> Path:
    """Goals write here, so it lies beside our other folders, which are closed to them."""
    return platformdirs.user_data_path(WORKTREES, appauthor=False).resolve()


def search_path(first: str) -> str:
    """This process's PATH, with the folders of `first` ahead of it."""
    return os.pathsep.join(filter(None, [first, os.environ.get("PATH")]))
