"""The options as the user wrote them: config.toml, overridden by the plugin's entry in OpenCode's config."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from goaltui import paths
from goaltui.guard.model.options import Options
from goaltui.guard.store.store import Store


@dataclass(frozen=True)
class _Layer:
    """The good values of one source, by the names of `Options`, and what was wrong with the others."""

    values: Mapping[str, Any] = field(default_factory=dict)
    problems: tuple[str, ...] = ()


class Config:
    """Always current, at the cost of one `stat` and one query a call."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file = paths.config_file()
        self._stamp: object = None
        self._from_file = _Layer()
        self._known: dict[str, tuple[str, Options]] = {}

    def options(self, directory: str) -> Options:
        self._follow_file()
        overrides = self._store.hosts.plugin_options(directory)
        known = self._known.get(directory)
        if known is None or known[0] != overrides:
            options = Options(**{**self._from_file.values, **_layer(json.loads(overrides)).values})
            known = self._known[directory] = overrides, _anchored(options, directory)
        return known[1]

    def problems(self) -> list[str]:
        """One line for each setting that is ignored."""
        self._follow_file()
        found = [f"{self._file}: {problem}" for problem in self._from_file.problems]
        # A global entry reaches every directory, and is still one mistake.
        sources = {self._store.hosts.plugin_options(each): each for each in self._store.hosts.directories()}
        for overrides, directory in sources.items():
            where = f"The plugin's options in OpenCode's config for {directory}"
            found += [f"{where}: {problem}" for problem in _layer(json.loads(overrides)).problems]
        return found

    def _follow_file(self) -> None:
        try:
            status = self._file.stat()
            stamp: object = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        except OSError as error:
            stamp = error.errno
        if stamp != self._stamp:
            self._stamp, self._from_file, self._known = stamp, _read(self._file), {}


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
    from goaltui.config.validation import (
        validate,  # Building the validators is slow, and most users set nothing.
    )

    return _Layer(*validate(settings))


def _anchored(options: Options, directory: str) -> Options:
    if not options.allow_write:
        return options
    from goaltui.guard.commands.flags import absolute

    return replace(
        options, allow_write=tuple(absolute(each, Path(directory)) for each in options.allow_write)
    )
