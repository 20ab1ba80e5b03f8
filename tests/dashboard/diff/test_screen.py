"""The report, the diff and the restore."""

import pytest

from goaltui.guard.model.goal import Status
from goaltui.guard.model.states import Idle
from tests.dashboard import night
from tests.support.builder import altered


@pytest.fixture
def project(store, home):
    night.add_checkpoints(store)
    return home / "code/shop"


def files(project):
    return {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}


async def show_diff(ui):
    await ui.select("csv")
    await ui.press("d")
    await ui.sees("3 files", "+ from itertools import batched")


async def test_the_report_is_shown_and_copied(opened, project):
    async with opened((80, 24)) as ui:
        await ui.select("csv")
        await ui.press("o")
        await ui.sees("Completed, unverified")
        await ui.press("G", "y")
        await ui.sees("memory use is unchanged")
        assert ui.app.clipboard.startswith("# Speed up CSV import")


async def test_the_diff_goes_by_file_and_by_checkpoint(opened, project):
    async with opened() as ui:
        await show_diff(ui)
        await ui.press("]")
        await ui.sees("1 - slow")
        await ui.press("[")
        await ui.sees("import batched")
        await ui.press("shift+tab", "j")
        await ui.sees("2 files", "1 - slow")
        await ui.press("G")
        await ui.sees("as the goal found them")


async def test_a_restore_is_refused_beside_an_active_goal(opened, project):
    before = files(project)
    async with opened() as ui:
        await show_diff(ui)
        await ui.press("u")
        await ui.sees("Goal billing is active")
    assert files(project) == before


async def test_a_restore_previews_and_can_be_undone(opened, store, project):
    store.goals.save(altered(store.goals.get("billing"), status=Status.PAUSED, state=Idle()))
    (project / "mine.txt").write_text("written after the goal\n")
    before = files(project)
    async with opened() as ui:
        await show_diff(ui)
        await ui.press("u")
        await ui.sees("Restore checkpoint 0?", "delete  tests_parse.py", "write   importer/parse.py")
        assert files(project) == before
        await ui.press("y")
        await ui.sees("Restoring 3 undoes this", "3 files")
        assert (project / "importer/parse.py").read_text() == night.PARSE_BEFORE
        assert (project / "mine.txt").exists()
        await ui.press("shift+tab", "j", "u")
        await ui.sees("Restore checkpoint 3?")
        await ui.press("y")
        await ui.sees("Restored checkpoint 3")
    assert files(project) == before
