"""Reads the options from config.toml. The plugin's entry in OpenCode's config overrides them."""

import json
import time
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goaltui import paths
from goaltui.guard.model.options import Options
from goaltui.guard.store.database import StoreError
from goaltui.guard.store.store import Store

if TYPE_CHECKING:
    from goaltui.guard.control import Control


@dataclass(frozen=True)
class _Layer:
    """One source of options: its valid values, by `Options` field, and a line about each invalid one."""

    values: Mapping[str, Any] = field(default_factory=dict)
    problems: tuple[str, ...] = ()


class Config:
    """Gives the current options. Each call checks, by one `stat` and one query, whether they changed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file = paths.config_file()
        self._stamp: object = None
        self._from_file = _Layer()
        self._by_directory: dict[str, tuple[str, Options]] = {}

    def options(self, directory: str) -> Options:
        self._reload_if_changed()
        known = self._by_directory.get(directory)
        try:
            overrides = self._store.hosts.plugin_options(directory)
        except StoreError:  # Telling the user of a broken store needs these options too.
            overrides = known[0] if known else "{}"
        if known is None or known[0] != overrides:
            options = Options(**{**self._from_file.values, **_layer(json.loads(overrides)).values})
            known = self._by_directory[directory] = overrides, _with_plain_paths(options, directory)
        return known[1]

    def problems(self) -> list[str]:
        """Describe each setting that is ignored, in one line."""
        self._reload_if_changed()
        found = [f"{self._file}: {problem}" for problem in self._from_file.problems]
        # A global entry is recorded for every directory, but its mistakes are reported once.
        sources = {self._store.hosts.plugin_options(each): each for each in self._store.hosts.directories()}
        for overrides, directory in sources.items():
            where = f"The plugin's options in OpenCode's config for {directory}"
            found += [f"{where}: {problem}" for problem in _layer(json.loads(overrides)).problems]
        return found

    def _reload_if_changed(self) -> None:
        try:
            status = self._file.stat()
            stamp: object = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        except OSError as error:
            stamp = error.errno
        if stamp != self._stamp:
            self._stamp, self._from_file, self._by_directory = stamp, _read(self._file), {}


def configured_control(store: Store, clock: Callable[[], float] = time.time) -> "Control":
    """Make a `Control` that follows the user's options."""
    from goaltui.guard.control import Control  # The dashboard's first frame needs no engine.

    config = Config(store)
    return Control(store, config.options, clock, config.problems)


def options_without_store(overrides: Mapping[str, object]) -> Options:
    return Options(**{**_read(paths.config_file()).values, **_layer(overrides).values})


def _read(file: Path) -> _Layer:
    try:
        return _layer(tomllib.loads(file.read_text("utf-8-sig")))
    except FileNotFoundError:
        return _Layer()
    except OSError as error:
        cause = f"it can't be read ({error.strerror})"
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8"
    except (ValueError, RecursionError) as error:
        cause = f'it is not TOML ({error}). Lines look like stallLimit = 3 or wakeText = "Keep going"'
    return _Layer(problems=(f"{cause}. All its options are ignored until that is mended.",))


def _layer(settings: Mapping[str, object]) -> _Layer:
    if not settings:
        return _Layer()
    from goaltui.config.validation import validate  # pydantic is slow to import.

    return _Layer(*validate(settings))


def _with_plain_paths(options: Options, directory: str) -> Options:
    if not (options.allow_write or options.ignore):
        return options
    from goaltui.guard.commands.flags import absolute, with_slashes

    folders = tuple(absolute(each, Path(directory)) for each in options.allow_write)
    return replace(options, allow_write=folders, ignore=tuple(map(with_slashes, options.ignore)))
