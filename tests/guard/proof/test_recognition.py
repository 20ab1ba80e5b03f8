import pytest

from goaltui.guard.proof.recognition import Check, Kind, checks_in

KINDS = {
    Kind.SUITE: """
        pytest
        CI=1 timeout 60 .venv/bin/python3.12 -m pytest tests/ -x -q --tb short
        cd api && uv run --with hypothesis pytest -n 4 -p no:cacheprovider
        source .venv/bin/activate && export A=1 && pytest
        poetry run coverage run -m unittest discover
        python -m unittest discover -s tests -v
        python manage.py test
        tox -e py311
        npm test
        npm run test -- --ci
        pnpm -C web test
        yarn jest --ci
        npx --yes vitest@3 run
        node --test test/*.js
        go test -count=1 -race ./...
        cargo +nightly test --workspace
        ./mvnw -B clean verify
        ./gradlew test
        make -C lib -j 4 lint check
        bundle exec rake test
        bash run_tests.sh
    """,
    Kind.SOME_TESTS: """
        pytest tests/test_cart.py
        pytest -k 'cart and not till'
        pytest --lf
        python -m unittest tests.test_cart
        npm test -- cart
        pnpm run test:unit
        go test
        go test -run Cart ./...
        cargo test -p cart
        cargo test total
        mvn test -Dtest=CartTest
    """,
    Kind.STATIC: """
        mypy src
        python -m ruff check .
        ruff format --check
        npx tsc --noEmit
        npm run lint
        npm run check
        make build
        cargo clippy -- -D warnings
    """,
}


@pytest.mark.parametrize(
    ("command", "kind"), [(line.strip(), kind) for kind in KINDS for line in KINDS[kind].strip().splitlines()]
)
def test_a_check_is_seen_behind_whatever_starts_it(command, kind):
    assert checks_in(command) == (Check(kind, command),)


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("pytest 2>&1 | tail -20", ["pytest"]),
        ("rm -rf build; pytest > log && mypy . || true", ["pytest", "mypy ."]),
        ("(cd web; npm test); pytest", ["cd web && npm test", "pytest"]),
        ("cd /shop && /shop/.venv/bin/pytest /shop/tests", ["./.venv/bin/pytest ./tests"]),
        ('cd "/shop/my api" && PYTHONPATH=$PWD pytest', ["cd './my api' && PYTHONPATH=\"$PWD\" pytest"]),
        ("PATH+=:bin pytest", ["PATH+=:bin pytest"]),
        ('pytest -k "a; rm b"', ["pytest -k 'a; rm b'"]),
    ],
)
def test_a_check_is_taken_out_of_its_line(line, commands):
    assert [check.command for check in checks_in(line, "/shop")] == commands


@pytest.mark.parametrize(
    "line",
    [
        *("echo pytest", "git commit -m 'make test pass'", "pip install pytest", "cat <<EOF\npytest\nEOF"),
        *("pytest --version", "pytest --collect-only", "test -f a", "npm install", "npm run dev", "npm"),
        *("jest --watch", "jest -u", "make clean", "make -n test", "make test deploy", "cargo test --no-run"),
        *("ruff format .", "ruff check --fix", "npm run lint:fix", "pytest 'unclosed", "", "node app.js"),
        *("pytest $(touch a)", "cd $(mktemp -d) && pytest", "python -c 'import pytest'", "python"),
    ],
)
def test_what_checks_nothing_or_may_change_files_is_no_check(line):
    assert checks_in(line) == ()
