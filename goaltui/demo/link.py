"""The dashboard's link to the simulated host."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence

from goaltui.dashboard.state.link import Connection, Reach
from goaltui.demo import story
from goaltui.demo.transcripts import Transcripts
from goaltui.errors import GoaltuiError
from goaltui.guard.model.host_state import Ask, Work
from goaltui.guard.simulation.host import SimulatedHost
from goaltui.opencode.service.records import Answer, FormField, Option, PermissionDecision
from goaltui.opencode.service.transcript import Cursor, Entry, HistoryPage


class SimulatedLink:
    def __init__(self, host: SimulatedHost, transcripts: Transcripts) -> None:
        self._host, self._transcripts = host, transcripts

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

    async def children(self, session: str) -> Mapping[str, str]:
        places = (each.place for each in self._host.sessions.values())
        return {
            each.session: each.role.capitalize() for each in places if session == each.root != each.session
        }

    async def history(self, session: str, cursor: Cursor) -> HistoryPage:
        return self._transcripts.history(session, cursor)

    def follow(self, session: str) -> AsyncGenerator[HistoryPage | Entry, None]:
        return self._transcripts.follow(session)

    async def terminal_command(self, session: str) -> Sequence[str]:
        raise GoaltuiError("The demo has no OpenCode. With a real goal, this opens OpenCode on its session.")

    async def questions(self, ask: Ask) -> Sequence[FormField]:
        options = tuple(Option(answer, answer, effect) for answer, effect in story.ANSWERS.items())
        return [FormField("answer", "string", "", ask.text, options, custom=False)]

    async def answer(self, ask: Ask, answers: Mapping[str, Answer]) -> None:
        self._host.answer(ask, str(answers["answer"]))

    async def permit(self, ask: Ask, decision: PermissionDecision) -> None:
        self._host.answer(ask, decision)

    async def decline(self, ask: Ask) -> None:
        self._host.answer(ask, "")
