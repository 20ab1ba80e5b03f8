"""The built wheel, as opposed to the checkout that all other tests import."""

import json
import subprocess
import zipfile
from pathlib import Path

from goaltui.setup.install import ENTRY, MANIFEST, shipped_files
from tests.rig.folders import CHECKOUT


def sources(folder, package):
    return {
        f"{package}/{path.relative_to(CHECKOUT / folder).as_posix()}"
        for path in (CHECKOUT / folder).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}

    assert packed == sources("goaltui", "goaltui") | sources("assets", "goaltui/assets")


def test_the_installed_command_installs_a_bridge_that_needs_no_checkout(wheel_scripts, tmp_path):
    subprocess.run([wheel_scripts / "goaltui", "install", "--project"], cwd=tmp_path, check=True)

    root = tmp_path / ".opencode"
    assert all((root / name).is_file() for name in shipped_files())
    assert (root / ENTRY).read_bytes() == Path(CHECKOUT, "assets/plugin/index.js").read_bytes()
    manifest = (root / MANIFEST).read_text()
    assert json.dumps(str(wheel_scripts)).strip('"') in manifest
