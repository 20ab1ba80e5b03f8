"""How it looks. After a change that is meant, run this file with `--snapshot-update`.

The guard's sentences and the footer's keys are pinned here, so that rewording them changes no picture.
"""

from dataclasses import dataclass

import pytest

from goaltui.dashboard.state import files
from goaltui.dashboard.state.link import Connection, Reach
from goaltui.dashboard.widgets import keys, summary
from goaltui.guard.wording import views
from tests.dashboard import night
from tests.support.pilot import NARROW, TINY, WIDE, Driver, dashboard


@dataclass
class Scene:
    size: tuple[int, int]
    goal: str
    keys: str
    landmark: str  # What comes on screen last.
    theme: str = "goaltui-night"
    reach: Reach = Reach.CONNECTED
    colour: bool = True


SCENES = {
    "wide_overview": Scene(WIDE, "billing", "", "git push"),
    "wide_finished_light": Scene(WIDE, "csv", "", "back-off", theme="goaltui-morning"),
    "wide_down": Scene(WIDE, "audit", "", "stopped short", reach=Reach.DOWN),
    "wide_shells": Scene(WIDE, "audit", "s j", "77 bytes"),
    "wide_diff": Scene(WIDE, "csv", "d", "insert_many"),
    "wide_proof": Scene(WIDE, "csv", "P", "TURNED GREEN"),
    "narrow_transcript": Scene(NARROW, "csv", "w", "make bench"),
    "narrow_overview": Scene(NARROW, "billing", "", "git push"),
    "narrow_no_colour": Scene(NARROW, "audit", "", "stopped short", colour=False),
    "narrow_detail_light": Scene(NARROW, "csv", "enter", "GATES", theme="goaltui-morning"),
    "narrow_question": Scene(NARROW, "billing", "a", "Keep it, renamed"),
    "tiny_overview": Scene(TINY, "billing", "", "guard live"),
}


@pytest.fixture(autouse=True)
def _pinned_words(monkeypatch):
    needs_user = views.needs_user
    monkeypatch.setattr(views, "needs_user", lambda goal: needs_user(goal) and "what it needs from you")
    monkeypatch.setattr(views, "situation", lambda goal, now: f"what is to be said of {goal.id}")
    monkeypatch.setattr(files, "SETTLE_SECONDS", 3600)  # The files would come in at no fixed moment.
    monkeypatch.setattr(summary, "next_move", lambda goal: "`k` is the next move")
    monkeypatch.setattr(keys, "applying", lambda screen: [keys.BACK, *keys.EVERYWHERE])


@pytest.mark.parametrize("name", SCENES)
def test_scene(name, snap_compare, store, monkeypatch):
    scene = SCENES[name]
    if not scene.colour:
        monkeypatch.setenv("NO_COLOR", "1")
    if scene.keys in ("d", "P"):
        night.add_checkpoints(store)
        night.add_test_runs(store)
    app = dashboard(store, night.FakeLink(Connection(scene.reach)))
    app.theme = scene.theme

    async def stage(pilot):
        ui = Driver(pilot)
        await ui.connected()
        await ui.select(scene.goal)
        await ui.press(*scene.keys.split())
        await ui.sees(scene.landmark)

    assert snap_compare(app, terminal_size=scene.size, run_before=stage)
