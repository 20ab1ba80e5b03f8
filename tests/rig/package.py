"""goaltui as users get it: built into a wheel, and installed away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.rig.folders import CHECKOUT


def build_wheel(folder: Path, checkout: Path = CHECKOUT) -> Path:
    """By way of the sdist, so a file that is missing from either is missing from the result."""
    source = folder / "source"
    # From a copy, because setuptools would pick up the file lists of earlier builds.
    litter = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "dist")
    shutil.copytree(checkout, source, ignore=litter)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source], check=True)
    [wheel] = folder.glob("*.whl")
    return wheel


def install_wheel(wheel: Path, folder: Path) -> Path:
    """Install or upgrade, and return the scripts folder. Dependencies are borrowed from this environment."""
    if not (folder / "pyvenv.cfg").exists():
        venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    python = shutil.which("python", path=paths["scripts"])
    assert python
    install = ["install", "--quiet", "--no-deps", "--no-index", str(wheel)]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # Python runs no .pth files in a folder added like this, so the editable install stays out of reach.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"])
