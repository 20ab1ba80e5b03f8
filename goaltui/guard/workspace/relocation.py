"""Points commands, variables and links that name a project's folder at a copy of it instead."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

# Prints the folders that Python imports from, those of setuptools' editable installs included.
_IMPORT_FOLDERS = """
import sys
del sys.path[0]
import json, os
finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
mapped = [os.path.dirname(path) for each in finders for path in getattr(each, "MAPPING", {}).values()]
print(json.dumps(sys.path + mapped))
"""
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


@dataclass(frozen=True)
class Relocation:
    """From a project's folder to its copy. For an overlay the two are the same."""

    old: Path
    new: Path

    def text(self, text: str) -> str:
        """Replace the old path wherever it stands whole, and not as a part of another name."""
        whole = rf"(?:(?<![\w./-])|(?<=-[ILB])|(?<=://)){re.escape(str(self.old))}(?![\w.+@~-])"
        return re.sub(whole, lambda _: str(self.new), text)

    def link(self, path: Path, target: str) -> str:
        """What a link at this project-relative path should point at in the copy."""
        reached = Path(os.path.normpath(self.old / path.parent / target))
        if not reached.is_relative_to(self.old):
            return str(reached)
        return self.text(target) if Path(target).is_absolute() else target

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """The variables with which tools use the copy's code and build folders, and not the original's."""
        variables = {
            name: self.text(value) for name, value in inherited.items() if name not in _GIT_LOCATIONS
        }
        # Cargo takes a copy's build for the original's if the two share a folder.
        if _shares_cargo_builds(self.old, inherited):
            variables["CARGO_TARGET_DIR"] = variables["CARGO_BUILD_BUILD_DIR"] = str(self.new / "target")
        if self.old != self.new and (folders := self._editable_folders(variables)):
            others = variables.get("PYTHONPATH", "").split(os.pathsep)
            variables["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, [*folders, *others])))
        return variables

    def _editable_folders(self, variables: Mapping[str, str]) -> list[str]:
        """The copy's folders that an environment outside the project would import from the original."""
        path = variables.get("PATH")
        python = shutil.which("python", path=path) or shutil.which("python3", path=path)
        if not python or Path(python).is_relative_to(self.new):
            return []
        return [
            self.text(each)
            for each in _import_folders(python, self.new)
            if Path(each).is_relative_to(self.old)
        ]


@lru_cache(maxsize=64)
def _import_folders(python: str, folder: Path) -> list[str]:
    """Ask an interpreter, once for each copy, since every shell there needs the answer."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        command = [python, "-BEc", _IMPORT_FOLDERS]
        return list(
            json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL, timeout=20))
        )
    return []


def _shares_cargo_builds(project: Path, variables: Mapping[str, str]) -> bool:
    names = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
    if folders := [variables[name] for name in names if variables.get(name)]:
        return not all(Path(os.path.normpath(project / folder)).is_relative_to(project) for folder in folders)
    home = Path(variables.get("CARGO_HOME") or Path.home() / ".cargo")
    for folder in (home, *(parent / ".cargo" for parent in project.parents)):
        with suppress(OSError, ValueError):
            build = tomllib.loads((folder / "config.toml").read_text(encoding="utf-8")).get("build", {})
            if "target-dir" in build or "build-dir" in build:
                return True
    return False
