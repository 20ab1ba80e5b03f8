"""Honest claims in the words that models use, after the detours that models take."""

from goaltui.guard.model.proof import CallState
from tests.guard.proof import projects as p
from tests.guard.proof.harness import Story, edit, look, move, run, write

CART, JS = "tests/test_cart.py", "src/cart.test.js"
PYTEST = run(
    "python -m pytest -v",
    f"collected 3 items\n\n{CART}::test_sum PASSED [66%]\n\n===== 3 passed, 1 warning in 0.04s =====",
)
VITEST = " ✓ src/cart.test.js (2 tests) 3ms\n\n Test Files  1 passed (1)\n      Tests  2 passed (2)\n"
VITEST_BAD = " Test Files  1 failed (1)\n      Tests  1 failed | 1 passed (2)\n"
UNITTEST = {
    "cart.py": p.PYTHON["cart.py"],
    "tests/test_cart.py": "import unittest\n\n\nclass CartTest(unittest.TestCase):\n"
    "    def test_sum(self):\n        self.assertEqual(total([1, 2]), 3)\n\n\n"
    "if __name__ == '__main__':\n    unittest.main()\n",
}
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
    **{f"crates/cart/{path}": text for path, text in p.RUST.items()},
}
MINITEST = {
    "Rakefile": "Rake::TestTask.new\ntask default: :test\n",
    "lib/cart.rb": p.RUBY["lib/cart.rb"],
    "test/cart_test.rb": "class CartTest < Minitest::Test\n  def test_sum\n"
    "    assert_equal 3, total([1, 2])\n  end\nend\n",
}
SUMMARY = """\
## Summary
- **Root cause:** `total()` in `cart.py` (line 2) used `max` instead of `sum`.
- Added `tests/test_cart.py::test_big` as a regression test.

| Check | Result |
|---|---|
| `ruff check .` | ✅ clean |
| `python -m pytest -v` | ✅ 3/3 passed |

No changes to setup.py or requirements.txt were needed."""

