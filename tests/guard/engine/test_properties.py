"""Whatever is lost, repeated, reordered or restarted, the engine keeps its promises."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.engine import actions, effects, events
from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.goal import Status
from goaltui.guard.model.host_state import Ask, Fault, HostState, Work
from goaltui.guard.model.journal import Actor
from goaltui.guard.model.options import Options
from goaltui.guard.model.proof import Examination
from goaltui.guard.model.request import Request
from goaltui.guard.runtime.dispatch import is_outdated
from goaltui.guard.store.store import Store

SESSION, HOST = "ses_main", "host"
CAPS = st.sampled_from([Caps(), Caps(), Caps(turns=2), Caps(tokens=4000), Caps(seconds=3600)])
FAULTS = st.sampled_from(
    [None, None, Fault("down", True, "internal"), Fault("spent", True, "quota", 900), Fault("bug")]
)
USER_ACTIONS = st.sampled_from(
    [
        actions.Pause(),
        actions.Resume(),
        actions.Resume(),
        actions.Resume(Caps(turns=2, tokens=9000)),
        actions.Retry(),
        actions.Block("stop"),
        actions.Complete("some evidence"),
    ]
)
MODEL_ACTIONS = st.sampled_from(
    [
        actions.Wait(5, actor=Actor.MODEL),
        actions.Pause(actor=Actor.MODEL),
        actions.Resume(actor=Actor.MODEL),
        actions.Block("stuck", actor=Actor.MODEL),
        actions.SetNextStep("more", actor=Actor.MODEL),
        actions.Complete("some evidence", actor=Actor.MODEL),
    ]
)


class Night(RuleBasedStateMachine):
    """The engine and its store, against a host that knows the truth and reports it badly."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.now = 1e9
        self.running, self.work, self.tokens = False, (), 0
        self.ends = []  # Ends of turns on their way to the guard.
        self.delivered = set()
        self.wakes_since_boundary = 0
        self.tasks = []

    def open_store(self):
        self.store = Store(self.folder)
        self.store.database.run("PRAGMA synchronous = OFF")
        self.control = Control(self.store, lambda _: self.options, lambda: self.now)

    @initialize(caps=CAPS, judge=st.booleans())
    def start(self, caps, judge):
        self.options = Options(judge_enabled=judge)
        self.open_store()
        self.goal = self.control.start(Request(objective="Work", caps=caps), str(self.folder), SESSION).goal
        self.store.goals.set_owner(self.goal.id, HOST)
        self.apply(events.Prepared(SESSION, {SESSION: Spend()}, "tree"))

    def apply(self, event):
        self.now += 0.01
        outcome = self.control.apply(self.goal.id, event)
        self.goal = outcome.goal
        wakes = [effect for effect in outcome.effects if isinstance(effect, effects.Wake)]
        assert len(wakes) <= self.goal.active
        return outcome

    def survey(self):
        return HostState(running=self.running, work=self.work, heard=self.now)

    @precondition(lambda self: self.running)
    @rule(progress=st.booleans())
    def model_steps(self, progress):
        if self.apply(events.ModelCalling(SESSION)).reply:
            return self.end_turn(interrupted=True)
        self.tokens += 1000
        self.apply(events.Metered(SESSION, Spend(self.tokens)))
        self.apply(events.ToolCalled(str(self.tokens * progress), "a call", SESSION))
        return None

    @precondition(lambda self: self.running)
    @rule(fault=FAULTS, interrupted=st.sampled_from([False] * 5 + [True]), at_once=st.booleans())
    def end_turn(self, fault=None, interrupted=False, at_once=False):
        self.now += 0.01
        self.running, self.wakes_since_boundary = False, 0
        self.ends.append((self.now, interrupted, fault))
        if at_once:
            self.report_end(-1, fate="once", query_fails=False)

    @precondition(lambda self: self.ends)
    @rule(which=st.integers(0, 3), fate=st.sampled_from(["once", "again", "lost"]), query_fails=st.booleans())
    def report_end(self, which, fate, query_fails):
        end = self.ends[which % len(self.ends)]
        if fate != "again":
            self.ends.remove(end)
        if fate != "lost":
            self.apply(events.TurnEnded(end[0], None if query_fails else self.survey(), *end[1:]))

    @rule(dies_before_removal=st.booleans())
    def drain(self, dies_before_removal=False):
        for pending in self.store.outbox.pending(HOST):
            if not is_outdated(pending.effect, self.goal):
                self.carry_out(pending.effect)
            if not dies_before_removal:
                self.store.outbox.remove(pending)

    def carry_out(self, effect):
        match effect:
            case effects.Wake() if effect.id not in self.delivered:
                assert self.goal.active
                self.delivered.add(effect.id)
                self.running = True
                self.wakes_since_boundary += 1
            case effects.Interrupt() if self.running:
                self.end_turn(interrupted=True)
            case effects.RunGates():
                self.apply(events.Examined(effect.claim, Examination(tree="tree", gates=())))

    @precondition(lambda self: self.goal.deadline is not None)
    @rule(query_fails=st.sampled_from([False, False, True]), then_drain=st.booleans())
    def reach_deadline(self, query_fails=False, then_drain=True):
        self.now = max(self.now, self.goal.deadline)
        self.apply(events.Tick(None if query_fails else self.survey()))
        if then_drain:
            self.drain()

    @rule(seconds=st.sampled_from([-7200, 60, 8 * 3600]))
    def jump_clock(self, seconds):
        before, self.now = self.now, self.now + seconds
        self.apply(events.Slept(before))

    @rule(new_host=st.booleans())
    def crash(self, new_host):
        self.store.close()
        self.open_store()
        assert self.control.goal(self.goal.id) == self.goal
        if new_host:
            self.work, self.ends = (), []
        self.apply(events.Recovered(new_host))

    @rule(action=USER_ACTIONS)
    def user_acts(self, action):
        with contextlib.suppress(GoaltuiError):
            self.apply(action)

    @precondition(lambda self: self.running and self.goal.turn)
    @rule(action=MODEL_ACTIONS)
    def model_acts(self, action):
        caps = self.goal.caps
        self.user_acts(action)
        assert self.goal.caps == caps

    @rule()
    def user_adds_task(self):
        with contextlib.suppress(GoaltuiError):
            self.apply(actions.AddTask(f"Task {len(self.tasks)}"))
            self.tasks.append(f"Task {len(self.tasks)}")

    @rule()
    def user_writes(self):
        self.apply(events.UserWrote("Hello"))
        self.running = True

    @precondition(lambda self: self.running)
    @rule()
    def model_asks(self):
        self.apply(
            events.Asked(Ask(kind="question", id=str(self.now), session=SESSION, text="?", time=self.now))
        )

    @precondition(lambda self: self.running or self.work)
    @rule()
    def job_starts_or_ends(self):
        if self.work:
            self.apply(events.WorkEnded("sh"))
            self.work, self.running = (), True
        else:
            self.work = (Work(kind="shell", id="sh", session=SESSION, label="job", started=self.now),)

    @invariant()
    def an_active_goal_has_a_deadline(self):
        assert not self.goal.active or self.goal.deadline < float("inf")

    @invariant()
    def a_boundary_gets_at_most_one_wake(self):
        assert self.wakes_since_boundary <= 1

    @invariant()
    def no_acknowledged_change_is_lost(self):
        stored = self.control.goal(self.goal.id)
        assert (stored, [task.title for task in stored.tasks]) == (self.goal, self.tasks)

    def teardown(self):
        """Once the faults end, the goal moves again: the model is woken, or the goal stops."""
        try:
            if hasattr(self, "goal"):
                self.running, self.wakes_since_boundary = False, 0
                for _ in range(400):
                    if self.goal.status is Status.ACTIVE and not self.running:
                        self.reach_deadline()
                assert self.running or not self.goal.active
                self.store.close()
        finally:
            shutil.rmtree(self.folder)


TestNight = Night.TestCase
# Shrinking a failure takes minutes. Add `Phase.shrink` when there is one.
TestNight.settings = settings(max_examples=150, phases=[Phase.generate], stateful_step_count=60)
