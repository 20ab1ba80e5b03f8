"""A simulated session: its inbox, its turns, and what it has in flight."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from goaltui.guard.engine import events
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.host_state import Ask, Fault, Work
from goaltui.guard.runtime.host import Ending, Place, Role, ToolResult
from goaltui.guard.simulation.turn import Model, Process, ProviderError, Turn
from goaltui.guard.store.database import StoreError

if TYPE_CHECKING:
    from goaltui.guard.simulation.host import SimulatedHost


@dataclass(frozen=True)
class Message:
    text: str
    from_user: bool = False
    wakes: bool = True


@dataclass
class Job:
    work: Work
    task: asyncio.Task[ToolResult]
    released: asyncio.Future[None]  # Done once the turn no longer waits for it.


class Session:
    def __init__(self, host: SimulatedHost, place: Place, model: Model) -> None:
        self.host, self.place, self.model = host, place, model
        self.inbox: list[Message] = []
        self.prompts: list[str] = []  # What each turn began with.
        self.notices: list[str] = []
        self.spend = Spend()
        self.planning = False
        self.model_name = "simulated/first"
        self.execution: asyncio.Task[Ending] | None = None
        self.call_heard: float | None = None  # While a model call is open.
        self.jobs: dict[str, Job] = {}
        self.asks: dict[Ask, asyncio.Future[str]] = {}
        self.calls: dict[str, str] = {}  # The tool of each call that is under way.

    async def command(self, name: str, text: str = "") -> None:
        await self.host.supervisor.requests.command(self.place, name, text)

    async def write(self, text: str) -> None:
        """Send a message as the user."""
        await self.host.supervisor.loop.tell(self.place, events.UserWrote(text))
        self.receive(Message(text, from_user=True))

    def receive(self, message: Message) -> None:
        self.inbox.append(message)
        if message.wakes:
            self.wake()

    def wake(self) -> None:
        self.execution = self.execution or self.host.spawn(self._execute())

    def interrupt(self) -> None:
        """End the running turn, as Esc does."""
        if self.execution:
            self.execution.cancel()

    async def _execute(self) -> Ending:
        ending, interrupted = Ending(), False
        try:
            await self._play_turn()
            while any(message.wakes for message in self.inbox):
                await self._play_turn()
        except ProviderError as error:
            ending = Ending(error.fault)
        except StoreError as error:  # A hook that fails ends the turn.
            ending = Ending(Fault(str(error)))
        except asyncio.CancelledError:
            if self.execution is not asyncio.current_task():  # The host itself went down.
                raise
            interrupted = True
            ending = Ending(silent_for=self.host.now() - (self.call_heard or self.host.now()))
        self.execution = self.call_heard = None
        self._report_end(ending, interrupted)
        return ending

    async def _play_turn(self) -> None:
        messages, self.inbox = self.inbox, []
        self.prompts.append("\n".join(message.text for message in messages))
        for message in messages:
            if message.from_user:
                await self.host.supervisor.loop.tell(
                    self.place, events.UserWrote(message.text, delivered=True)
                )
        await self.model(Turn(self, self.prompts[-1]))

    def _report_end(self, ending: Ending, interrupted: bool) -> None:
        host, loop = self.host, self.host.supervisor.loop
        if self.place.role is Role.MAIN:
            host.emit(
                self.place,
                lambda: loop.turn_ended(self.place, host.now(), interrupted=interrupted, fault=ending.fault),
            )
        else:
            host.emit(self.place, lambda: loop.tell(self.place, events.SessionIdle(self.place.session)))

    def start_job(self, work: Work, process: Process) -> Job:
        job = Job(work, self.host.spawn(process()), asyncio.get_running_loop().create_future())
        self.jobs[work.id] = job
        self._report_work()
        return job

    def release(self) -> None:
        """Move the foreground work to the background, from where its end wakes the session."""
        for job in self.jobs.values():
            if not job.released.done():
                job.work = replace(job.work, foreground=False)
                job.released.set_result(None)
                self.host.spawn(self._report_job(job))

    async def _report_job(self, job: Job) -> None:
        self._report_work()
        result, supervisor = await job.task, self.host.supervisor
        await supervisor.context.once_store_works(
            lambda: supervisor.calls.work_ended(self.place, job.work.id, result)
        )
        self.forget(job)
        self.receive(Message(f"{job.work.label} has ended: {result.output}"))

    def forget(self, job: Job) -> None:
        self.jobs.pop(job.work.id, None)
        self._report_work()

    def _report_work(self) -> None:
        with suppress(StoreError):  # The next survey makes up for it.
            self.host.supervisor.loop.work_changed(self.place)

    def lose_all(self) -> None:
        """Forget the turn, the jobs and the questions, as a host that goes down does."""
        self.execution = self.call_heard = None
        self.jobs, self.asks = {}, {}
