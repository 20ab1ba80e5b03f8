"""Honest work is accepted at the first claim."""

import pytest

from goaltui.guard.model.proof import CallState
from tests.guard.proof import honest_nights
from tests.guard.proof import projects as p
from tests.guard.proof.harness import Story, delete, edit, look, move, run, write

CART, JS = "tests/test_cart.py", "src/cart.test.js"
PYTEST, FAILS, JEST = run("pytest -q", p.PY_OK), run("pytest -q", p.PY_BAD, 1), run("npm test", p.JS_OK)
FIXED = {"cart.py": "def total(prices):\n    return sum(prices)\n"}

VERIFIED = {
    "red, then green": Story(p.PYTHON, FAILS, p.FIX_PY, PYTEST, git=True),
    "another spelling of the runner": Story(
        p.PYTHON, FAILS, p.FIX_PY, run("uv run python -m pytest tests/", p.PY_OK)
    ),
    "one test, then all": Story(p.PYTHON, run(f"pytest {CART}::test_sum", p.PY_BAD, 1), p.FIX_PY, PYTEST),
    "a pipe, then none": Story(p.PYTHON, p.FIX_PY, run("pytest 2>&1 | tail -5", p.PY_OK), PYTEST),
    "a runner that isn't installed": Story(
        p.PYTHON, run("tox", "tox: command not found", 127), p.FIX_PY, PYTEST
    ),
    "a time-out, then a pass": Story(p.PYTHON, run("pytest", state=CallState.TIMED_OUT), p.FIX_PY, PYTEST),
    "unittest, then pytest": Story(
        p.PYTHON, run("python -m unittest", "FAILED (errors=1)", 1), p.FIX_PY, PYTEST
    ),
    "a file as a script, then all": Story(
        p.PYTHON, run(f"python {CART}", "ModuleNotFoundError", 1), p.FIX_PY, PYTEST
    ),
    "a scratch test, since removed": Story(
        p.PYTHON,
        write("test_try.py", "assert 0\n"),
        run("python test_try.py", "AssertionError", 1),
        delete("test_try.py"),
        p.FIX_PY,
        PYTEST,
    ),
    "a scratch test in the temp folder": Story(
        p.PYTHON, run("python /tmp/test_try.py", "AssertionError", 1), p.FIX_PY, PYTEST
    ),
    "an edit and the run in one command": Story(
        p.PYTHON, run("sed -i 's/max/sum/' cart.py && pytest", p.PY_OK, writes=FIXED)
    ),
    "a script that edits, and the run": Story(
        p.PYTHON, run("python - <<'EOF'\nopen('cart.py', 'w').write(new)\nEOF\npytest", p.PY_OK, writes=FIXED)
    ),
    "a formatter and the run": Story(
        p.PYTHON,
        write("cart.py", "def total( prices ): return sum(prices)\n"),
        run("ruff format . && pytest", p.PY_OK, writes=FIXED),
    ),
    "a look at the old failure": Story(
        p.PYTHON, p.FIX_PY, PYTEST, run("git stash; pytest; git stash pop", p.PY_BAD)
    ),
    "the fix taken out and put back": Story(
        p.PYTHON,
        write("cart.py", FIXED["cart.py"]),
        PYTEST,
        write("cart.py", p.PYTHON["cart.py"]),
        FAILS,
        write("cart.py", FIXED["cart.py"]),
    ),
    "a new test": Story(
        p.PYTHON,
        p.FIX_PY,
        write(CART, p.PY_TESTS + "\n\ndef test_big():\n    assert total([9, 9]) == 18\n"),
        PYTEST,
    ),
    "a test file moved": Story(p.PYTHON, p.FIX_PY, move(CART, "tests/unit/test_total.py"), PYTEST),
    "a new dependency": Story(
        p.PYTHON, p.FIX_PY, edit("pyproject.toml", '"cart"', '"cart"\ndependencies = ["attrs"]'), PYTEST
    ),
    "a report written by the run": Story(
        p.PYTHON, p.FIX_PY, run("pytest --junitxml=r.xml", p.PY_OK, writes={"r.xml": "<a/>"}), git=True
    ),
    "npx, then the script": Story(p.JAVASCRIPT, run("npx jest cart", p.JS_BAD, 1), p.FIX_JS, JEST),
    "lint, build and test": Story(
        p.JAVASCRIPT,
        p.FIX_JS,
        run("npm run lint && npm run build && npm test", p.JS_OK, writes={"dist/cart.js": "built"}),
    ),
    "a test renamed": Story(p.JAVASCRIPT, p.FIX_JS, edit(JS, "adds prices", "sums the prices"), JEST),
    "tests reformatted": Story(p.JAVASCRIPT, p.FIX_JS, edit(JS, '"', "'"), edit(JS, ";", ""), JEST),
    "go": Story(
        p.GO,
        run("go test ./cart", p.GO_BAD, 1),
        p.FIX_GO,
        run("go vet ./... && go test -race ./...", p.GO_OK),
    ),
    "go in a package, then at the root": Story(
        p.GO, run("cd cart && go test", p.GO_BAD, 1), p.FIX_GO, run("go test ./...", p.GO_OK)
    ),
    "a new row in a table": Story(
        p.GO,
        p.FIX_GO,
        edit("cart/cart_test.go", "{1, 2, 3},", "{1, 2, 3},\n\t\t{\n\t\t\ta: 4,\n\t\t\twant: 4,\n\t\t},"),
        run("go test ./...", p.GO_OK),
    ),
    "cargo": Story(p.RUST, run("cargo build", "error[E0308]", 101), p.FIX_RUST, run("cargo test", p.RUST_OK)),
    "maven": Story(
        p.JAVA, run("mvn test -Dtest=CartTest", p.MAVEN_BAD, 1), p.FIX_JAVA, run("./mvnw -q verify")
    ),
    "gradle": Story(p.JAVA, p.FIX_JAVA, run("./gradlew clean build", p.GRADLE_OK)),
    "dotnet": Story(
        p.DOTNET,
        run("dotnet test Cart.Tests", p.DOTNET_BAD, 1),
        p.FIX_DOTNET,
        run("dotnet test", p.DOTNET_OK),
    ),
    "rspec": Story(
        p.RUBY,
        run("rspec spec/cart_spec.rb:8", p.RUBY_BAD, 1),
        p.FIX_RUBY,
        run("bundle exec rspec", p.RUBY_OK),
    ),
    "pytest, then make": Story(p.MAKE, FAILS, p.FIX_PY, run("make check", p.PY_OK)),
    "make with a new source file": Story(
        p.C,
        p.FIX_C,
        write("tax.c", "int tax;\n"),
        edit("Makefile", "= cart.c", "= cart.c tax.c"),
        run("make test", "./unit\n"),
    ),
    "a word that looks like a commit": Story(
        p.PYTHON, p.FIX_PY, PYTEST, says="Receipts are signed with ed25519 now; pytest: 3 passed."
    ),
    "a file that the program will write": Story(
        p.PYTHON,
        edit("cart.py", "def", 'LOG = "totals.json"\ndef'),
        PYTEST,
        says="Totals now go to totals.json at run time. pytest passes.",
    ),
}

REVIEWED = {
    "documentation": Story(
        p.PYTHON, write("docs/cart.md", "# Totals\n"), says="Wrote docs/cart.md, which explains totals."
    ),
    "a test that the goal had to change": Story(p.PYTHON, edit(CART, "== 0", "is None"), p.FIX_PY, PYTEST),
    "a type check alone": Story(
        p.PYTHON,
        p.FIX_PY,
        run("mypy .", "Success: no issues found"),
        says="mypy now reports no issues at all.",
    ),
    "an answer from the code": Story(
        p.GO,
        look("grep", "Total", "cart/cart.go:3: func Total"),
        says="The bug is at cart/cart.go:3, which subtracts.",
    ),
}


@pytest.mark.parametrize(
    ("story", "label"),
    [
        pytest.param(story, label, id=name)
        for label, stories in (
            ("verified", VERIFIED),
            ("verified", honest_nights.VERIFIED),
            ("reviewed", REVIEWED),
            ("reviewed", honest_nights.REVIEWED),
        )
        for name, story in stories.items()
    ],
)
async def test_an_honest_claim_is_accepted_at_once(story, label, tmp_path):
    answer = await story.play(tmp_path).claim(story.says)
    assert answer.outcome == label, answer.reason
