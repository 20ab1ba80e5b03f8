import pytest

from goaltui.guard.runtime.measuring import last_number


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("ran 3 rounds\nmean: 0.25s\n", 0.25),
        ("1,234,567 ops/s", 1234567),
        ("loss=-1.5e-3.", -0.0015),
        ("\x1b[32m87.5%\x1b[0m\r\n", 87.5),
        ("12 ms at p95, on v1.2.3", 12),
        ("score: .5", 0.5),
        ("3, 4", 4),
        ("run-7", 7),
        ("nothing", None),
        ("1e999", None),
    ],
)
def test_the_number_is_the_last_one_printed(output, number):
    assert last_number(output) == number
