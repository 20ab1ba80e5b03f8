import pytest

from goaltui.guard.engine.actions import AddTask, Block
from goaltui.masking import MASK, keep_secret

KEY = "ghp_" + "a1" * 18


@pytest.mark.parametrize("typed", [KEY, f"{KEY[:9]}\x1b[31m{KEY[9:]}"], ids=["plain", "coloured"])
def test_a_key_is_kept_for_the_goal_and_shown_nowhere(goaltui, builder, typed):
    goal = builder.start(f"{'Deploy ' * 10}{typed}", checks=(f"deploy {typed}",))
    assert KEY in goal.objective
    assert goal.rules.checks == (f"deploy {KEY}",)
    builder.apply(goal, AddTask(f"Use {typed}"), Block(f"{typed} is refused"))
    for command in ("status", "status --json", "report", "report --json", "log", "log --json"):
        shown = goaltui(*command.split()).stdout
        assert MASK[1:-1] in shown
        assert KEY[:8] not in shown


def test_the_service_password_never_reaches_the_store(builder, monkeypatch):
    monkeypatch.setattr("goaltui.masking._known", set())
    keep_secret("of-no-known-shape")
    builder.start("Call the API as opencode:of-no-known-shape", checks=("ping of-no-known-shape",))
    stored = b"".join(file.read_bytes() for file in builder.store.folder.glob("goals.*"))
    assert b"Call the API" in stored
    assert b"of-no-known-shape" not in stored
