"""Where goaltui keeps its own files."""

from pathlib import Path

import platformdirs


def config_file() -> Path:
    return platformdirs.user_config_path("goaltui", appauthor=False) / "config.toml"


def state_folder() -> Path:
    return platformdirs.user_state_path("goaltui", appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("goaltui", appauthor=False)
