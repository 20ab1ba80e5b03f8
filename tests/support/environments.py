"""Gives a project a real environment, with real tools and no network."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.builder import write

PYPROJECT = (
    '[project]\nname = "shop"\nversion = "1"\n[project.scripts]\nshop = "shop:main"\n[tool.setuptools]\n'
)


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def sh(folder, command, **variables):
    environment = {**os.environ, **variables}
    done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def install_editable(project, venv):
    """Install the project's package `shop`, whose script of the same name calls `shop.main`."""
    write(
        project,
        {"pyproject.toml": PYPROJECT + ('packages = ["shop"]\n' if (project / "shop").is_dir() else "")},
    )
    sh(project, f"{sys.executable} -m venv --without-pip {venv}")
    install = f"{venv}/bin/python -m pip install -q --no-build-isolation --no-index -e ."
    sh(project, install, PYTHONPATH=sysconfig.get_path("purelib"))


def npm_workspace(project):
    """Link two packages, `app` and the `lib` that it uses."""
    manifests = {
        "": {"workspaces": ["packages/*"], "scripts": {"test": "node --test"}},
        "packages/lib/": {"name": "lib", "version": "1.0.0"},
        "packages/app/": {"name": "app", "version": "1.0.0", "dependencies": {"lib": "1.0.0"}},
    }
    write(project, {f"{folder}package.json": json.dumps(fields) for folder, fields in manifests.items()})
    sh(project, "npm install --offline --no-audit --no-fund --no-update-notifier")
