"""The real guard on the simulated host, with a clock that jumps whenever all is asleep."""

import asyncio
import contextlib
import selectors
import time
from dataclasses import replace

from goaltui.guard.control import Control
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.options import Options
from goaltui.guard.runtime.host import ToolResult
from goaltui.guard.runtime.supervisor import Supervisor
from goaltui.guard.simulation.host import SimulatedHost
from goaltui.guard.store.log import LogFilter
from goaltui.guard.store.store import Store

MINUTE, HOUR = 60, 3600
EVENING = 1_900_000_000.0


class _JumpingSelector(selectors.DefaultSelector):
    """Skips each wait, except while a real process runs, for which time passes as it really does."""

    def __init__(self):
        super().__init__()
        self.elapsed, self.processes = 0.0, []

    def select(self, timeout=None):
        self.processes = [process for process in self.processes if not process.is_closing()]
        if not self.processes:
            self.elapsed += timeout or 0
            return super().select(0)
        began = time.monotonic()
        ready = super().select(timeout)
        self.elapsed += time.monotonic() - began
        return ready


class FakeTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _JumpingSelector()
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.elapsed

    async def subprocess_exec(self, *arguments, **settings):
        transport, protocol = await super().subprocess_exec(*arguments, **settings)
        self._jumping.processes.append(transport)
        return transport, protocol

    def run_in_executor(self, executor, function, *arguments):
        """At once, or the clock would run on without it."""
        future = self.create_future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


def prints(output="", after=0.0, exits=0):
    """Stands in for a shell's process."""

    async def process():
        await asyncio.sleep(after)
        return ToolResult(output=output, exit=exits)

    return process


def plays(*turns):
    """A model that plays these turns in order, and the last one from then on."""
    remaining = list(turns)
    return lambda turn: (remaining.pop(0) if len(remaining) > 1 else remaining[0])(turn)


def talks(turn):
    return turn.say("I will get to it.")


def blocks(turn):
    return turn.tool("goal_block", reason="The test is over.")


async def works(turn):
    """Makes progress, and never finishes."""
    await turn.shell("count", prints(f"number {len(turn.session.prompts)}", after=10))
    await turn.say("More to do.")


class Night:
    """Tests are plain functions: time passes only inside these methods."""

    def __init__(self, folder):
        self.project = folder / "project"
        self.project.mkdir()
        (self.project / "README.md").write_text("A project.\n")
        self.loop = FakeTimeLoop()
        self.options, self.slept = Options(), 0.0
        self.store = Store(folder / "state", wal_checkpoints=True)
        self.store.database.run("PRAGMA synchronous = OFF")
        self.control = Control(self.store, lambda _: self.options, self.now)
        self.host = SimulatedHost(self.control)
        self.session = None
        self._guard = self.loop.create_task(self._serve(self.host.supervisor))

    def now(self):
        return EVENING + self.loop.time() + self.slept

    def do(self, work):
        return self.loop.run_until_complete(work)

    def configure(self, **options):
        self.options = replace(self.options, **options)

    def open(self, *turns):
        self.session = self.host.open(str(self.project), plays(*turns))
        return self.session

    def start(self, *turns, flags=""):
        self.open(*turns)
        self.type(f"/goal Make it work {flags}")
        return self.session

    def type(self, line):
        name, _, text = line[1:].partition(" ")
        self.do(self.session.command(name, text) if line.startswith("/") else self.session.write(line))

    def act(self, action):
        """As the dashboard does."""
        outcome = self.control.apply(self.goal.id, action)
        self.host.supervisor.context.changed.set()
        return outcome

    def wait(self, seconds):
        self.do(asyncio.sleep(seconds))

    def until(self, condition, within=24 * HOUR):
        async def watch():
            give_up, pause = self.now() + within, 0.25
            while not (found := condition()):
                assert self.now() < give_up, "\n".join(f"{d.kind}: {d.reason}" for d in self.log()[-30:])
                await asyncio.sleep(pause)
                pause = min(pause * 1.02, 30)
            return found

        return self.do(watch())

    def wait_for(self, kind, text="", times=1):
        return self.until(lambda: [line for line in self.log(kind) if text in line.reason][times - 1 :])[0]

    def sleep(self, seconds):
        """The machine does: only the wall clock goes on."""
        self.slept += seconds

    @property
    def goal(self):
        return self.store.goals.current(self.session.place.session)

    @property
    def prompts(self):
        return self.session.prompts

    def log(self, *kinds):
        return self.store.log.after(0, LogFilter(goal=self.goal.id, kinds=kinds))

    def reasons(self, *kinds):
        return [line.reason for line in self.log(*kinds)]

    @staticmethod
    async def _serve(supervisor):
        try:
            await supervisor.scheduler.run()
        finally:
            await supervisor.context.close()

    def _kill_guard(self):
        self._guard.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            self.do(self._guard)

    def restart_guard(self):
        self._kill_guard()
        self.host.supervisor = Supervisor(self.control, self.host)
        self._guard = self.loop.create_task(self._serve(self.host.supervisor))

    def restart_host(self):
        """As OpenCode does, it resumes the turns that were running."""
        running = [session for session in self.host.sessions.values() if session.execution]
        self.do(self.host.go_down())
        self.store.hosts.forget(self.host.identity)
        self.host.identity += "0"
        self.restart_guard()
        for session in running:
            self.loop.call_soon(session.wake)

    def close(self):
        self.do(self.host.go_down())
        self._kill_guard()
        faults = [line.reason for line in self.store.log.after(0, LogFilter(kinds=[Kind.PROBLEM]))]
        self.store.close()
        self.loop.close()
        assert not [fault for fault in faults if "a fault in goaltui" in fault]
