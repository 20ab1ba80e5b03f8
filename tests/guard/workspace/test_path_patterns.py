import pytest

from goaltui.guard.workspace.path_patterns import matches


@pytest.mark.parametrize(
    ("pattern", "covered", "left_out"),
    [
        ("tests", "pkg/tests/unit/a.py", "tests.py"),
        ("tests/", "tests/a.py", "contests/a.py"),
        ("./tests", "tests/a.py", "pkg/tests/a.py"),
        ("/Makefile", "Makefile", "docs/Makefile"),
        ("*.lock", "a/.b.lock", "a.lock.txt"),
        ("src/*.py", "src/a.py", "src/pkg/a.py"),
        ("src/**/test_?.py", "src/test_a.py", "lib/src/test_a.py"),
        ("[^a].py", "b.py", "a.py"),
        ("tests/**", "tests/a/b", "src/a"),
    ],
)
def test_patterns(pattern, covered, left_out):
    assert matches(covered, [pattern])
    assert not matches(left_out, [pattern])


def test_the_last_pattern_that_fits_decides():
    assert not matches("tests/new/a.py", ["tests", "!tests/new"])
    assert matches("tests/old/a.py", ["tests", "!tests/new"])


def test_no_pattern_covers_nothing():
    assert not matches("a", ["", "!", "\\", "[z-a]"])
