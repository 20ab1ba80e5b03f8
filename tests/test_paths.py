import os
from types import SimpleNamespace

import pytest

from goaltui import paths


@pytest.mark.parametrize(
    ("find", "xdg_folder", "name"),
    [
        (paths.config_file, ".config", "config.toml"),
        (lambda: paths.state_folder() / paths.STORE_FILE, ".local/state", paths.STORE_FILE),
    ],
)
def test_on_macos_a_file_is_found_wherever_a_release_put_it(home, monkeypatch, find, xdg_folder, name):
    monkeypatch.setattr(paths, "sys", SimpleNamespace(platform="darwin"))
    usual, moved = (
        home / folder / "goaltui" / name for folder in ("Library/Application Support", xdg_folder)
    )
    assert find() == usual
    for file, written, in_use in [(moved, 200, moved), (usual, 100, moved), (usual, 300, usual)]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        os.utime(file, (written, written))
        assert find() == in_use
