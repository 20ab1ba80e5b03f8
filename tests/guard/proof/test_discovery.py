import os

import pytest

from goaltui.guard.proof.discovery import find_checks
from tests.support.builder import write

PROGRAM = "#!/bin/sh\n"
TESTS = {"tests/test_cart.py": "def test_total(): pass"}
CLASSES = {"tests/test_cart.py": "class Cart(unittest.TestCase): pass"}
PYTEST = {**TESTS, "pyproject.toml": "[dependency-groups]\ndev = ['pytest']"}
VENV = {".venv/pyvenv.cfg": "", ".venv/bin/python": PROGRAM}
NODE = {"package.json": '{"scripts": {"test": "vitest"}}'}


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.mark.parametrize(
    ("files", "installed", "commands"),
    [
        (TESTS, "python3 pytest", ["python3 -m pytest"]),
        (TESTS | VENV | {".venv/bin/pytest": PROGRAM, "uv.lock": ""}, "uv", [".venv/bin/python -m pytest"]),
        (CLASSES | VENV, "python pytest", [".venv/bin/python -m unittest discover -s tests"]),
        (CLASSES | {"tests/__init__.py": ""}, "python", ["python -m unittest discover"]),
        (PYTEST | {"uv.lock": ""}, "uv python", ["uv run --frozen python -m pytest"]),
        (PYTEST | {"poetry.lock": ""}, "poetry", ["poetry run python -m pytest"]),
        (PYTEST | {"tox.ini": ""}, "python tox", ["tox -e py"]),
        (PYTEST, "python", []),
        ({"manage.py": "", "shop/tests.py": ""}, "python pytest", ["python manage.py test"]),
        ({"pyproject.toml": "", "cart.py": ""}, "python pytest", []),
        (NODE, "npm pnpm", ["npm test"]),
        (NODE | {"pnpm-lock.yaml": ""}, "npm pnpm", ["pnpm test"]),
        (NODE | {"bun.lock": ""}, "npm bun", ["bun run test"]),
        (
            {"package.json": '\ufeff{"packageManager": "yarn@4", "scripts": {"test": "a"}}'},
            "yarn",
            ["yarn test"],
        ),
        (
            {"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'},
            "npm",
            [],
        ),
        (
            {"package.json": '{"scripts": {"test": "jest --watch"}}', "node_modules/.bin/jest": PROGRAM},
            "npm",
            ["node_modules/.bin/jest"],
        ),
        ({"package.json": '{"scripts": '}, "npm", []),
        ({"package.json": "[]"}, "npm", []),
        ({"go.mod": "", "Makefile": "test:\n"}, "go make", ["go test ./..."]),
        ({"Cargo.toml": ""} | NODE, "cargo npm", ["npm test", "cargo test --workspace --no-fail-fast"]),
        ({"pom.xml": "", "mvnw": PROGRAM}, "mvn", ["./mvnw -B --fail-at-end test"]),
        ({"build.gradle.kts": ""}, "gradle", ["gradle test --continue"]),
        ({"Makefile": "test := 1\nall:\ncheck: all\n"}, "make", ["make check"]),
        (
            under("my api", PYTEST) | under("web", NODE) | under("examples", NODE),
            "python pytest npm",
            ["cd 'my api' && python -m pytest", "cd web && npm test"],
        ),
    ],
)
def test_the_suite_is_found_from_the_projects_files(tmp_path, files, installed, commands):
    files = under("shop", files) | under("bin", dict.fromkeys(installed.split(), PROGRAM))
    write(tmp_path, files)
    for path in (path for path, text in files.items() if text == PROGRAM):
        (tmp_path / path).chmod(0o755)
    assert find_checks(tmp_path / "shop", {"PATH": str(tmp_path / "bin")}) == commands


def test_an_active_environment_is_not_taken_to_have_the_systems_pytest(tmp_path):
    programs = {"env/bin/python": PROGRAM, "system/pytest": PROGRAM}
    write(tmp_path, under("shop", CLASSES) | programs | {"env/pyvenv.cfg": ""})
    for path in programs:
        (tmp_path / path).chmod(0o755)
    environment = {"PATH": os.pathsep.join(str(tmp_path / each) for each in ("env/bin", "system"))}
    assert find_checks(tmp_path / "shop", environment) == ["python -m unittest discover -s tests"]
    write(tmp_path, {"env/bin/pytest": PROGRAM})
    assert find_checks(tmp_path / "shop", environment) == ["python -m pytest"]
