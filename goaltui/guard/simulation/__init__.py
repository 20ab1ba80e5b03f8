"""A host that behaves as OpenCode does, in this process, for the demo and for quick tests.

A model is a coroutine that plays one turn:

    async def model(turn: Turn) -> None:
        await turn.shell("pytest -q")
        await turn.tool("goal_complete", evidence="pytest -q: 3 passed")
        await turn.say("Done.")

    host = SimulatedHost(control)  # Its `supervisor` is a real guard, which has to be run.
    running = asyncio.create_task(host.supervisor.run())
    await host.open(directory, model).command("goal", "Fix the tests")
"""
