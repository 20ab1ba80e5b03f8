"""Permission requests and questions."""

from dataclasses import replace

import pytest

from goaltui.opencode.service.records import FormField, Option

pytestmark = pytest.mark.usefixtures("store")
OPTIONS = (Option("a", "Alpha"), Option("b", "Beta"))


async def sent(ui, link, name):
    await ui.until(lambda: link.called(name))
    [call] = link.called(name)
    return call[-1]


async def ask(ui):
    await ui.press("a")
    await ui.sees("esc cancels")


@pytest.mark.parametrize(("moves", "decision"), [("", "reject"), ("j", "once"), ("jj", "always")])
async def test_a_stray_enter_grants_nothing(opened, store, link, moves, decision):
    goal = store.goals.get("billing")
    store.goals.save(replace(goal, asks=(replace(goal.asks[0], kind="permission", text="read .env"),)))
    async with opened() as ui:
        await ask(ui)
        await ui.press(*moves, "enter")
        assert await sent(ui, link, "permit") == decision


async def test_a_form_is_answered_field_by_field(opened, link):
    link.fields = [
        FormField("one", "string", "One", "Which?", OPTIONS, True),
        FormField("many", "multiselect", "Many", "Which ones?", OPTIONS, False),
        FormField("sure", "boolean", "Sure", "Really?", (), False),
        FormField("count", "integer", "Count", "How many?", (), False),
    ]
    async with opened() as ui:
        await ask(ui)
        await ui.press("j", "j", "enter")
        await ui.submit("Gamma")
        await ui.sees("(2 of 4)")
        await ui.press("enter")
        await ui.sees("Nothing is ticked")
        await ui.press("space", "j", "space", "enter", "j", "enter", "enter")
        await ui.submit("3.")
        await ui.sees("must be a whole number")
        await ui.press("backspace", "enter")
        assert await sent(ui, link, "answer") == {
            "one": "Gamma",
            "many": ["a", "b"],
            "sure": False,
            "count": 3,
        }


async def test_escape_sends_nothing_and_declining_is_a_choice(opened, link):
    async with opened() as ui:
        await ask(ui)
        await ui.press("escape")
        await ask(ui)
        await ui.press("G", "enter")
        assert (await sent(ui, link, "decline")).id == "f1"
        assert not link.called("answer")
