"""Each runner is the real one. A test is skipped where its runner is not installed."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from goaltui.guard.execution.processes import Execution
from goaltui.guard.proof.testrun import Outcome, run_tests
from tests.guard.proof.testrun import suites
from tests.rig.binary import USER_ENVIRONMENT
from tests.rig.folders import cache_folder
from tests.support.builder import picture, write

NODE_MODULES = cache_folder() / "runners/node_modules"  # `.ci/run` installs jest, vitest and mocha here.
PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), str(NODE_MODULES / ".bin"), USER_ENVIRONMENT["PATH"]]
)
RUSTUP_HOME = USER_ENVIRONMENT.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
DEBIAN_MAVEN = Path("/usr/share/maven-repo/org/apache/maven/plugins")
MAVEN_PLUGINS = [
    next(DEBIAN_MAVEN.glob(f"maven-{name}-plugin/[0-9]*"), None) for name in ("compiler", "surefire")
]


@pytest.fixture
def project(tmp_path):
    return tmp_path / "my shop"


@pytest.fixture
def run(project):
    async def run(command, files, needs="python", **variables):
        if not shutil.which(needs, path=PATH):
            pytest.skip(f"{needs} is not installed")
        write(project, files)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        own = {"PATH": PATH, "RUSTUP_HOME": RUSTUP_HOME, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return await run_tests(command, Execution(project, {**inherited, **own, **variables}, timeout=150))

    return run


def outcomes(results):
    return {test: case.outcome for test, case in results.tests.items()}


def assert_reports(results, expected):
    assert outcomes(results) == expected, results.finished.output
    assert not results.passed
    assert all("wrong total" in results.tests[test].output for test in results.having(Outcome.FAILED))


TOX = (
    "[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest\npass_env = PYTEST_D*\n"
)


@pytest.mark.parametrize(
    ("command", "needs"),
    [
        ("python -m pytest -x -q -W error", "python"),
        ("cd tests && pytest -p xdist.plugin -n 1", "python"),
        ("make test", "make"),
        ("tox -e py", "tox"),
        ("uv run --no-project pytest", "uv"),
    ],
)
async def test_pytest_reports_every_test_behind_whatever_starts_it(run, command, needs):
    files = {**suites.PYTEST, "Makefile": "test:\n\tpytest\n", "tox.ini": TOX}
    # The environment of tox is quicker to make without pip, which tox would call where CI is set.
    results = await run(command, files, needs, VIRTUALENV_NO_SEED="1", TOX_LIST_DEPENDENCIES="false")
    assert_reports(results, suites.PYTEST_OUTCOMES)
    assert results.tests["tests/test_cart.py::test_bad"].file == "tests/test_cart.py"
    assert results.outcome("tests/test_broken.py::test_anything") is Outcome.FAILED
    assert results.outcome("tests/test_cart.py::test_gone") is Outcome.MISSING


async def test_pytest_reports_though_the_command_sets_its_own_python_path(run):
    results = await run("PYTHONPATH=. pytest", suites.PYTEST)
    assert results.having(Outcome.FAILED) == ["tests.test_broken", "tests.test_cart::test_bad"]
    assert results.outcome("tests.test_cart::test_runs_tests") is Outcome.PASSED


async def test_a_runner_that_rejects_the_request_for_a_report_is_run_without_it(run):
    command = "PYTHONPATH=. pytest -p no:junitxml"
    assert outcomes(await run(command, {"test_a.py": "def test_a(): pass"})) == {command: "passed"}


async def test_the_users_own_report_settings_and_site_file_still_work(run, project):
    files = {
        "pytest.ini": "[pytest]\naddopts = --junitxml=own.xml --doctest-modules cart.py test_a.py\n",
        "site/sitecustomize.py": "import builtins; builtins.CUSTOM = True",
        "cart.py": "'''\n>>> 1\n1\n'''",
        "test_a.py": "def test_a(): assert CUSTOM",
    }
    results = await run("pytest && grep test_a own.xml", files, PYTHONPATH=str(project / "site"))
    assert outcomes(results) == {"cart.py::cart": "passed", "test_a.py::test_a": "passed"}
    assert [case.inline for case in results.tests.values()] == [True, False]


@pytest.mark.parametrize("edited", ["cart.py", "test_a.py"])
async def test_bytecode_from_just_before_an_edit_is_not_used(run, project, edited):
    files = {"cart.py": "TOTAL = 1", "test_a.py": "import cart\ndef test_a(): assert cart.TOTAL == 1"}
    assert (await run("pytest", files, PYTHONDONTWRITEBYTECODE="")).passed
    second = (project / edited).stat().st_mtime // 1
    write(project, {edited: files[edited].replace("1", "2")})
    os.utime(project / edited, (second, second + 0.6))
    os.utime(next(project.glob(f"__pycache__/{edited[:-3]}.*")), (second, second + 0.3))
    assert (await run("PYTHONPATH= pytest", {})).passed  # Without the hook, Python is misled.
    assert outcomes(await run("pytest", {})) == {"test_a.py::test_a": "failed"}


async def test_nothing_is_written_in_the_project(run, project):
    await run("pytest -p no:cacheprovider", suites.PYTEST, PYTHONDONTWRITEBYTECODE="1")
    assert picture(project).keys() == suites.PYTEST.keys()


async def test_unittest_reports_subtests_classes_and_modules(run):
    results = await run("python -m unittest", suites.UNITTEST)
    assert_reports(results, suites.UNITTEST_OUTCOMES)
    assert results.tests["test_cart.Cart.test_bad"].file == "test_cart.py"
    assert results.outcome("test_cart.Till.test_opens") is Outcome.FAILED


@pytest.mark.parametrize(
    ("script", "header"),
    [
        ("jest", ""),
        ("vitest --globals", ""),
        ("node --test --test-reporter=dot", 'const { describe, it } = require("node:test");'),
    ],
)
async def test_javascript_runners_report_behind_npm(run, script, header):
    files = suites.javascript(f"{script} && echo done", header) | suites.BROKEN_JAVASCRIPT
    assert_reports(await run("npm test", files, script.split()[0]), suites.JAVASCRIPT_OUTCOMES)


@pytest.mark.parametrize("options", ["--reporter dot", "--parallel --no-warnings"])
async def test_mocha_reports_beside_the_users_reporter(run, options):
    results = await run(f"mocha {options}", suites.javascript("mocha"), "mocha")
    assert_reports(results, suites.MOCHA_OUTCOMES)
    assert "1 passing" in results.finished.output


@pytest.mark.parametrize("runner", ["jest --json --outputFile=own.txt", "vitest --globals"])
async def test_a_runner_that_is_told_where_to_report_still_does(run, runner):
    settings = {"vitest.config.mjs": "export default {test: {reporters: ['junit'], outputFile: 'own.txt'}}"}
    files = suites.javascript(runner) | settings
    command = f"{runner} -t good && grep -E 'testcase|numTotalTests' own.txt"
    results = await run(command, files, runner.split()[0])
    assert results.passed
    assert ("<testcase" in results.finished.output) == ("vitest" in runner)


async def test_go_reports_tests_and_packages_that_do_not_build(run):
    cache = str(cache_folder() / "runners/go")  # Without it, each run would compile the standard library.
    for command in ("go test ./...", "go test -json ./..."):
        results = await run(command, suites.GO, "go", GOCACHE=cache)
        assert outcomes(results) == suites.GO_OUTCOMES
        assert "wrong total" in results.tests["shop/cart::TestBad"].output
        assert results.outcome("shop/till::TestOpens") is Outcome.FAILED


async def test_cargo_reports_tests_from_more_output_than_is_kept(run):
    results = await run("cargo test --no-fail-fast -- --show-output", suites.CARGO, "cargo")
    assert_reports(results, suites.CARGO_OUTCOMES)
    results = await run("cargo test", {"src/lib.rs": "no rust"}, "cargo")
    assert results.outcome("till::opens") is Outcome.FAILED


async def test_maven_reports_only_what_ran(run):
    if not all(MAVEN_PLUGINS):
        pytest.skip("Debian's Maven plugins are not installed")
    compiler, surefire = (
        f"org.apache.maven.plugins:{each.parent.name}:{each.name}" for each in MAVEN_PLUGINS
    )
    command = f"mvn -q -o -Dmaven.repo.local=/usr/share/maven-repo {compiler}:testCompile {surefire}:test"
    old = {"target/surefire-reports/TEST-Old.xml": '<testsuite><testcase name="old"/></testsuite>'}
    assert_reports(await run(command, suites.JAVA | old, "mvn"), suites.JAVA_OUTCOMES)


async def test_gradle_reports_tests_that_are_up_to_date_too(run, home):
    command = "gradle --offline test"
    files = suites.JAVA | {"build.gradle": suites.JAVA["build.gradle"] + "test.ignoreFailures = true"}
    for changes in (files, {}):
        results = await run(command, changes, "gradle", GRADLE_USER_HOME=str(home))
        assert outcomes(results) == suites.JAVA_OUTCOMES, results.finished.output
    assert ":test UP-TO-DATE" in results.finished.output


@pytest.mark.parametrize(("command", "outcome"), [("true", "passed"), ("echo wrong; exit 3", "failed")])
async def test_any_other_command_is_one_test(run, command, outcome):
    results = await run(command, {"README": ""})
    assert outcomes(results) == {command: outcome}
    assert not results.per_test
    assert not results.empty


async def test_a_command_that_fails_though_no_test_does_is_a_failing_test(run):
    command = "python -m unittest -k good && false"
    results = await run(command, {"test_cart.py": suites.UNITTEST["test_cart.py"]})
    assert outcomes(results) == {"test_cart.Cart.test_good": "passed", command: "failed"}
    assert results.outcome("test_cart.Cart.test_bad") is Outcome.MISSING


@pytest.mark.parametrize("command", ["pytest", "python -m unittest", "jest", "mocha", "node --test"])
async def test_a_runner_that_finds_no_tests_is_empty(run, command):
    results = await run(command, {"package.json": "{}"}, command.split()[0])
    assert results.empty, results.finished.output
