"""What the guard knows of the work inside a turn, and says of it."""

import asyncio

from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime.host import ToolResult, ToolUse
from goaltui.guard.wording import glance
from tests.support.simulator import blocks, prints


def test_the_tool_in_use_and_the_steps_are_told_within_the_first_turn(night):
    async def model(turn):
        calls, place = night.host.supervisor.calls, turn.session.place
        use = ToolUse(id="slow", tool="webfetch", input="the manual", directory=place.directory)
        await turn.shell("make", prints(after=30))
        await calls.before(place, use)
        await asyncio.sleep(30)
        await calls.after(place, use, ToolResult(output="Read it."))
        await turn.think(30)
        await blocks(turn)

    night.start(model)
    for words in ("$ make", "webfetch the manual", "thinking, after webfetch the manual"):
        night.until(lambda words=words: glance.doing(night.goal, night.now()) == words, within=60)
    assert (night.goal.steps.taken, night.goal.turns) == (2, 0)
    assert "2 steps" in glance.footer(night.goal, night.now())
    night.wait_for(Kind.BLOCKED)
    assert "needs you" in glance.footer(night.goal, night.now())
