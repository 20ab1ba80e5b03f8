"""The first screen: order, movement, filter, history, help, palette, themes and mouse."""

from dataclasses import replace

import pytest

from goaltui.dashboard.overview import goal_actions
from goaltui.dashboard.widgets import keys
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from tests.dashboard import night
from tests.support.pilot import NARROW, TINY

pytestmark = pytest.mark.usefixtures("store")
ORDER = ["billing", "csv", "login", "audit", "react", "docs", "lint"]


async def test_goals_come_in_order_of_attention(opened):
    async with opened() as ui:
        visited = []
        for _ in ORDER:
            visited.append(ui.selected)
            await ui.press("j")
        assert visited == ORDER
        assert " ".join(ui.rows[0].split()).startswith(
            "! 1 NEEDS YOU ? 1 unverified ✓ 1 verified ● 1 running"
        )


async def test_each_moving_key(opened):
    moves = [
        *[("down", "csv"), ("k", "billing"), ("up", "billing"), ("G", "lint"), ("j", "lint"), ("up", "docs")],
        *[("g", "billing"), ("pagedown", "audit"), ("ctrl+d", "lint"), ("pageup", "audit")],
        *[("ctrl+u", "billing"), ("end", "lint"), ("home", "billing")],
    ]
    async with opened(TINY) as ui:
        for key, goal_id in moves:
            await ui.press(key)
            assert ui.selected == goal_id, key
            assert "▌" in ui.text


async def test_a_reordering_never_redirects_a_key(opened, store, guard):
    async with opened() as ui:
        await ui.select("audit")
        guard.goals.save(replace(guard.goals.get("react"), status=Status.BLOCKED, reason="needs a token"))
        await ui.sees("2 NEEDS YOU", "needs a token")
        await ui.press("p")
    assert store.goals.get("audit").status is Status.PAUSED


async def test_enter_opens_the_detail_and_escape_closes_it(opened):
    async with opened(NARROW) as ui:
        await ui.press("enter")
        assert "Speed up CSV import" not in ui.text
        assert "KeyError: 'tax'" in ui.text
        await ui.press("G")
        assert "ses_billing" in ui.text
        await ui.press("escape")
        assert "Speed up CSV import" in ui.text


async def test_tab_visits_each_pane(opened):
    async with opened() as ui:
        for pane in ("detail", "decisions", "goals"):
            await ui.press("tab")
            assert ui.app.focused.id == pane


async def test_the_detail_keeps_what_was_seen_apart_from_what_was_said(opened):
    async with opened((120, 60)) as ui:
        await ui.select("csv")
        shown = " ".join(ui.text.split())
        for words in (
            "observed pytest -q 212 passed in 48s exit 0",
            "claimed “pytest -q passes, and memory use is unchanged”",
            "goal-reviewer pass",
            "× provider down 40m",
            "1.2M of 2M",
        ):
            assert words in shown


async def test_the_filter_takes_keys_as_text(opened, store):
    async with opened() as ui:
        await ui.press("/", "e", "/", "s", "i", ":")
        await ui.sees("No matches", "“e/si:”")
        await ui.press("backspace", "enter")
        await ui.sees("/e/si · 5 found")
        assert "Migrate billing" not in ui.text
        await ui.press("escape")
        assert "Migrate billing" in ui.text


async def test_history_shows_older_goals(opened):
    async with opened() as ui:
        await ui.press("G")
        assert ui.selected == "lint"
        await ui.press("h", "G")
        assert "Try the new bundler" in ui.text
        await ui.press("h")
        assert "Try the new bundler" not in ui.text


async def test_the_footer_lists_only_what_applies(opened):
    async with opened() as ui:
        assert "a answer" in ui.rows[-1]
        assert "p pause" in ui.rows[-1]
        await ui.select("react")
        assert "r resume" in ui.rows[-1]
        assert "pause" not in ui.rows[-1]
        assert "answer" not in ui.rows[-1]


async def test_the_bell_rings_once_for_each_new_need(opened, guard, monkeypatch):
    async with opened() as ui:
        rings = []
        monkeypatch.setattr(ui.app, "bell", lambda: rings.append(ui.app.title))
        assert ui.app.title == "(1) goaltui"
        guard.goals.save(replace(guard.goals.get("audit"), status=Status.STALLED, reason="no progress"))
        await ui.sees("2 NEEDS YOU")
        night.log(guard, "billing", night.NOW, Kind.NOTE, "a later change")
        await ui.sees("a later change")
        assert len(rings) == 1
        assert ui.app.title == "(2) goaltui"


async def test_help_names_every_key(opened):
    async with opened((200, 70)) as ui:
        await ui.press("?")
        for binding in (
            binding for section in (goal_actions.BINDINGS, *keys.SECTIONS.values()) for binding in section
        ):
            assert binding.tooltip in ui.text
        await ui.press("?")
        assert "Migrate billing" in ui.text


@pytest.mark.parametrize("key", [":", "ctrl+p"])
async def test_the_palette_runs_a_command(opened, store, key):
    async with opened() as ui:
        await ui.press(key)
        await ui.sees("Pause it", "Edit its tasks")
        assert "Resume it" not in ui.text
        await ui.paste("pause it")
        await ui.until(lambda: "Edit its tasks" not in ui.text and "Pause it" in ui.text)
        await ui.press("enter")
        await ui.until(lambda: store.goals.get("billing").status is Status.PAUSED)


async def test_a_theme_is_remembered(opened):
    async with opened() as ui:
        await ui.press("T")
        await ui.sees("dracula")
        await ui.paste("goaltui-morning")
        await ui.until(lambda: "dracula" not in ui.text and ui.text.count("goaltui-morning") == 2)
        await ui.press("enter")
        await ui.until(lambda: ui.app.theme == "goaltui-morning")
    async with opened() as ui:
        assert ui.app.theme == "goaltui-morning"


async def test_every_theme_draws(opened):
    async with opened(NARROW) as ui:
        for theme in ("ansi-dark", "ansi-light", "textual-light", "nord"):
            ui.app.theme = theme
            await ui.press("enter", "escape")
            assert "NEEDS YOU" in ui.text


async def test_the_mouse_selects_opens_and_presses_keys(opened, store):
    async with opened() as ui:
        row = next(number for number, text in enumerate(ui.rows) if "Add audit log" in text)
        await ui.pilot.click(offset=(10, row))
        await ui.until(lambda: ui.selected == "audit")
        await ui.pilot.click(offset=(ui.rows[-1].index("pause"), 35))
        await ui.until(lambda: store.goals.get("audit").status is Status.PAUSED)
        row = next(number for number, text in enumerate(ui.rows) if "Speed up CSV" in text)
        await ui.pilot.double_click(offset=(10, row))
        await ui.loses("Migrate billing")


async def test_it_follows_a_resize(opened):
    async with opened() as ui:
        await ui.pilot.resize_terminal(*TINY)
        await ui.loses("GATES")
        await ui.sees("NEEDS YOU", "? help")
        await ui.pilot.resize_terminal(120, 36)
        await ui.sees("GATES", "Decisions", "Upgrade to React 19")


@pytest.mark.parametrize("key", ["q", "ctrl+c"])
async def test_quitting_stops_no_goal(opened, store, key):
    before = store.goals.all()
    async with opened() as ui:
        await ui.pilot.press(key)
        assert ui.app.return_code == 0
    assert store.goals.all() == before
