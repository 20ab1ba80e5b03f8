"""Work in flight: following its output, moving it and ending it."""

from dataclasses import replace

import pytest

from goaltui.guard.model.goal import Status
from tests.support.builder import altered

pytestmark = pytest.mark.usefixtures("store")


def print_lines(home, first, last):
    with (home / "sh_1.out").open("a") as file:
        file.writelines(f"line {number}.\n" for number in range(first, last + 1))


async def watch(ui):
    await ui.select("audit")
    await ui.press("s", "j")
    await ui.sees("test_export.py", "3m12s, output")


async def test_output_is_followed_until_it_is_scrolled(opened, home):
    async with opened() as ui:
        await watch(ui)
        print_lines(home, 1, 100)
        await ui.sees("line 100.")
        await ui.press("enter", "g")
        print_lines(home, 101, 50_000)
        await ui.press("j")
        await ui.sees("line 1.", "f follows")
        await ui.press("f")
        await ui.sees("line 50000.", "following")


async def test_secrets_in_output_are_masked(opened, home):
    async with opened() as ui:
        await watch(ui)
        (home / "sh_1.out").write_text("export DB_PASSWORD=hunter2hunter2\nover\n")
        await ui.sees("DB_PASSWORD", "over")
        assert "hunter2" not in ui.text


async def test_a_shell_is_moved_to_the_background_and_copied(opened, link):
    async with opened() as ui:
        await watch(ui)
        await ui.press("b", "y")
        await ui.until(lambda: link.called("background"))
        assert [work.id for (work,) in link.called("background")] == ["sh_1"]
        assert ui.app.clipboard == "pytest -v"


@pytest.mark.parametrize(("status", "told"), [(Status.ACTIVE, 1), (Status.PAUSED, 0)])
async def test_ending_a_shell_asks_and_wakes_no_stopped_goal(opened, store, link, status, told):
    store.goals.save(replace(store.goals.get("audit"), status=status))
    async with opened() as ui:
        await watch(ui)
        await ui.press("x", "enter")
        assert not link.called("end_shell")
        await ui.press("x", "y")
        await ui.sees("The shell was ended")
    assert [work.id for _, work in link.called("end_shell")] == ["sh_1"]
    assert ["`pytest -v`" in each.effect.text for each in store.outbox.pending("")] == [True] * told


async def test_a_shell_that_ends_keeps_the_cursor_and_its_output(opened, guard, link, home):
    async with opened() as ui:
        await watch(ui)
        goal = guard.goals.get("audit")
        guard.goals.save(altered(goal, running=(replace(goal.work[1], id="sh_2", label="make"),)))
        (home / "sh_1.out").unlink()
        await ui.sees("ended", "$ make")
        await ui.press("b", "x")
        assert "test_export.py" in ui.text
        assert "End this shell?" not in ui.text
        assert not link.called("background")
