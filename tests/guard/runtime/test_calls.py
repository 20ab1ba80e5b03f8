from goaltui.guard.model.proof import CallState
from goaltui.guard.runtime.host import ToolResult, ToolUse
from tests.support.simulator import blocks


def test_a_background_shell_that_ends_before_its_call_does_is_recorded_as_ended(night):
    async def model(turn):
        calls, place = night.host.supervisor.calls, turn.session.place
        use = ToolUse(id="quick", tool="shell", input="false", directory=place.directory, is_shell=True)
        await turn.think()
        await calls.before(place, use)
        await calls.work_ended(place, "sh_1", ToolResult(output="It failed.", exit=1))
        await calls.after(place, use, ToolResult(output="", state=CallState.RUNNING, shell="sh_1"))
        await blocks(turn)

    night.start(model)
    night.until(lambda: not night.goal.active, within=60)
    [call] = night.store.ledger.calls(night.goal.id)
    assert (call.state, call.exit, call.output) == (CallState.DONE, 1, "It failed.")
