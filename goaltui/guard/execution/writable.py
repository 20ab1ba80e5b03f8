"""What development tools must be able to write outside a project: their caches, and some devices.

Programs and settings stay closed, such as `~/.cargo/bin` and `~/.npmrc`.
"""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from string import Template

# Where each tool keeps its files, unless a variable of this name says otherwise.
_HOMES = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GRADLE_USER_HOME": ".gradle",
    "PNPM_HOME": "Library/pnpm" if sys.platform == "darwin" else ".local/share/pnpm",
}
_GRADLE = (".tmp", "caches", "daemon", "jdks", "native", "notifications", "workers", "wrapper")

# A rule needs a folder that exists, so these are made if the program is installed.
_FOLDERS_OF_PROGRAMS = {
    "sh": ["$XDG_CACHE_HOME"],
    "bun": ["$HOME/.bun/install/cache"],
    "cargo": ["$CARGO_HOME/git", "$CARGO_HOME/registry"],
    "dotnet": ["$HOME/.nuget/packages", "$XDG_DATA_HOME/NuGet"],
    "go": ["$GOPATH/pkg"],
    "gradle": [f"$GRADLE_USER_HOME/{name}" for name in _GRADLE],
    "hatch": ["$XDG_DATA_HOME/hatch/env"],
    "just": ["$XDG_RUNTIME_DIR/just"],
    "mvn": ["$HOME/.m2/repository", "$HOME/.m2/wrapper"],
    "npm": ["$HOME/.npm"],
    "pipenv": ["$XDG_DATA_HOME/virtualenvs"],
    # pnpm moves its store into the project unless it can write to the folder above the store.
    "pnpm": ["$PNPM_HOME", "$XDG_DATA_HOME/pnpm", "$XDG_STATE_HOME/pnpm"],
    "pwsh": ["$XDG_DATA_HOME/powershell"],
    "uv": ["$XDG_DATA_HOME/uv/python"],
    "yarn": ["$HOME/.yarn/berry"],
}
_WHERE_PRESENT = [
    *("$TMPDIR", "/tmp", "/var/tmp", "$HOME/Library/Caches"),
    *(f"$CARGO_HOME/.{name}" for name in ("global-cache", "package-cache", "package-cache-mutate")),
]
# Variables with which a user moves a cache or a build folder.
_MOVED = [
    *("$CARGO_TARGET_DIR", "$CCACHE_DIR", "$GOCACHE", "$GOMODCACHE", "$PIP_CACHE_DIR", "$POETRY_CACHE_DIR"),
    *("$PRE_COMMIT_HOME", "$SCCACHE_DIR", "$UV_CACHE_DIR", "$YARN_CACHE_FOLDER"),
    *("$NPM_CONFIG_CACHE", "$npm_config_cache"),
]
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm", "mqueue", "fuse", "kvm")
_GRAPHICS_CARDS = ("dri", "dxg", "kfd", "nvidia*")


def tool_places(environment: Mapping[str, str]) -> list[Path]:
    """Returns the places that exist for the tools of this environment, and makes those that are needed."""
    needed, every = _places(tuple(environment.items()))
    for folder in needed:
        if not os.access(folder, os.F_OK):
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True)
    return [place for place in every if os.access(place, os.F_OK)]


@lru_cache(maxsize=16)
def _places(environment: tuple[tuple[str, str], ...]) -> tuple[list[Path], list[Path]]:
    """Returns the folders that installed tools need, and all the places that any tool may use."""
    given = dict(environment)
    home = given.get("HOME") or str(Path.home())
    variables = {"HOME": home, **{name: f"{home}/{folder}" for name, folder in _HOMES.items()}}
    variables |= {name: value for name, value in environment if value.startswith("/")}
    variables["GOPATH"] = variables["GOPATH"].partition(os.pathsep)[0]
    needed = list(_expanded(_MOVED, variables))
    others = [*_expanded(_WHERE_PRESENT, variables), *_system_places()]
    for program, folders in _FOLDERS_OF_PROGRAMS.items():
        (needed if shutil.which(program, path=given.get("PATH")) else others).extend(
            _expanded(folders, variables)
        )
    return needed, [*needed, *others]


def _expanded(templates: list[str], variables: Mapping[str, str]) -> Iterator[Path]:
    for template in templates:
        with contextlib.suppress(KeyError):
            yield Path(Template(template).substitute(variables))


def _system_places() -> list[Path]:
    if sys.platform == "darwin":
        # Its disks belong to root, and its per-user caches lie beside the temp folder.
        return [Path("/dev"), Path("/private/var/folders")]
    devices = [device for pattern in (*_DEVICES, *_GRAPHICS_CARDS) for device in Path("/dev").glob(pattern)]
    # Browsers write their own settings there. For root it also holds the kernel's.
    return [*devices, Path("/proc")] if os.geteuid() else devices
