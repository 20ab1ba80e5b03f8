import pytest

from goaltui.text import compact


@pytest.mark.parametrize(
    ("number", "written"),
    [(999, "999"), (1000, "1k"), (999_940, "999.9k"), (999_960, "1M"), (1.5e6, "1.5M"), (999_999_999, "1B")],
)
def test_a_compact_number_never_reaches_a_thousand_of_its_unit(number, written):
    assert compact(number) == written
