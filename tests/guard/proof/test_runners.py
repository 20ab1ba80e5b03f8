import pytest

from goaltui.guard.model.proof import CallState, GateState
from goaltui.guard.proof.runners import hidden_exit_note, is_check, runs_in
from goaltui.guard.proof.tally import Tally, tally
from tests.guard.proof import projects as p
from tests.guard.proof.harness import REFUSED


@pytest.mark.parametrize(
    ("command", "runner", "directory"),
    [
        ("cd api && uv run --with hypothesis pytest -x", "pytest", "api"),
        ("(cd a; cd b && CI=1 timeout 60 .venv/bin/python3.12 -m pytest)", "pytest", "a/b"),
        ("poetry run coverage run -m unittest discover", "unittest", "."),
        ("bash -lc 'cd web && npx --yes vitest@3 run'", "vitest", "web"),
        ("pnpm -C web run test:unit", "npm test:unit", "web"),
        ("yarn jest --ci", "jest", "."),
        ("node --test", "node", "."),
        ("npx tsc --noEmit", "tsc", "."),
        ("go test -count=1 -race ./...", "go test", "."),
        ("cargo +nightly clippy -- -D warnings", "cargo clippy", "."),
        ("./mvnw -B clean verify", "mvn verify", "."),
        ("./gradlew :app:test", "gradle test", "."),
        ("dotnet test -c Release", "dotnet test", "."),
        ("bundle exec rake test", "rake test", "."),
        ("bin/rails test", "rails test", "."),
        ("make -C lib -j 4 check", "make check", "lib"),
    ],
)
def test_a_runner_is_seen_behind_whatever_starts_it(command, runner, directory):
    assert [(run.runner, run.directory, run.hidden) for run in runs_in(command)] == [
        (runner, directory, False)
    ]


@pytest.mark.parametrize(
    "command",
    [
        *("echo pytest", "grep -rn 'npm test' .", "git commit -m 'make test pass'", "pip install pytest"),
        *("cat <<EOF\npytest\nEOF", "which pytest", "pytest --version", "pytest --collect-only", "test -f a"),
        *("npm install", "npm run dev", "jest --watch", "make clean", "make -n test", "cargo test --no-run"),
        *("ruff format .", "exit 0; pytest", "pytest 'unclosed", "", "cat tests/test_cart.py"),
    ],
)
def test_other_commands_are_no_checks(command):
    assert not is_check(command)


@pytest.mark.parametrize(
    "command",
    [
        *("pytest | tail", "pytest || true", "pytest; echo $?", "pytest &", "! pytest", "true || pytest"),
        *("pytest && echo ok || echo no", "echo $(pytest)", "if pytest; then echo ok; fi", "make -i test"),
        *("sh -c 'pytest; ls'", "set -e; pytest | tee log", "set -e; pytest && ls; ls", "pytest || exit 0"),
        *("for n in 1 2; do pytest; done", "ruff check --exit-zero", "set -eo pipefail; set +e; pytest; ls"),
    ],
)
def test_a_hidden_exit_code_gets_a_note(command):
    assert "hides the exit code" in hidden_exit_note(command)


@pytest.mark.parametrize(
    "command",
    [
        *("pytest > log 2>&1", "ls; pytest", "pytest && echo ok", "set -o pipefail; pytest | tail"),
        *("set -e\npytest\nls", "pytest || exit 1", "pytest; code=$?; ls; exit $code", "yes | pytest"),
        *("pytest | tail; exit ${PIPESTATUS[0]}", "pytest || { cat log; exit 1; }", "time pytest"),
        *("set -eo pipefail; pytest | tail; ls", "bash -eo pipefail -c 'pytest | tail'"),
    ],
)
def test_an_exit_code_that_is_passed_on_gets_none(command):
    assert is_check(command)
    assert hidden_exit_note(command) is None


PRINTED = {
    Tally.PASSED: (p.PY_OK, p.JS_OK, p.GO_OK, p.RUST_OK, p.MAVEN_OK, p.DOTNET_OK, p.RUBY_OK),
    Tally.FAILED: (p.PY_BAD, p.JS_BAD, p.GO_BAD, p.RUST_BAD, p.MAVEN_BAD, p.DOTNET_BAD, p.RUBY_BAD),
    Tally.EMPTY: (
        *(
            "no tests ran in 0.01s",
            "3 skipped in 0.01s",
            "Ran 0 tests in 0.000s\n\nOK",
            "0 examples, 0 failures",
        ),
        *(
            "Ran 2 tests in 0.001s\n\nOK (skipped=2)",
            "No tests found, exiting with code 0",
            "ℹ tests 0\nℹ pass 0",
        ),
        *(
            "?   \tshop\t[no test files]",
            "running 0 tests\n\ntest result: ok. 0 passed",
            "> Task :test NO-SOURCE",
        ),
    ),
}


@pytest.mark.parametrize(("output", "result"), [(text, key) for key in PRINTED for text in PRINTED[key]])
def test_what_a_runner_prints_is_read(output, result):
    assert tally(output) is result


async def test_a_run_that_collects_nothing_neither_fails_nor_replaces_a_failure(start):
    work = start(p.PYTHON)
    work.run("pytest -k nothing", "3 deselected in 0.01s", 5)
    assert (await work.claim()).gate("checks").state is GateState.NONE
    work.run("pytest", p.PY_BAD, 1)
    work.run("pytest", "no tests ran in 0.01s")
    assert (await work.claim()).gate("checks").summary == "`pytest` exited 1"


@pytest.mark.parametrize(("output", "code", "outcome"), [(p.PY_OK, 0, "verified"), (p.PY_BAD, 1, REFUSED)])
async def test_a_background_run_counts_once_it_has_ended(start, output, code, outcome):
    work = start(p.PYTHON)
    work.run("pytest", state=CallState.RUNNING)
    assert "still running" in (await work.claim()).reason
    work.finish(output, code)
    assert (await work.claim()).outcome == outcome
