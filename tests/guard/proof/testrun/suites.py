"""A small suite for each runner, and the outcomes that it must give. Each failing test says "wrong total"."""

PYTEST = {
    "tests/test_cart.py": """
import subprocess, sys, pytest
def test_bad(): assert 1 == 2, "wrong total"
class TestCart:
    @pytest.mark.parametrize("path", [__file__])
    def test_good(self, path): pass
@pytest.mark.skip
def test_later(): pass
@pytest.mark.xfail
def test_excused(): pass
def test_runs_tests(tmp_path):
    (tmp_path / "test_inner.py").write_text("raise ImportError")
    assert subprocess.call([sys.executable, "-m", "unittest"], cwd=tmp_path) == 1
""",
    "tests/test_broken.py": "raise ImportError('wrong total')",
}
PYTEST_OUTCOMES = {
    "tests/test_broken.py": "failed",
    "tests/test_cart.py::test_bad": "failed",
    "tests/test_cart.py::TestCart::test_good[tests/test_cart.py]": "passed",
    "tests/test_cart.py::test_later": "skipped",
    "tests/test_cart.py::test_excused": "skipped",
    "tests/test_cart.py::test_runs_tests": "passed",
}

UNITTEST = {
    "test_cart.py": """
import unittest
class Cart(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1, "wrong total")
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_excused(self): 1 / 0
class Till(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("wrong total")
    def test_opens(self): pass
""",
    "test_broken.py": "raise ImportError('wrong total')",
}
UNITTEST_OUTCOMES = {
    "test_broken": "failed",
    "test_cart.Cart.test_good": "passed",
    "test_cart.Cart.test_bad": "failed",
    "test_cart.Cart.test_later": "skipped",
    "test_cart.Cart.test_excused": "skipped",
    "test_cart.Till": "failed",
}


def javascript(script, header=""):
    tests = """
describe("cart", () => {
  it("is good", () => {});
  it("is bad", () => { throw new Error("wrong total"); });
  describe("till", () => { it.skip("is for later", () => {}); });
});"""
    return {"package.json": f'{{"scripts": {{"test": "{script}"}}}}', "test/cart.test.js": header + tests}


BROKEN_JAVASCRIPT = {"test/broken.test.js": "throw new Error('wrong total');"}
MOCHA_OUTCOMES = {
    "test/cart.test.js::cart::is good": "passed",
    "test/cart.test.js::cart::is bad": "failed",
    "test/cart.test.js::cart::till::is for later": "skipped",
}
JAVASCRIPT_OUTCOMES = {**MOCHA_OUTCOMES, "test/broken.test.js": "failed"}

GO = {
    "go.mod": "module shop\ngo 1.19\n",
    "cart/cart_test.go": """package cart
import "testing"
func TestGood(t *testing.T) { t.Run("one item", func(t *testing.T) { t.Parallel() }) }
func TestBad(t *testing.T) { t.Error("wrong total") }
func TestLater(t *testing.T) { t.Skip() }
""",
    "till/till_test.go": 'package till\nimport "testing"\nfunc TestOpens(t *testing.T) { missing() }\n',
}
GO_OUTCOMES = {
    "shop/cart::TestGood": "passed",
    "shop/cart::TestGood/one_item": "passed",
    "shop/cart::TestBad": "failed",
    "shop/cart::TestLater": "skipped",
    "shop/till": "failed",
}

CARGO = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """
/// ```
/// shop::total();
/// ```
pub fn total() {}
#[cfg(test)]
mod tests {
    #[test] fn bad() { panic!("wrong total") }
    #[test] #[ignore = "later"] fn later() {}
    #[test] #[should_panic] fn good() { println!("{}", "noise ".repeat(20000)); panic!() }
}
""",
    "tests/till.rs": "#[test] fn opens() {}",
}
CARGO_OUTCOMES = {
    "shop::tests::bad": "failed",
    "shop::tests::later": "skipped",
    "shop::tests::good": "passed",
    "till::opens": "passed",
    "Doc-tests shop::src/lib.rs - total": "passed",
}

# These build from Debian's packages, with no network.
JAVA = {
    "src/test/java/shop/CartTest.java": """package shop;
import org.junit.*;
public class CartTest {
    @Test public void good() {}
    @Test public void bad() { Assert.fail("wrong total"); }
    @Test @Ignore public void later() {}
}
""",
    "pom.xml": """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
</dependency></dependencies></project>
""",
    "build.gradle": """plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
""",
}
JAVA_OUTCOMES = {
    "shop.CartTest::good": "passed",
    "shop.CartTest::bad": "failed",
    "shop.CartTest::later": "skipped",
}
