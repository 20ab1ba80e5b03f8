"""The proof test by test, and its chart."""

import pytest

from tests.dashboard import night
from tests.support.pilot import NARROW


@pytest.fixture
def proved(store):
    night.add_checkpoints(store)
    night.add_test_runs(store)


async def test_tests_are_listed_worst_first_and_open_their_output(opened, proved):
    async with opened(NARROW) as ui:
        await ui.select("csv")
        await ui.press("enter")
        await ui.sees("208 → 211 passing", "1 broken", "2 turned green")
        await ui.press("P")
        headings = [row.split(" ·")[0].strip("│ ") for row in ui.rows if " ──" in row and " · " in row]
        assert headings[:3] == ["BROKEN", "STILL FAILING", "GONE"]
        await ui.press("enter")
        await ui.sees("assert 2 == 3", "$ pytest -q")


async def test_a_point_opens_its_checkpoints_diff(opened, proved):
    async with opened() as ui:
        await ui.select("csv")
        await ui.press("P", "left")
        assert "210 passing, 2 failing" in ui.text
        await ui.press("enter")
        await ui.sees("1 file", "import batched")
        await ui.press("escape", "left", "left")
        assert "checkpoint 0" in ui.text
        await ui.pilot.click(offset=(ui.rows[4].rindex("█"), 4))
        await ui.sees("checkpoint 2")


async def test_without_runs_it_says_so(opened, store):
    async with opened() as ui:
        await ui.select("csv")
        await ui.press("P", "left", "enter")
        assert "No tests have run yet" in ui.text
