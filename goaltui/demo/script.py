"""A model that follows a script, and picks it up again after a pause."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from goaltui.guard.simulation.turn import ProviderError, Turn

Step = Callable[[Turn], Awaitable[object]]


class Script:
    """Plays each argument as one turn. A step that is interrupted is played again."""

    def __init__(self, *turns: Sequence[Step]) -> None:
        self._turns = deque(deque(steps) for steps in turns)

    async def __call__(self, turn: Turn) -> None:
        if not self._turns:
            await turn.say("I am only a script, and this is the end of it.")
            return
        steps = self._turns[0]
        try:
            while steps:
                await steps[0](turn)
                steps.popleft()
        except ProviderError:
            self._turns.popleft()
            raise
        self._turns.popleft()


def say(words: str) -> Step:
    return lambda turn: turn.say(words)


def write(path: str, text: str) -> Step:
    return lambda turn: turn.write(path, text)


def shell(command: str) -> Step:
    return lambda turn: turn.shell(command)


def tool(name: str, **arguments: object) -> Step:
    return lambda turn: turn.tool(name, **arguments)


def think(seconds: float) -> Step:
    return lambda turn: turn.think(seconds)


def fail(kind: str, message: str, retry_after: float | None = None) -> Step:
    return lambda turn: turn.fail(kind, message, retry_after)
