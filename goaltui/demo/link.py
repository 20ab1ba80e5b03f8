"""The dashboard's link to the simulated host."""

from collections.abc import AsyncIterator, Mapping, Sequence

from goaltui.dashboard.state.link import Connection, Reach
from goaltui.demo import story
from goaltui.guard.model.host_state import Ask, Work
from goaltui.guard.simulation.host import SimulatedHost
from goaltui.opencode.service.records import Answer, FormField, Option, PermissionDecision


class SimulatedLink:
    def __init__(self, host: SimulatedHost) -> None:
        self._host = host

    async def connections(self) -> AsyncIterator[Connection]:
        yield Connection(Reach.CONNECTED, version=f"({self._host.version})")

    async def start_service(self) -> None:
        """It is always running."""

    async def install_bridge(self) -> None:
        """It needs none."""

    async def load(self, directory: str) -> None:
        """Its guard serves every directory."""

    async def background(self, shell: Work) -> None:
        self._host.sessions[shell.session].release()

    async def end_shell(self, directory: str, shell: Work) -> None:
        if job := self._host.sessions[shell.session].jobs.get(shell.id):
            job.task.cancel()

    async def questions(self, ask: Ask) -> Sequence[FormField]:
        options = tuple(Option(answer, answer) for answer in story.ANSWERS)
        return [FormField("answer", "string", "", ask.text, options, custom=False)]

    async def answer(self, ask: Ask, answers: Mapping[str, Answer]) -> None:
        self._host.answer(ask, str(answers["answer"]))

    async def permit(self, ask: Ask, decision: PermissionDecision) -> None:
        self._host.answer(ask, decision)

    async def decline(self, ask: Ask) -> None:
        self._host.answer(ask, "")
