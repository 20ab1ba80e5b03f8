"""What is in flight in one tree of sessions, as far as hooks and events have told."""

import asyncio
from dataclasses import dataclass, field, replace

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import ModelCall, Work
from goaltui.guard.model.proof import Reviewing
from goaltui.guard.runtime.host import Ending

# The host wakes a session within milliseconds of the end of its background work. Past this, it won't.
NOTICE_SECONDS = 3
STREAM_SECONDS = 30  # A step that has been silent for so long is taken to have streamed in full.


@dataclass
class ModelStep:
    """The main session's latest step. The host starts each tool call of it while the rest still streams."""

    streamed: bool = False
    announced: set[str] = field(default_factory=set)  # Its tool calls, as events name them.
    passed_over: set[str] = field(default_factory=set)  # Those that have ended, or are claims themselves.

    @property
    def may_start_more(self) -> bool:
        return not self.streamed or bool(self.announced - self.passed_over)


@dataclass
class Tree:
    """A tree of sessions. This is lost with the guard, so only details may depend on it alone."""

    running: set[str] = field(default_factory=set)
    work: dict[str, Work] = field(default_factory=dict)  # Shells and subagents, by id.
    background: set[str] = field(default_factory=set)  # Work of whose end the host will give notice.
    unreported: dict[str, float] = field(default_factory=dict)  # Ended work, until its notice is delivered.
    notices: dict[str, str] = field(default_factory=dict)  # That work, by the inbox item that reports it.
    queued: dict[str, str] = field(default_factory=dict)  # The user's messages, by inbox item.
    calls: dict[str, float] = field(default_factory=dict)  # Each model call's last sign of life, by session.
    tools: dict[str, str] = field(default_factory=dict)  # The session of each running tool call.
    step: ModelStep = field(default_factory=ModelStep)
    finished_tools: set[str] = field(default_factory=set)  # Failed calls that a hook has reported already.
    reviewers: set[str] = field(default_factory=set)
    endings: dict[str, asyncio.Future[Ending]] = field(default_factory=dict)  # Turns that someone awaits.
    idle: asyncio.Event = field(default_factory=asyncio.Event)  # Set at each end of a turn.
    deliveries: asyncio.Lock = field(default_factory=asyncio.Lock)  # Keeps messages in order.
    heard: float = 0.0
    subagent_heard: float = 0.0
    agent: str | None = None
    model: object = None

    def seed(self, goal: Goal) -> None:
        """Take over what an earlier guard knew."""
        self.work = {work.id: work for work in goal.work}
        self.background = {work.id for work in goal.work if not work.foreground}
        self.reviewers = set(goal.claim.sessions if isinstance(goal.claim, Reviewing) else ())

    def forget(self, root: str) -> None:
        """Drop all but the main session's turn, which is all that is reported for an unguarded tree."""
        self.running &= {root}
        self.work, self.queued, self.calls, self.tools = {}, {}, {}, {}

    def alive(self, session: str, now: float) -> None:
        self.heard = now
        if session in self.calls:
            self.calls[session] = max(now, self.calls[session])
        if session in self.work:
            self.subagent_heard = now

    def turn_ended(self, session: str, ending: Ending, now: float) -> None:
        heard = self.calls.pop(session, None)
        if waiting := self.endings.pop(session, None):
            busy = session in self.tools.values()
            waiting.set_result(replace(ending, silent_for=0 if heard is None or busy else now - heard))
        self.running.discard(session)
        self.tools = {call: owner for call, owner in self.tools.items() if owner != session}
        self.work_ended(session, now)
        self.idle.set()
        self.idle.clear()

    def tool_ended(self, call: str) -> None:
        self.tools.pop(call, None)
        self.step.passed_over.add(call)

    def has_sibling_calls(self, session: str, now: float) -> bool:
        """Whether the main session's step has a tool call other than a claim, running or still to come."""
        running = {call for call, owner in self.tools.items() if owner == session} - self.step.passed_over
        return bool(running) or (self.step.may_start_more and now - self.heard < STREAM_SECONDS)

    def work_started(self, work: Work) -> None:
        self.work.setdefault(work.id, replace(work, foreground=work.id not in self.background))

    def to_background(self, work_id: str) -> None:
        self.background.add(work_id)
        if work := self.work.get(work_id):
            self.work[work_id] = replace(work, foreground=False)

    def work_ended(self, work_id: str, now: float) -> None:
        if self.work.pop(work_id, None) and work_id in self.background:
            self.unreported[work_id] = now
        self.background.discard(work_id)

    def delivered(self, item: str) -> None:
        self.unreported.pop(self.notices.pop(item, ""), None)

    def is_about_to_wake(self, now: float) -> bool:
        self.unreported = {
            work: ended for work, ended in self.unreported.items() if now - ended < NOTICE_SECONDS
        }
        return bool(self.unreported)

    def model_calls(self) -> tuple[ModelCall, ...]:
        """The calls that wait for the provider. A step whose tools are running is not one of them."""
        busy = set(self.tools.values())
        open_calls = ((session, heard) for session, heard in self.calls.items() if session not in busy)
        return tuple(ModelCall(session=session, heard=heard) for session, heard in open_calls)

    @property
    def is_blank(self) -> bool:
        return not (self.running or self.work or self.queued or self.endings or self.deliveries.locked())
