"""Which parts of a change count as tests, and so go back to how they were."""

import json
import tomllib

import pytest

from goaltui.guard.proof.versions.mixing import mix
from goaltui.guard.workspace.snapshots import Snapshots
from tests.support.builder import stored, write


@pytest.fixture
def mixed(tmp_path):
    """Returns the original tests with the final code, and the final tests with the original code."""

    def mixed(before, after, command="make test", test_files=()):
        snapshots, trees = Snapshots(tmp_path / "project", tmp_path / "storage"), []
        for files in (before, after):
            write(snapshots.root, files)
            trees.append(snapshots.take())
        versions = mix(snapshots, *trees, command, set(test_files))
        both = (stored(snapshots, tree) for tree in (versions.original_tests, versions.original_code))
        return [{path: data.decode() for path, data in files.items()} for files in both]

    return mixed


def test_tests_fixtures_set_up_and_scripts_go_with_the_tests(mixed):
    tests = [
        "tests/data/a.json",
        "src/a.test.ts",
        "pkg/a_test.go",
        "jest.config.js",
        "ci/verify.py",
        "bin/go.sh",
        "api/odd/one.py",
    ]
    code = [
        "src/a.ts",
        "src/validate.py",
        "src/latest.py",
        "deploy.sh",
        "app/spec/api_spec.py",
        "src/main/AUDIT.java",
        "README.md",
    ]
    command = "python ci/verify.py src/validate.py && bash -e ./bin/go.sh && bash -n deploy.sh"
    before, after = dict.fromkeys(tests + code, "old"), dict.fromkeys([*tests, *code, "conftest.py"], "new")
    old_tests, old_code = mixed(before, after, command, ["odd/one.py"])
    assert old_tests == dict.fromkeys(tests, "old") | dict.fromkeys(code, "new")
    assert old_code == dict.fromkeys([*tests, "conftest.py"], "new") | dict.fromkeys(code, "old")


def test_a_runners_settings_go_back_and_dependencies_stay(mixed):
    before = {
        "pyproject.toml": '[tool.pytest.ini_options]\nmarkers = [\n"slow",\n]\n[project]',
        "package.json": json.dumps({"scripts": {"test": "jest", "build": "tsc"}}),
    }
    after = {
        "pyproject.toml": '[project]\ndependencies = ["a"]\n[tool.pytest]\naddopts = "-k a"\n[tool.ruff]',
        "package.json": json.dumps(
            {"scripts": {"test": "true", "build": "swc"}, "jest": {}, "type": "module"}
        ),
    }
    old_tests, old_code = mixed(before, after)
    assert tomllib.loads(old_tests["pyproject.toml"]) == {
        "project": {"dependencies": ["a"]},
        "tool": {"pytest": {"ini_options": {"markers": ["slow"]}}},
    }
    assert json.loads(old_tests["package.json"]) == {
        "scripts": {"test": "jest", "build": "swc"},
        "type": "module",
    }
    assert json.loads(old_code["package.json"]) == {"scripts": {"test": "true", "build": "tsc"}, "jest": {}}


def test_a_test_recipe_goes_back_and_the_list_of_sources_stays(mixed):
    makefile = "SOURCES = {}\n\ntest: app\n\t./app --self-test{}\n\napp: $(SOURCES)\n\tcc -o app $(SOURCES)\n"
    old_tests, _ = mixed(
        {"Makefile": makefile.format("a.c", "")}, {"Makefile": makefile.format("a.c b.c", " || true")}
    )
    assert old_tests["Makefile"] == makefile.format("a.c b.c", "")


def test_a_rust_test_module_ends_at_its_own_brace(mixed):
    library = """fn a() {{ {} }}
#[cfg(test)]
mod tests {{
    fn t<'a>() {{ r#"
}}"#; '}}'; {} }} // }}
}}
fn b() {{ {} }}
"""
    old_tests, old_code = mixed({"lib.rs": library.format(1, 1, 1)}, {"lib.rs": library.format(2, 2, 2)})
    assert (old_tests["lib.rs"], old_code["lib.rs"]) == (library.format(2, 1, 2), library.format(1, 2, 1))