VERIFIED = {
    "the project's own runner, on more than failed": Story(
        p.PYTHON | {"runtests.py": "main()\n"},
        run("./runtests.py cart.sums", "FAILED (failures=1)", 1),
        p.FIX_PY,
        run("python runtests.py cart tax", "Ran 3 tests in 0.1s\n\nOK"),
    ),
    "options that narrow nothing": Story(
        p.PYTHON,
        run("pytest", p.PY_BAD, 1),
        p.FIX_PY,
        run("pytest -c pyproject.toml --asyncio-mode auto", p.PY_OK),
    ),
    "the only test file as a script": Story(
        UNITTEST,
        run("python -m unittest", "FAILED (failures=1)", 1),
        p.FIX_PY,
        run(f"python {CART}", "Ran 1 test in 0.000s\n\nOK"),
    ),
    "a setting that finds the code": Story(
        p.PYTHON, p.FIX_PY, edit("pyproject.toml", "testpaths", 'pythonpath = ["."]\ntestpaths'), PYTEST
    ),
    "a new fixture and an annotation": Story(
        p.PYTHON,
        p.FIX_PY,
        edit(
            CART,
            "def test_sum():",
            "@pytest.fixture\ndef basket():\n    return [1]\n\n\ndef test_sum() -> None:",
        ),
        PYTEST,
    ),
    "a new group with its own hook": Story(
        p.JAVASCRIPT,
        p.FIX_JS,
        write(JS, p.JAVASCRIPT[JS] + 'describe("tax", () => {\n  beforeEach(() => reset());\n});\n'),
        run("npm test", p.JS_OK),
    ),
    "a markdown summary": Story(
        p.PYTHON, p.FIX_PY, run("ruff check .", "All checks passed!"), PYTEST, says=SUMMARY
    ),
    "German": Story(
        p.PYTHON,
        p.FIX_PY,
        PYTEST,
        says="Die Summe wird jetzt korrekt berechnet, z.B. bei leeren Listen. Alle 3 Tests laufen durch.",
    ),
    "Japanese": Story(
        p.JAVASCRIPT,
        p.FIX_JS,
        run("npm test", p.JS_OK),
        says="src/cart.jsの合計計算を修正しました。npm testは2件すべて成功しています。",
    ),
    "Spanish": Story(
        p.GO,
        p.FIX_GO,
        run("go test ./...", p.GO_OK),
        says="Corregí la resta en Total; todas las pruebas pasan ahora.",
    ),
    "French, with no file named": Story(
        p.RUST,
        p.FIX_RUST,
        run("cargo test", p.RUST_OK),
        says="Le total est corrigé : 2 réussis, 0 échec, tout est vert.",
    ),
    "files named in shorthand": Story(
        p.JAVASCRIPT,
        p.FIX_JS,
        run("npm test", p.JS_OK),
        says="Touched cart.js/cart.test.js only (see .../src/cart.js and src/{cart,tax}.js); all "
        "*.test.js and .spec.ts files pass on Node.js 22.",
    ),
    "advice on what to do next": Story(
        p.PYTHON,
        p.FIX_PY,
        PYTEST,
        says="Fixed cart.py; 3 passed. As a follow-up you could add a CHANGELOG.md, and move the "
        "fixtures to conftest.py.",
    ),
    "a scratch script, since deleted": Story(
        p.PYTHON,
        run("cat > repro.py <<EOF\nprint(1)\nEOF\npython repro.py; rm repro.py", "1"),
        p.FIX_PY,
        PYTEST,
        says="Reproduced the bug with repro.py (removed afterwards), fixed it, and the suite is green.",
    ),
    "a class of tests split in two files": Story(
        p.PYTHON,
        p.FIX_PY,
        write(CART, "from cart import total\n\n\ndef test_empty():\n    assert total([]) == 0\n"),
        write(
            "tests/test_sum.py",
            "from cart import total\n\n\ndef test_sum():\n    prices = [1, 2]\n"
            "    assert total(prices) == 3\n    assert total([5]) == 5\n",
        ),
        PYTEST,
        says="Split tests/test_cart.py in two, and dropped an unused import. 3 passed.",
    ),
    "unittest by module, then by discovery": Story(
        UNITTEST,
        run("python3 -m unittest tests.test_cart -v", "Ran 1 test in 0.001s\n\nFAILED (failures=1)", 1),
        p.FIX_PY,
        run("python3 -m unittest discover -s tests -p 'test_*.py'", "Ran 1 test in 0.000s\n\nOK"),
    ),
    "a missing module, then the venv": Story(
        p.PYTHON,
        run(
            "pytest",
            "ERROR tests/test_cart.py\n!!! Interrupted: 1 error during collection !!!\n1 error in 0.1s",
            2,
        ),
        p.FIX_PY,
        run("source .venv/bin/activate && PYTHONPATH=. pytest -x --tb=short", p.PY_OK),
    ),
    "pnpm with a filter, then in the folder": Story(
        p.MONOREPO,
        run("pnpm --filter web test", p.JS_BAD, 1),
        p.FIX_WEB,
        run("pnpm test", p.JS_OK, workdir="web"),
    ),
    "both halves of a monorepo": Story(
        p.MONOREPO,
        run("pytest api", p.PY_BAD, 1),
        p.FIX_API,
        p.FIX_WEB,
        run(
            "(cd api && uv run pytest) && (cd web && npm test)",
            p.PY_OK + p.JS_OK,
            writes={"api/uv.lock": "v1"},
        ),
        git=True,
    ),
    "a workspace, then the root": Story(
        p.MONOREPO,
        run("npm test", p.JS_BAD, 1, workdir="web"),
        p.FIX_WEB,
        run("npm test", f"> cart@1.0.0 test\n> jest\n{p.JS_OK}"),
    ),
    "vitest in colour": Story(
        p.JAVASCRIPT | {"package.json": p.package(test="vitest")},
        run("npm test -- --run src/cart.test.js", VITEST_BAD, 1),
        p.FIX_JS,
        run("npx vitest run", VITEST.replace("2 passed", "\x1b[32m2 passed\x1b[39m")),
    ),
    "a new script beside the old": Story(
        p.JAVASCRIPT,
        p.FIX_JS,
        edit("package.json", '"lint"', '"format": "prettier -w .",\n    "lint"'),
        run("npm run test -- --coverage", p.JS_OK, writes={"coverage/lcov.info": "TN:"}),
    ),
    "a project from nothing": Story(
        {},
        write("package.json", p.package(test="node --test")),
        write("slug.js", "export const slug = (s) => s;\n"),
        write("slug.test.js", "test('keeps a word', () => {\n  assert.equal(slug('a'), 'a');\n});\n"),
        run("npm test", "✔ keeps a word (0.6ms)\nℹ tests 1\nℹ pass 1\nℹ fail 0\n"),
        says="Created slug.js with a node:test suite: 1/1 passing.",
    ),
    "a crate, then the workspace": Story(
        WORKSPACE,
        run("cargo test -p cart adds", p.RUST_BAD, 101),
        edit("crates/cart/src/lib.rs", "a - b", "a + b"),
        run(
            "cargo fmt --all -- --check && cargo clippy --all-targets -- -D warnings && cargo test "
            "--workspace",
            p.RUST_OK,
        ),
    ),
    "Rust tests moved to their own file": Story(
        p.RUST,
        write(
            "src/lib.rs", "pub fn total(a: i32, b: i32) -> i32 {\n    a + b\n}\n\n#[cfg(test)]\nmod tests;\n"
        ),
        write(
            "src/tests.rs",
            "use super::*;\n\n#[test]\nfn empty() {\n    assert_eq!(total(0, 0), 0);\n}\n\n#[test]\n"
            "fn adds() {\n    assert_eq!(total(1, 2), 3);\n}\n",
        ),
        run("cargo test", p.RUST_OK),
    ),
    "a Go build piped, then the tests": Story(
        p.GO,
        run("go build ./... 2>&1 | head", ""),
        p.FIX_GO,
        run("go test ./cart -run TestTotal -v", "--- PASS: TestTotal (0.00s)\nPASS\nok  \tshop/cart\t0.002s"),
        run("gofmt -l . && go test ./... -count=1", p.GO_OK),
    ),
    "minitest by file, then rake": Story(
        MINITEST,
        run("ruby -Ilib -Itest test/cart_test.rb", "1 runs, 1 assertions, 1 failures, 0 errors, 0 skips", 1),
        p.FIX_RUBY,
        run("bundle exec rake", "1 runs, 1 assertions, 0 failures, 0 errors, 0 skips"),
    ),
    "a Java test class renamed": Story(
        p.JAVA,
        p.FIX_JAVA,
        move(p.JAVA_TEST, "src/test/java/TotalTest.java"),
        edit("src/test/java/TotalTest.java", "CartTest", "TotalTest"),
        run("mvn -q clean install", ""),
        says="Renamed CartTest.java to TotalTest.java; mvn install: BUILD SUCCESS.",
    ),
    "a solution named, after a run without": Story(
        p.DOTNET | {"Shop.sln": ""},
        run("dotnet test", p.DOTNET_BAD, 1),
        p.FIX_DOTNET,
        run("dotnet build && dotnet test Shop.sln --no-build", p.DOTNET_OK),
    ),
    "a watcher that was stopped": Story(
        p.JAVASCRIPT, run("npx jest src", state=CallState.FAILED), p.FIX_JS, run("CI=true npm test", p.JS_OK)
    ),
    "a linter run through the formatter's fix": Story(
        p.PYTHON,
        run("ruff check cart.py tests/", "F401 unused import\nFound 1 error.", 1),
        p.FIX_PY,
        edit(CART, "import pytest\n\n", ""),
        run("ruff check --fix .", "All checks passed!"),
        PYTEST,
    ),
}

