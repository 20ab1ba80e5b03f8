"""The decision log, on the overview and on its own screen."""

import pytest

from goaltui.dashboard.decisions import entries
from goaltui.guard.model.journal import Kind
from tests.dashboard import night
from tests.support.pilot import NARROW

pytestmark = pytest.mark.usefixtures("store")


def under_cursor(ui):
    return [row for row in ui.rows if "▌" in row][-1]


def write_many(store, count):
    with store.transaction():
        for number in range(count):
            kind = Kind.DENIAL if number == 700 else Kind.WAKE
            night.log(store, "billing", night.NOW, kind, f"line {number}.")


async def test_it_follows_until_the_cursor_moves(opened, guard):
    async with opened() as ui:
        await ui.press("l")
        night.log(guard, "billing", night.NOW, Kind.NOTE, "first news")
        await ui.sees("first news")
        await ui.press("k")
        night.log(guard, "billing", night.NOW, Kind.NOTE, "second news")
        await ui.sees("f follows")
        assert "question: May I drop" in under_cursor(ui)
        await ui.press("f")
        await ui.until(lambda: "second news" in under_cursor(ui))


async def test_a_long_log_is_paged_without_gaps(opened, store):
    write_many(store, 2000)
    async with opened() as ui:
        await ui.press("l", *["pageup"] * 8)
        assert f"line {1999 - 8 * 30}." in under_cursor(ui)
        await ui.press("g")
        await ui.until(lambda: "Migrate billing" in under_cursor(ui))
        await ui.press(*["pagedown"] * 8)
        assert f"line {8 * 30 - 5}." in under_cursor(ui)
        await ui.press("G")
        await ui.sees("line 1999.", "following")


@pytest.mark.parametrize("size", [(120, 36), NARROW])
async def test_problems_are_found_far_back_and_in_a_circle(opened, store, size):
    write_many(store, 2000)
    async with opened(size) as ui:
        for key, reason in (
            ("e", "line 700."),
            ("E", "pytest -q exited"),
            ("e", "line 700."),
            ("e", "git push"),
        ):
            await ui.press(key)
            await ui.until(lambda reason=reason: any("▌" in row and reason in row for row in ui.rows))


async def test_the_overview_stops_and_starts_following(opened):
    async with opened() as ui:
        await ui.press("f")
        assert "f follows" in ui.text
        await ui.press("f")
        assert "following" in ui.text


async def test_filters_by_goal_text_and_kind(opened):
    async with opened() as ui:
        await ui.press("l", "o", "enter")
        await ui.sees("all goals", "provider quota", "git push")
        await ui.press("/")
        await ui.submit("EXITED")
        await ui.until(lambda: "git push" not in ui.text and ui.text.count("exited") == 3)
        await ui.press("t", "space", "enter")
        await ui.until(lambda: "only problems" in ui.text and ui.text.count("exited") == 2)
        await ui.press("/", "%")
        await ui.sees("No matches")
        await ui.press("escape")
        await ui.sees("git push")
        await ui.press("escape")
        assert "GATES" in ui.text


async def test_a_line_is_explained_in_words_and_copied(opened):
    async with opened() as ui:
        await ui.select("csv")
        await ui.press("l", "k", "k", "k", "enter")
        await ui.sees("sent no wake", "1 shell running in the background", "OpenCode was asked")
        await ui.press("escape", "y")
        assert ui.app.clipboard == "hold: 1 background shell: make bench"


async def test_every_kind_is_drawn_and_has_a_meaning(opened, store):
    for kind in Kind:
        night.log(store, "billing", night.NOW, kind, f"one of kind {kind}.")
    async with opened((120, 60)) as ui:
        await ui.press("l")
        await ui.sees(*(f"one of kind {kind}." for kind in Kind))
    assert set(entries.MEANINGS) == set(Kind)
