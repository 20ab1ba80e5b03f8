"""Pairs of published releases that ship their tests, and a working project for each."""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.rig.folders import cache_folder
from tests.support.builder import write

Files = dict[str, bytes]
_BUILT = re.compile(r"\.egg-info|PKG-INFO|__pycache__")


@dataclass(frozen=True)
class Package:
    name: str
    old: str
    new: str
    needs: str = ""  # What its tests import.
    script: str = (
        ""  # For npm: the part of its test script that runs tests. The rest lints or needs a network.
    )

    @property
    def command(self) -> str:
        return "npm test" if self.script else ".venv/bin/python -m pytest"

    def release(self, version: str) -> Files:
        """The files of a release, as its repository would hold them."""
        with tarfile.open(self._download(version)) as archive:
            files = {
                member.name.partition("/")[2]: archive.extractfile(member).read()
                for member in archive
                if member.isfile() and not _BUILT.search(member.name)
            }
        if self.script:
            manifest = json.loads(files["package.json"]) | {"scripts": {"test": self.script}}
            files["package.json"] = json.dumps(manifest, indent=2).encode()
        return files | {".gitignore": b".venv\nnode_modules\n__pycache__\n.pytest_cache\n.coverage\n"}

    def install(self, project: Path) -> None:
        """Gives a new project the environment that its developer would have."""
        project.mkdir()
        if self.script:
            if self.needs:
                _run(
                    "npm",
                    "install",
                    "--prefix",
                    project,
                    "--no-save",
                    "--ignore-scripts",
                    *self.needs.split(),
                )
            return
        _run(sys.executable, "-m", "venv", "--without-pip", project / ".venv")
        python = project / ".venv/bin/python"
        _run(sys.executable, "-m", "pip", "--python", python, "install", "pytest==8.4.2", *self.needs.split())
        # This is what an editable install leaves.
        write(next(project.glob(".venv/lib/*/site-packages")), {"editable.pth": f"{project / 'src'}\n"})

    def _download(self, version: str) -> Path:
        archive = cache_folder() / "releases" / f"{self.name.replace('/', '-')}-{version}.tgz"
        if not archive.exists():
            archive.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
                if self.script:
                    _run("npm", "pack", f"{self.name}@{version}", "--pack-destination", folder)
                else:
                    options = ["--no-deps", "--no-binary", self.name, "--dest", folder]
                    _run(sys.executable, "-m", "pip", "download", *options, f"{self.name}=={version}")
                next(Path(folder).iterdir()).replace(archive)
        return archive


def lay(project: Path, files: Files) -> None:
    """Makes a project hold just these files beside its environment, and leaves those alone that it has."""
    for parent, folders, names in os.walk(project):
        folders[:] = set(folders) - {".git", ".venv", "node_modules"}
        for file in (Path(parent, name) for name in names):
            if files.get(file.relative_to(project).as_posix()) != file.read_bytes():
                file.unlink()
    write(project, {path: text for path, text in files.items() if not (project / path).exists()})


def _run(*command: str | Path) -> None:
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(finished.stderr)


BATCHES = {
    "first": (
        Package("inflection", "0.3.1", "0.4.0"),
        Package("parse", "1.20.1", "1.20.2", "pytest-cov"),
        Package("xmltodict", "0.13.0", "0.14.0"),
        Package("sqlparse", "0.5.1", "0.5.2"),
        Package("itsdangerous", "2.1.0", "2.1.1", "freezegun"),
        Package("schema", "0.7.4", "0.7.5", "mock contextlib2"),
        Package("@fastify/error", "4.1.0", "4.2.0", script="node --test"),
        Package("deep-equal", "1.0.0", "1.0.1", "tape@4", "tape test/*.js"),
        Package("object-path", "0.11.5", "0.11.8", "mocha@10 chai@4", "mocha test.js"),
        Package("json-schema-ref-resolver", "1.0.1", "2.0.1", "dequal fast-deep-equal", "node --test"),
    ),
    "second": (
        Package("semver", "3.0.1", "3.0.2", "pytest-cov"),
        Package("h11", "0.14.0", "0.15.0"),
        Package("pathspec", "0.11.1", "0.11.2"),
        Package("voluptuous", "0.14.1", "0.14.2"),
        Package("json-schema-traverse", "0.4.1", "1.0.0", "mocha@10", "mocha spec/*.spec.js"),
    ),
}
