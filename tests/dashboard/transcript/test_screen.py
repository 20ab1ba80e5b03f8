"""The live transcript, over HTTP. `test_on_host.py` has it beside the real OpenCode."""

import re
import threading
from contextlib import asynccontextmanager

import pytest

from goaltui.dashboard.state.service_link import ServiceLink
from goaltui.dashboard.transcript import screen, window
from goaltui.dashboard.widgets import patch
from goaltui.opencode.service import client
from tests.dashboard import night
from tests.support.fake_service import FakeService
from tests.support.pilot import NARROW, WIDE, dashboard, driving

LONG = 400


@pytest.fixture(autouse=True)
def _small_window(monkeypatch):
    monkeypatch.setattr(client, "PAGE_MESSAGES", 10)
    monkeypatch.setattr(window, "MOST_LIVE", 40)
    monkeypatch.setattr(screen, "MARGIN", 20)
    monkeypatch.setattr(screen, "RETRY_SECONDS", 0.05)


@asynccontextmanager
async def watching(store, steps, size=WIDE):
    with FakeService("ses_billing", steps) as service:
        async with driving(dashboard(store, ServiceLink()), size) as ui:
            await ui.press("w")
            await ui.sees(f"Step {steps - 1}.")
            yield ui, service


def steps_in_view(ui):
    return [int(number) for number in re.findall(r"Step (\d+)\.", ui.text)]


def under_cursor(ui):
    return next((row for row in ui.rows if "▌" in row), "")


async def test_text_streams_in_and_a_call_unfolds(store):
    async with watching(store, 6, NARROW) as (ui, service):
        assert re.search(r"edit calc\.py +\+1 -1", ui.text)
        assert "+     return a + b" in ui.text
        step = service.step("Halfway through this sentence")
        next(step), next(step)
        await ui.sees("Halfway through")
        assert "sentence" not in ui.text
        list(step)
        await ui.sees("✓ $ pytest -k case_6")
        assert "output-6." not in ui.text
        await ui.press("enter", "y")
        assert "output-6." in ui.text
        assert ui.app.clipboard == "pytest -k case_6"
        await ui.press("enter")
        assert "output-6." not in ui.text


async def test_lexers_are_looked_up_beside_the_screen(store, monkeypatch):
    find, threads = patch.find_lexer_class_for_filename, []

    def watched(name):
        threads.append(threading.current_thread())
        return find(name)

    monkeypatch.setattr(patch, "find_lexer_class_for_filename", watched)
    patch._language.cache_clear()
    async with watching(store, 6) as (ui, _):
        assert "return a + b" in ui.text
    assert threads
    assert threading.current_thread() not in threads


async def test_history_is_paged_both_ways_without_gaps_in_bounded_memory(store):
    async with watching(store, 70) as (ui, _):
        for key, last in (("pageup", 0), ("pagedown", 69)):
            seen = set(steps_in_view(ui))
            while last not in seen:
                await ui.press(key)
                seen |= set(steps_in_view(ui))
                assert len(ui.app.screen.pane.window.entries) <= 2 * 10 * window.MOST_PAGES
            assert seen == set(range(70))
        await ui.press("g")
        assert steps_in_view(ui)[0] == 0
        await ui.press("G")
        assert steps_in_view(ui)[-1] == 69


async def test_a_flood_neither_grows_the_window_nor_moves_a_reader(store):
    async with watching(store, 20) as (ui, service):
        pane = ui.app.screen.pane
        for _ in range(100):
            list(service.step(f"Step {len(service.messages)}."))
        await ui.until(lambda: "case_118" in ui.text and len(pane.window.entries) < 80)
        await ui.press("k", "k")
        still = steps_in_view(ui)
        for _ in range(100):
            list(service.step(f"Step {len(service.messages)}."))
        await ui.until(lambda: pane.window.has_more(window.NEWER))
        assert steps_in_view(ui) == still
        await ui.press("f")
        await ui.sees("Step 219.")
        shown = steps_in_view(ui)
        assert shown == list(range(shown[0], 220))


async def test_search_goes_through_all_history_and_into_output(store):
    async with watching(store, LONG) as (ui, _):
        await ui.press("/")
        await ui.submit("OUTPUT-17.")
        await ui.until(lambda: "output-17." in under_cursor(ui))
        await ui.press("n")
        await ui.sees("Nothing earlier mentions")
        await ui.press("/")
        await ui.submit("case_38")
        await ui.press("N")
        await ui.until(lambda: "case_38 " in under_cursor(ui))
        await ui.press("N")
        await ui.until(lambda: "case_380" in under_cursor(ui))
        await ui.press("escape", "escape")
        assert "Speed up CSV" in ui.text


async def test_it_catches_up_after_a_break_and_lists_new_sessions(store):
    async with watching(store, 3) as (ui, service):
        service.hang_up()
        list(service.step("Said during the break"))
        service.children["ses_child"] = "Review by goal-reviewer"
        await ui.sees("Said during the break", "Review by goal-reviewer")
        await ui.press("]")
        await ui.sees("Nothing has been said yet", "2 of 2")
        await ui.press("[")
        await ui.sees("Step 2.")


@pytest.mark.parametrize(("service", "words"), [(True, "service is not running"), (False, "runs standalone")])
async def test_it_says_what_it_lacks(store, service, words):
    night.beat(store, service=service)
    async with driving(dashboard(store, ServiceLink())) as ui:
        await ui.press("w")
        await ui.sees(words, "not live")
        await ui.press("j", "g", "enter", "f", "y", "O")
        await ui.until(lambda: "opencode" in ui.toasts.lower())
