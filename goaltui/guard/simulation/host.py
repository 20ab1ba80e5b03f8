"""The simulated host, with the faults that a night can bring."""

import asyncio
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from goaltui.guard.control import Control
from goaltui.guard.engine import effects, events
from goaltui.guard.execution import shells
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.catalog import Catalog
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Ask, HostState, ModelCall, Work
from goaltui.guard.runtime.host import Ending, HostError, ModelShell, Place, Role, SessionGoneError, measured
from goaltui.guard.runtime.supervisor import Supervisor
from goaltui.guard.simulation.session import Message, Session
from goaltui.guard.simulation.turn import Model, Turn

T = TypeVar("T")


async def credulous(turn: Turn) -> None:
    await turn.tool("goal_verdict", verdict="pass", reason="The change does what was asked.")


class SimulatedHost:
    version, shell, is_service = "simulated", "bash", True

    def __init__(self, control: Control) -> None:
        self.now = control.clock
        self.identity = f"{os.getpid()}@{self.now():.3f}"
        self.step_seconds, self.step_spend = 1.0, Spend(1000, 0, 0.01)
        self.reviewer: Model = credulous
        self.newcomer: Model = lambda turn: turn.say("OK.")  # Plays the sessions that the guard opens.
        self.side_answer = ""
        self.offers = Catalog(
            models=frozenset({"simulated/first", "simulated/second", "simulated/free"}),
            unpriced=frozenset({"simulated/free"}),
            agents=frozenset({"build", "goal-reviewer", "goal-test-auditor", "goal-security-reviewer"}),
        )
        self.failing_queries = 0  # This many of the guard's next queries fail.
        self.takes_launchers = False
        self.deaf = False  # The ends of turns go unreported.
        self.sessions: dict[str, Session] = {}
        self.heard: defaultdict[str, float] = defaultdict(float)  # By root session.
        self._delivered: set[str] = set()
        self._numbers = itertools.count(1)
        self._tasks: set[asyncio.Task[Any]] = set()
        self.supervisor = Supervisor(control, self)

    def open(self, directory: str, model: Model) -> Session:
        name = self.new_id("ses")
        return self._add(Place(session=name, root=name, directory=directory), model)

    def open_child(self, parent: Session, role: Role, model: Model) -> Session:
        root, directory = parent.place.root, parent.place.directory
        return self._add(Place(session=self.new_id("ses"), root=root, directory=directory, role=role), model)

    def _add(self, place: Place, model: Model) -> Session:
        return self.sessions.setdefault(place.session, Session(self, place, model))

    async def play(self, session: Session, text: str) -> Ending:
        """Play one whole turn of a child session."""
        session.receive(Message(text))
        assert session.execution
        return await asyncio.shield(session.execution)

    def answer(self, ask: Ask, text: str) -> None:
        session = self.sessions[ask.session]
        if (waiting := session.asks.get(ask)) and not waiting.done():
            waiting.set_result(text)
            self.emit(
                session.place, lambda: self.supervisor.loop.tell(session.place, events.Answered(ask.id))
            )

    def emit(self, place: Place, report: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if not self.deaf:
            self.heard[place.root] = self.now()
            self.supervisor.context.spawn(self.supervisor.context.once_store_works(report))

    def new_id(self, prefix: str) -> str:
        return f"{prefix}_{next(self._numbers):04d}"

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def go_down(self) -> None:
        """End every turn and job, and tell nobody."""
        for session in self.sessions.values():
            session.lose_all()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    # The `Host` protocol.

    def guard(self, sessions: Mapping[str, bool]) -> None:
        """Do nothing, since this host sends the guard the hooks of every session."""

    def in_flight(self, goal: Goal) -> tuple[Work, ...]:
        return tuple(
            measured(job.work) for session in self._tree(goal.session) for job in session.jobs.values()
        )

    async def survey(self, goal: Goal, *, thorough: bool) -> HostState:
        self._query()
        main, tree = self._session(goal.session), self._tree(goal.session)
        work = self.in_flight(goal)
        return HostState(
            running=bool(main.execution),
            planning=main.planning,
            queued=sum(message.from_user for message in main.inbox),
            work=work,
            calls=tuple(ModelCall(session=s.place.session, heard=s.call_heard) for s in tree if s.call_heard),
            asks=tuple(ask for session in tree for ask in session.asks) if thorough else None,
            heard=self.heard[goal.session],
            subagent_heard=self.heard[goal.session] if any(each.kind == "subagent" for each in work) else 0,
        )

    async def sibling_calls_ended(self, goal: Goal) -> None:
        while set(self._session(goal.session).calls.values()) - {"goal_complete"}:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def meters(self, goal: Goal, session: str) -> dict[str, Spend]:
        self._query()
        return {each.place.session: each.spend for each in self._tree(session)}

    async def open_session(self, goal: Goal) -> str:
        return self.open(goal.directory, self.newcomer).place.session

    async def catalog(self, directory: str, session: str) -> Catalog:
        return replace(self.offers, model=self._session(session).model_name)

    async def switch(self, goal: Goal, session: str, *, model: str = "", agent: str = "") -> None:
        self._session(session).model_name = model or self._session(session).model_name
        self._session(session).planning &= not agent

    async def end_shell(self, goal: Goal, shell: Work) -> bool:
        session = self._session(shell.session)
        if job := session.jobs.get(shell.id):
            job.task.cancel()
            session.forget(job)
        return True

    async def model_shell(self, directory: str, session: str, search_path: str = "") -> ModelShell:
        return ModelShell(shells.DEFAULT, os.environ)

    async def carry_out(self, goal: Goal, effect: effects.HostEffect) -> None:
        main = self._session(goal.session)
        match effect:
            case effects.Wake() if effect.id not in self._delivered:
                self._delivered.add(effect.id)
                await self.switch(goal, goal.session, model=goal.models.wanted)
                main.receive(Message(effect.text))
            case effects.Steer():
                self._session(effect.session).receive(Message(effect.text, wakes=False))
            case effects.Notice():
                main.notices.append(effect.text)
            case effects.Prompt():
                await main.write(effect.text)
            case effects.Interrupt():
                for name in effect.sessions:
                    self._session(name).interrupt()
            case effects.Background():
                self._session(effect.session).release()
            case effects.Decline():
                self.answer(effect.ask, effect.message)
            case effects.MoveSession():
                main.place = replace(main.place, directory=goal.directory)
            case effects.Resubscribe():
                self.deaf = False

    async def show(self, place: Place, text: str) -> None:
        self._session(place.session).notices.append(text)

    async def open_review(self, goal: Goal, reviewer: str, model: str | None) -> str:
        return self.open_child(self._session(goal.session), Role.REVIEWER, self.reviewer).place.session

    async def converse(self, goal: Goal, session: str, text: str) -> Ending:
        return await self.play(self._session(session), text)

    async def generate(self, goal: Goal, prompt: str, model: str | None) -> str:
        await asyncio.sleep(self.step_seconds)
        return self.side_answer

    async def has_rival_goal(self, session: str, directory: str) -> bool:
        return False

    async def require_permission(self, place: Place, action: str, resources: Sequence[str]) -> None:
        """Allow everything, since this host has no permission rules."""

    def _query(self) -> None:
        if self.failing_queries:
            self.failing_queries -= 1
            raise HostError("the host didn't answer")

    def _session(self, name: str) -> Session:
        if name not in self.sessions:
            raise SessionGoneError(f"there is no session {name}")
        return self.sessions[name]

    def _tree(self, root: str) -> list[Session]:
        return [session for session in self.sessions.values() if session.place.root == root]