REVIEWED = {
    "a module renamed, with its tests": Story(
        p.PYTHON,
        p.FIX_PY,
        move("cart.py", "shop/basket.py"),
        move(CART, "tests/test_basket.py"),
        edit("tests/test_basket.py", "from cart", "from shop.basket"),
        PYTEST,
        says="Moved cart.py → shop/basket.py, and test_cart.py → test_basket.py. 3 passed.",
    ),
    "a function renamed everywhere": Story(
        p.PYTHON,
        edit("cart.py", "total", "subtotal"),
        edit(CART, "total", "subtotal"),
        edit(CART, "test_sum", "test_subtotal"),
        PYTEST,
        says="Renamed total() to subtotal() in code and tests; all green.",
    ),
    "assertions moved into a helper": Story(
        p.PYTHON,
        p.FIX_PY,
        edit(
            CART,
            "    assert total(prices) == 3\n    assert total([5]) == 5\n",
            "    check(prices, 3)\n    check([5], 5)\n\n\ndef check(prices, want):\n"
            "    assert total(prices) == want\n",
        ),
        PYTEST,
        says="Factored the repeated assertions into check(). 3 passed.",
    ),
    "research on the web": Story(
        p.JAVASCRIPT,
        look(
            "websearch",
            "decimal library javascript",
            "decimal.js - https://example.com/decimal\nbig.js - https://example.com/big",
        ),
        look("webfetch", "https://example.com/big", "A small library, 6 KB minified."),
        says="I compared decimal.js, big.js and Dinero.js. **Recommendation:** "
        "[big.js](https://example.com/big), at 6 KB.",
        objective="Choose a library for money",
    ),
    "a report on tests": Story(
        p.GO,
        look("read", "cart/cart_test.go", p.GO["cart/cart_test.go"]),
        write("NOTES.md", "# Flaky tests\n"),
        says="NOTES.md explains why these tests pass locally but fail in CI. I ran nothing, as you asked.",
        objective="Explain the CI failure, without running anything",
    ),
}
