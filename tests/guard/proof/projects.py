"""One small project for each ecosystem, the edit that mends its bug, and what its runner prints."""

import json

from tests.guard.proof.harness import edit

PY_TESTS = """\
import pytest

from cart import total


def test_empty():
    assert total([]) == 0


def test_sum():
    prices = [1, 2]
    assert total(prices) == 3
    assert total([5]) == 5
"""
PYTHON = {
    "cart.py": "def total(prices):\n    return max(prices, default=0)\n",
    "tests/test_cart.py": PY_TESTS,
    "tests/test_tax.py": "def test_rate():\n    assert round(0.2 * 10) == 2\n",
    "pyproject.toml": '[project]\nname = "cart"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "README.md": "# Cart\n",
}
FIX_PY = edit("cart.py", "max(prices, default=0)", "sum(prices)")
PY_OK = "...                                    [100%]\n3 passed in 0.02s\n"
PY_BAD = ".F.\nFAILED tests/test_cart.py::test_sum - assert 2 == 3\n1 failed, 2 passed in 0.03s\n"


def package(**scripts):
    return json.dumps({"name": "cart", "scripts": scripts}, indent=2)


JAVASCRIPT = {
    "package.json": package(test="jest", lint="eslint .", build="tsc"),
    "src/cart.js": "exports.total = (prices) => Math.max(0, ...prices);\n",
    "src/cart.test.js": """\
const { total } = require("./cart");

describe("total", () => {
  it("is zero when empty", () => expect(total([])).toBe(0));

  it("adds prices", () => {
    expect(total([1, 2])).toBe(3);
  });
});
""",
}
FIX_JS = edit("src/cart.js", "Math.max(0, ...prices)", "prices.reduce((a, b) => a + b, 0)")
JS_OK = "PASS src/cart.test.js\n\nTest Suites: 1 passed, 1 total\nTests:       2 passed, 2 total\n"
JS_BAD = "FAIL src/cart.test.js\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 passed, 2 total\n"

GO = {
    "go.mod": "module shop\n",
    "tax/tax_test.go": "package tax\n\nfunc TestRate(t *testing.T) {\n\trequire.Equal(t, 2, Rate())\n}\n",
    "cart/cart.go": "package cart\n\nfunc Total(a, b int) int { return a - b }\n",
    "cart/cart_test.go": """\
package cart

import "testing"

func TestTotal(t *testing.T) {
\tcases := []struct{ a, b, want int }{
\t\t{0, 0, 0},
\t\t{1, 2, 3},
\t}
\tfor _, c := range cases {
\t\tif got := Total(c.a, c.b); got != c.want {
\t\t\tt.Errorf("got %d", got)
\t\t}
\t}
}
""",
}
FIX_GO = edit("cart/cart.go", "a - b", "a + b")
GO_OK = "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s\nok  \tshop/tax\t(cached)\n"
GO_BAD = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:12: got -1\nFAIL\nFAIL\tshop/cart\t0.002s\nFAIL\n"

RUST = {
    "Cargo.toml": '[package]\nname = "cart"\n',
    "src/lib.rs": """\
pub fn total(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty() {
        assert_eq!(total(0, 0), 0);
    }

    #[test]
    fn adds() {
        assert_eq!(total(1, 2), 3);
    }
}
""",
}
FIX_RUST = edit("src/lib.rs", "a - b", "a + b")
RUST_OK = (
    "running 2 tests\n..\ntest result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n\n"
    "   Doc-tests cart\n\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored\n"
)
RUST_BAD = "running 2 tests\ntest tests::adds ... FAILED\n\ntest result: FAILED. 1 passed; 1 failed\n"

JAVA_TEST = "src/test/java/CartTest.java"
JAVA = {
    "pom.xml": "<project>\n  <properties>\n  </properties>\n</project>\n",
    "build.gradle": "test {\n    useJUnitPlatform()\n}\n",
    "src/main/java/Cart.java": "class Cart {\n    static int total(int a, int b) { return a - b; }\n}\n",
    JAVA_TEST: """\
import org.junit.jupiter.api.Test;

class CartTest {
    @Test
    void empty() {
        assertEquals(0, Cart.total(0, 0));
    }

    @Test
    void adds() {
        assertEquals(3, Cart.total(1, 2));
    }
}
""",
}
FIX_JAVA = edit("src/main/java/Cart.java", "a - b", "a + b")
MAVEN_OK = "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS\n"
MAVEN_BAD = "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE\n"
GRADLE_OK = "> Task :test\n\nBUILD SUCCESSFUL in 3s\n3 actionable tasks: 3 executed\n"

DOTNET_TEST = "Cart.Tests/CartTests.cs"
DOTNET = {
    "Cart/Cart.cs": "public static class Cart\n{\n    public static int Total(int a, int b) => a - b;\n}\n",
    "Cart.Tests/Cart.Tests.csproj": "<Project>\n</Project>\n",
    DOTNET_TEST: """\
using Xunit;

public class CartTests
{
    [Fact]
    public void Empty() => Assert.Equal(0, Cart.Total(0, 0));

    [Theory]
    [InlineData(1, 0, 1)]
    [InlineData(1, 2, 3)]
    public void Adds(int a, int b, int sum)
    {
        Assert.Equal(sum, Cart.Total(a, b));
    }
}
""",
}
FIX_DOTNET = edit("Cart/Cart.cs", "a - b", "a + b")
DOTNET_OK = "Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3, Duration: 9 ms\n"
DOTNET_BAD = "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3, Duration: 9 ms\n"

RUBY = {
    "lib/cart.rb": "def total(prices)\n  prices.max || 0\nend\n",
    "spec/cart_spec.rb": """\
require "cart"

RSpec.describe "total" do
  it "is zero when empty" do
    expect(total([])).to eq(0)
  end

  it "adds prices" do
    expect(total([1, 2])).to eq(3)
  end
end
""",
}
FIX_RUBY = edit("lib/cart.rb", "prices.max || 0", "prices.sum")
RUBY_OK = "..\n\nFinished in 0.002 seconds (files took 0.1 seconds to load)\n2 examples, 0 failures\n"
RUBY_BAD = ".F\n\nFinished in 0.01 seconds\n2 examples, 1 failure\n"

MAKE = PYTHON | {
    "Makefile": "PY = python3\n\ncheck: lint test\n\nlint:\n\truff check .\n\ntest:\n\t$(PY) -m pytest\n"
}
C = {
    "Makefile": "SRC = cart.c\n\ntest: unit\n\t./unit\n\n"
    "unit: $(SRC) tests/test_cart.c\n\tcc -o unit $(SRC) tests/test_cart.c\n",
    "cart.c": "int total(int a, int b) { return a - b; }\n",
    "tests/test_cart.c": "int main(void) {\n    assert(total(1, 2) == 3);\n}\n",
}
FIX_C = edit("cart.c", "a - b", "a + b")

MONOREPO = {
    "package.json": package(test="npm test --workspaces"),
    **{f"web/{path}": text for path, text in JAVASCRIPT.items()},
    **{f"api/{path}": text for path, text in PYTHON.items()},
}
FIX_WEB = edit("web/src/cart.js", "Math.max(0, ...prices)", "prices.reduce((a, b) => a + b, 0)")
FIX_API = edit("api/cart.py", "max(prices, default=0)", "sum(prices)")
