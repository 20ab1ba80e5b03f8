"""Finds, from a project's files, the commands that run its whole test suite."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

# A file that marks a kind of project, and its commands in order of preference.
_BY_FILE = {
    "go.mod": ("go test ./...",),
    "Cargo.toml": ("cargo test --workspace --no-fail-fast",),
    "pom.xml": ("./mvnw -B --fail-at-end test", "mvn -B --fail-at-end test"),
    "*.gradle*": ("./gradlew test --continue", "gradle test --continue"),
    "*.sln*": ("dotnet test",),
    "mix.exs": ("mix test",),
    "Package.swift": ("swift test",),
    ".rspec": ("bundle exec rspec",),
    "phpunit.xml*": ("vendor/bin/phpunit",),
    "deno.json*": ("deno test",),
}
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_NODE_RUNNERS = ("vitest run", "jest", "mocha")
_NO_NODE_SUITE = re.compile(r"no test specified|--watch(?:All)?(?![=\w])|^echo [^&;|]*$")
_PYTHON_LOCKS = {
    "uv.lock": "uv run --frozen",
    "poetry.lock": "poetry run",
    "pdm.lock": "pdm run",
    "Pipfile.lock": "pipenv run",
}
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "Pipfile", "*requirements*.txt", "pytest.*")
_PYTHON_TESTS = ("test*.py", "*_test.py", "test*/**/test*.py", "test*/**/*_test.py", "*/test_*.py")
_NESTED_PYTHON_TESTS = ("*/tests.py", "*/test*/test*.py", "src/*/test*/test*.py")
_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "manage.py", "package.json", *_BY_FILE)
_NO_PART = re.compile(r"\..*|node_modules|vendor|third.party|examples?|samples?|docs?|bench\w*|build|dist")
_MAX_PARTS = 4
_SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def find_checks(directory: Path, environment: Mapping[str, str]) -> list[str]:
    """Returns one command for each language of the project, of those whose program is installed.

    A project that has none at its top is searched one folder down, as for `backend` and `frontend`.
    """
    path = environment.get("PATH", "")
    top = _Project(directory, path)
    if commands := top.suites() or top.recipes():
        return commands
    parts = [
        f"cd {shlex.quote(folder.name)} && {command}"
        for folder in sorted(directory.glob("*/"))
        if not _NO_PART.fullmatch(folder.name) and (part := _Project(folder, path)).has(*_MANIFESTS)
        for command in part.suites()
    ]
    return parts if len(parts) <= _MAX_PARTS else []  # More than a few are separate projects.


@dataclass(frozen=True)
class _Project:
    folder: Path
    path: str

    def suites(self) -> list[str]:
        kinds = [self._python(), self._node(), *(each for file, each in _BY_FILE.items() if self.has(file))]
        return list(filter(None, (next(filter(self._starts, commands), "") for commands in kinds)))

    def recipes(self) -> list[str]:
        """Returns a make or just target. These come last, as they often deploy or need containers too."""
        for program, files in (("make", ("[Mm]akefile", "GNUmakefile")), ("just", ("[Jj]ustfile",))):
            targets = set(re.findall(r"(?m)^(tests?|check) *:(?!=)", self._text(*files)))
            if targets and self._starts(program):
                return [f"{program} {min(targets, key=('test', 'tests', 'check').index)}"]
        return []

    def has(self, *patterns: str) -> bool:
        return any(self._files(*patterns))

    def _python(self) -> Iterator[str]:
        # Tests further down belong to a part of the project, unless its top is a Python project too.
        is_python = self.has("*.py", "pyproject.toml", "setup.cfg", "*requirements*.txt", "pytest.*")
        patterns = (*_PYTHON_TESTS, *_NESTED_PYTHON_TESTS) if is_python else _PYTHON_TESTS[:-1]
        tests = list(islice(self._files(*patterns), 20))
        if not tests:
            return
        python, has_pytest = self._interpreter()
        names_pytest = "pytest" in self._text(*_PYTHON_SETTINGS) or self.has("conftest.py", "pytest.ini")
        if self.has("manage.py") and not names_pytest:
            yield f"{python} manage.py test"
        elif has_pytest or (has_pytest is None and names_pytest):
            yield f"{python} -m pytest"
        elif not names_pytest and any("TestCase" in _read(test) for test in tests):
            start = tests[0].relative_to(self.folder).parts[0]
            unseen = (self.folder / start).is_dir() and not (self.folder / start / "__init__.py").exists()
            yield f"{python} -m unittest discover" + (f" -s {shlex.quote(start)}" if unseen else "")
        elif self.has("tox.ini", "tox.toml"):
            yield "tox -e py"

    def _interpreter(self) -> tuple[str, bool | None]:
        """Returns the project's Python, and whether it has pytest if that can be seen."""
        for settings in self._files(".venv/pyvenv.cfg", "*/pyvenv.cfg"):
            python = f"{settings.parent.name}/{_SCRIPTS}/python"
            if self._starts(shlex.quote(python)):
                return shlex.quote(python), any((settings.parent / _SCRIPTS).glob("pytest*"))
        for lock, manager in _PYTHON_LOCKS.items():
            if self.has(lock) and self._starts(manager):
                return f"{manager} python", None
        python = "python" if self._starts("python") else "python3"
        scripts = Path(shutil.which(python, path=self.path) or python).parent
        if (scripts.parent / "pyvenv.cfg").exists():  # It can't import a pytest from further down PATH.
            return python, any(scripts.glob("pytest*"))
        return python, self._starts("pytest")

    def _node(self) -> Iterator[str]:
        with suppress(ValueError, AttributeError, TypeError):
            package = json.loads(self._text("package.json"))
            script = package.get("scripts", {}).get("test")
            if script and not _NO_NODE_SUITE.search(script):
                named = package.get("packageManager", "").partition("@")[0]
                for lock, manager in _NODE_LOCKS.items():
                    if manager.split()[0] == named or (not named and self.has(lock)):
                        yield f"{manager} test"
                yield "npm test"
            yield from (f"node_modules/.bin/{runner}" for runner in _NODE_RUNNERS)

    def _starts(self, command: str) -> bool:
        program = shlex.split(command)[0]
        return bool(shutil.which(self.folder / program if "/" in program else program, path=self.path))

    def _files(self, *patterns: str) -> Iterator[Path]:
        return (file for pattern in patterns for file in sorted(self.folder.glob(pattern)) if file.is_file())

    def _text(self, *patterns: str) -> str:
        return "\n".join(map(_read, self._files(*patterns)))


def _read(file: Path) -> str:
    with suppress(OSError):
        return file.read_text("utf-8-sig", "replace")
    return ""
