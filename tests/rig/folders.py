"""Where the rig keeps its files, and how a process is given a home folder of its own."""

import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

CHECKOUT = Path(__file__).resolve().parents[2]
TEMP_FOLDERS = [Path(folder).resolve() for folder in (tempfile.gettempdir(), "/tmp", "/var/tmp")]


def in_temp(path: Path) -> bool:
    """Whether the safety policy would count `path` as writable, wherever the project is."""
    return any(path.resolve().is_relative_to(folder) for folder in TEMP_FOLDERS)


def cache_folder() -> Path:
    """Holds the OpenCode binaries."""
    return _made(Path(os.environ.get("GOALTUI_RIG_CACHE") or CHECKOUT / ".rig"))


def new_root() -> Path:
    """An empty folder for one rig, outside the temp folders if that can be done.

    It is never in the checkout, which the host would take for the project of any folder outside git.
    """
    if chosen := os.environ.get("GOALTUI_RIG_ROOT"):
        parent = _made(Path(chosen))
    else:
        candidates = [platformdirs.site_cache_path(), CHECKOUT.parent, TEMP_FOLDERS[0]]
        parent = next(folder for folder in candidates if os.access(folder, os.W_OK))
    root = parent / f"goaltui-rig-{secrets.token_hex(4)}"  # `mkdtemp` may add a _, which a report escapes.
    root.mkdir(mode=0o700)
    return root.resolve()


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def home_variables(home: Path) -> dict[str, str]:
    """The environment in which OpenCode, git and goaltui keep all their files under `home`."""
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(home / "AppData/Local"),
    }
