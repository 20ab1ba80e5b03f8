"""The demo, at a quicker pace."""

import os
import sys
from pathlib import Path

import pytest

from goaltui.demo.run import staged
from goaltui.guard.model.journal import Kind
from goaltui.guard.store.log import LogFilter
from tests.rig import Terminal, home_variables, needs_tmux, until
from tests.support.pilot import NARROW, driving, recording

SIGHTS = ["false claim refused", "command denied", "outage survived", "question asked", "finish verified"]


@pytest.fixture(autouse=True)
def _this_python(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


async def test_the_story_plays_out_on_the_real_guard(tmp_path, home):
    async with staged(tmp_path, second=0.01, patience=0) as app, driving(recording(app)) as ui:
        await ui.sees("a answers it", "○ finish verified")
        await ui.press("a")
        await ui.sees("Yes, add a note")
        await ui.press("enter")
        await ui.sees(*(f"✓ {sight}" for sight in SIGHTS), "2 reviewed")
        await ui.sees("2 verified")
        goals = {Path(goal.directory).name: goal.id for goal in app.board.goals.values() if goal.verified}
        await ui.select(goals["admin"])
        await ui.press("P", *["left"] * 4)
        await ui.sees("attempt 3, taken back", "test_all_are_loaded")
        await ui.press("enter")
        await ui.sees("- BATCH = 4", "+ BATCH = 6")
        await ui.press("escape", "escape")
        await ui.select(goals["shop"])
        await ui.press("P")
        await ui.sees("TURNED GREEN · 2", "test_rounds_once")
        await ui.press("escape", "w")
        await ui.sees("| 2.675 ", "Reviewer")
        await ui.press("escape")
        assert (tmp_path / "shop/CHANGELOG.md").exists()
        await ui.press("G", "s")
        await ui.sees("documents indexed")
        await ui.press("b")
        await ui.sees("runs on in the background")
        await ui.press("x", "y")
        await ui.sees("1 NEEDS YOU")
        assert app.board.store.log.after(0, LogFilter(kinds=[Kind.PROBLEM])) == []
    assert not [path for path in home.rglob("*") if path.is_file()]


async def test_it_finishes_for_someone_who_only_watches(tmp_path):
    async with staged(tmp_path, second=0.01, patience=0.1) as app, driving(recording(app), NARROW) as ui:
        await ui.sees("Done, on proof")
        assert app.board.goals[ui.selected].declined
    assert not (tmp_path / "shop/CHANGELOG.md").exists()


@needs_tmux
def test_the_command_leaves_nothing_behind(tmp_path, home):
    temp = tmp_path / "temp"
    temp.mkdir()
    env = {**home_variables(home), "PATH": os.environ["PATH"], "TMPDIR": str(temp), "LANG": "C.UTF-8"}
    with Terminal([sys.executable, "-m", "goaltui", "demo"], home, env) as terminal:
        terminal.wait_for("reindex.py")
        terminal.press("q")
        until(terminal.has_ended)
        assert "Traceback" not in terminal.capture()
    assert [*temp.iterdir(), *home.iterdir()] == []
