"""Whatever is lost, repeated, reordered or restarted, the engine keeps its promises."""

import contextlib
import random
from collections import Counter

from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.engine import actions, effects, events, handlers
from goaltui.guard.model.amendment import Amendment
from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.checks import Baseline, Facts
from goaltui.guard.model.containment import Containment
from goaltui.guard.model.goal import TaskStatus
from goaltui.guard.model.host_state import Ask, Fault, HostState, Work
from goaltui.guard.model.journal import Actor, CheckpointKind, Kind
from goaltui.guard.model.options import Options
from goaltui.guard.model.placement import Waiting
from goaltui.guard.model.proof import CheckRun, Examination, Gate, GateName, GateState
from goaltui.guard.model.request import Request
from goaltui.guard.model.results import Measure, Reading
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views

NIGHTS, STEPS = 150, 80
SESSION, HOST = "ses_main", "host"
LONGEST_SILENCE = 24 * 3600  # The deadlines of a claim and an assessment whose work is lost, and some more.
CAPS = [Caps(), Caps(), Caps(turns=2), Caps(tokens=4000), Caps(seconds=3600)]
FAULTS = [
    None,
    None,
    None,
    Fault("down", True, "internal"),
    Fault("spent", True, "quota", 900),
    Fault("bug"),
    Fault("bad", True, "invalid-request"),
]
FATES = ["done"] * 7 + ["fails", "objects", "overtaken", "provider", "lost"]  # What becomes of an effect.
USER_ACTIONS = [
    actions.Pause(),
    actions.Resume(),
    actions.Resume(),
    actions.Resume(Caps(turns=2, tokens=9000)),
    actions.Retry(),
    actions.Retry(fresh=True),
    actions.Retry("One thing is missing"),
    actions.Block("stop"),
    actions.Complete("some evidence"),
    actions.Say("Hello"),
    actions.Recheck(),
    actions.Retry("It is still wrong"),
    actions.Amend(Amendment(objective="Another objective", added={"checks": ("lint",)})),
    actions.Amend(Amendment(removed={"checks": ("lint",)}, caps=Caps(tokens=6000), model="other/model")),
    actions.Reorder(2),
    actions.UpdateTask("1", TaskStatus.DONE),
]
MODEL_ACTIONS = [
    actions.Wait(5, actor=Actor.MODEL),
    actions.Pause(actor=Actor.MODEL),
    actions.Resume(actor=Actor.MODEL),
    actions.Block("stuck", actor=Actor.MODEL),
    actions.SetNextStep("more", actor=Actor.MODEL),
    *[actions.Complete("some evidence", actor=Actor.MODEL)] * 4,
]
SIDE_EVENTS = [
    events.Dequeued(),
    events.KeptWaiting(Waiting("waits for another goal", needs_user=True)),
    events.WorktreeMade("/worktree", "0"),
    events.Committed("c0ffee", "main"),
    events.Merged("c0ffee", "main", "0"),
    events.SessionJoined("ses_child"),
    events.SessionIdle("ses_child"),
    events.ModelSpoke("Soon."),
    events.Compacted(),
    events.AssessmentWanted(),
    events.BrokeDown("the disk is full"),
    events.Repaired(),
    events.StoreRepaired("locked", 1e9),
    events.HostRetrying(Fault("slow down", True, "rate-limit"), 1e9 + 900),
    events.Flooded(Work(kind="shell", id="sh", session=SESSION, label="yes", started=0)),
    events.Probed(Containment(sandbox=True)),
    events.SandboxFailed("a loose shell"),
    events.Advised(SESSION, "A write was blocked."),
    events.Answered("1"),
    events.Noted(Kind.NOTE, "a note"),
    events.VerdictGiven("ses_stranger", True, "Fine"),
]
LAST_INPUTS = [
    actions.Clear(),
    actions.Complete("", force=True),
    events.Superseded(),
    events.BaseLost(),
    events.SessionDeleted(),
]


class BadNight:
    """The engine and its store, against a host that knows the truth and reports it badly."""

    def __init__(self, folder, seed, tally):
        self.folder, self.tally, self.random = folder, tally, random.Random(seed)
        self.pick = self.random.choice
        self.now = 1e9
        self.running, self.work, self.tokens = False, (), 0
        self.ends = []  # Ends of turns on their way to the guard.
        self.delivered = set()
        self.wakes_since_turn = 0
        self.tasks = []
        self.tree = self.left_by_goal = self.examined = "0"  # Now, as the goal left them, and at the gates.
        judge = self.chance(0.5)
        self.options = Options(
            judge_enabled=judge,
            stall_limit=1 if judge else 3,
            watchdog_tick_ms=600_000,
            plateau_turns=self.pick([1, 25]),
        )
        self.open_store()
        request = Request(
            objective="Work",
            measure=self.pick([None, None, Measure("bench")]),
            caps=self.pick(CAPS),
            checks=("test",),
            reviewers=self.pick([(), ("a",), ("a", "b")]),
        )
        if self.chance(0.2):
            self.goal, first = self.control.enqueue(request, str(folder)).goal, actions.Enqueue
        else:
            self.goal, first = self.control.start(request, str(folder), SESSION).goal, actions.Start
        tally[first] += 1
        self.store.goals.set_owner(self.goal.id, HOST)
        self.apply(events.Dequeued())

    def chance(self, probability):
        return self.random.random() < probability

    def open_store(self):
        self.store = Store(self.folder)
        self.store.database.run("PRAGMA synchronous = OFF")
        self.control = Control(self.store, lambda _: self.options, lambda: self.now)

    def apply(self, event):
        self.now += 0.01
        before, outcome = self.goal, self.control.apply(self.goal.id, event)
        self.goal = outcome.goal
        self.tally[type(event)] += 1
        assert sum(isinstance(effect, effects.Wake) for effect in outcome.effects) <= self.goal.active
        if self.goal.label and not before.label:
            self.left_by_goal = self.tree
        if self.goal.active and not self.goal.prepared:
            self.apply(events.Prepared(SESSION, {SESSION: Spend(self.tokens)}, self.tree))
        return outcome

    def attempt(self, action):
        with contextlib.suppress(GoaltuiError):
            return self.apply(action)

    def host(self, fails=0.0):
        return None if self.chance(fails) else HostState(running=self.running, work=self.work, heard=self.now)

    def edit(self):
        self.tree = str(self.random.random())

    def step(self):
        weights = {
            self.model_steps: 10 * self.running,
            self.end_turn: 5 * self.running,
            self.model_asks: 0.5 * self.running,
            self.job_starts_or_ends: bool(self.running or self.work),
            self.report_end: 5 * bool(self.ends),
            self.reach_deadline: 5 * (self.goal.deadline is not None),
            self.drain: 8,
            self.user_acts: 2,
            self.user_writes: 1,
            self.user_edits: 1,
            self.user_adds_task: 0.5,
            self.something_else_happens: 2,
            self.goal_is_ended: 0.15,
            self.jump_clock: 0.5,
            self.crash: 0.3,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

    # What the model and the host do.

    def model_steps(self):
        if self.apply(events.ModelCalling(SESSION)).reply:
            return self.end_turn(interrupted=True)
        self.tokens += 1000
        self.apply(events.Metered(SESSION, Spend(self.tokens)))
        if self.chance(0.3):
            self.edit()
            if self.goal.turn:
                self.left_by_goal = self.tree
        self.apply(events.ToolStarted("a call", self.now))
        self.apply(events.ToolCalled(str(self.tokens * self.chance(0.3)), "a call", SESSION))
        if self.goal.turn and self.chance(0.3):
            caps = self.goal.caps
            self.attempt(self.pick(MODEL_ACTIONS))
            assert self.goal.caps == caps
            for _ in range(3):
                self.drain()
        return None

    def end_turn(self, interrupted=False):
        self.now += 0.01
        self.running, self.wakes_since_turn = False, 0
        self.ends.append((self.now, interrupted or self.chance(0.1), self.pick(FAULTS)))
        if self.chance(0.5):
            self.report_end()

    def report_end(self):
        end, fate = self.pick(self.ends), self.pick(["once", "once", "again", "lost"])
        if fate != "again":
            self.ends.remove(end)
        if fate != "lost":
            if self.chance(0.8):  # Otherwise the files can't be read.
                self.apply(events.FilesSeen(self.tree, "end of a turn"))
            self.apply(events.TurnEnded(end[0], self.host(fails=0.2), *end[1:]))

    def model_asks(self):
        self.apply(
            events.Asked(Ask(kind="question", id=str(self.now), session=SESSION, text="?", time=self.now))
        )

    def job_starts_or_ends(self):
        if self.work:
            self.apply(events.WorkEnded("sh"))
            self.work, self.running = (), True
        else:
            self.work = (Work(kind="shell", id="sh", session=SESSION, label="job", started=self.now),)
        self.apply(events.WorkSeen(self.work))

    def something_else_happens(self):
        self.apply(self.pick(SIDE_EVENTS))

    # What the user does.

    def user_acts(self):
        self.attempt(self.pick(USER_ACTIONS))

    def user_writes(self):
        self.apply(events.UserWrote("Hello"))
        self.running = True

    def user_edits(self):
        if not self.goal.turn:
            self.edit()
            self.apply(events.FilesSeen(self.tree, "before a restore", CheckpointKind.UNDO))

    def user_adds_task(self):
        if self.attempt(actions.AddTask(f"Task {len(self.tasks)}")):
            self.tasks.append(f"Task {len(self.tasks)}")

    def goal_is_ended(self):
        if not isinstance(last := self.pick(LAST_INPUTS), events.Superseded) or not self.goal.open:
            self.attempt(last)

    # What the guard does, and what befalls it.

    def drain(self, faultless=False):
        for pending in self.store.outbox.pending(HOST):
            if not effects.is_outdated(pending.effect, self.goal):
                self.carry_out(pending.effect, "done" if faultless else self.pick(FATES))
            if faultless or self.chance(0.9):  # Otherwise the guard dies first, and the effect is repeated.
                self.store.outbox.remove(pending)

    def carry_out(self, effect, fate):
        match effect:
            case effects.Wake() if effect.id not in self.delivered:
                assert self.goal.active
                self.delivered.add(effect.id)
                self.running = True
                self.wakes_since_turn += 1
            case effects.Interrupt() if self.running and SESSION in effect.sessions:
                self.end_turn(interrupted=True)
            case _ if fate == "lost":
                pass
            case effects.RunGates() | effects.AskReviewer() | effects.ConfirmFiles() if fate == "fails":
                self.apply(events.ClaimFailed(effect.claim, "a bug"))
            case effects.RunGates():
                self.examined = self.tree
                if fate == "overtaken":
                    self.edit()
                gate = Gate(GateName.CHECKS, GateState.FAIL if fate == "objects" else GateState.PASS)
                self.apply(events.FilesSeen(self.tree, "a claim", CheckpointKind.CLAIM))
                self.apply(
                    events.Examined(
                        effect.claim,
                        Examination(
                            tree=self.examined, gates=(gate,), facts=Facts(checks=("test",), witnesses=1)
                        ),
                    )
                )
            case effects.AskReviewer():
                self.apply(events.ReviewerJoined(effect.claim, effect.reviewer, f"ses_{effect.reviewer}"))
                fault = Fault("spent", True, "quota") if fate == "provider" else None
                if not fault:
                    self.apply(events.VerdictGiven(f"ses_{effect.reviewer}", fate != "objects", "Why"))
                self.apply(events.ReviewerStopped(effect.claim, effect.reviewer, fault))
            case effects.ConfirmFiles():
                self.apply(events.FilesConfirmed(effect.claim, self.tree))
            case effects.TakeBaseline():
                baseline = Baseline(failing=("a test",), failures=1, unstartable="Why" * (fate == "fails"))
                self.apply(events.BaselineTaken(effect.number, baseline))
            case effects.RunChecks():
                self.apply(events.Rechecked((CheckRun(command="test", time=self.now, seconds=1, exit=0),)))
            case effects.Assess() | effects.Revert() if fate == "fails":
                self.apply(events.AssessmentFailed(effect.number, "a bug"))
            case effects.Assess():
                reading = None if fate == "objects" else Reading(self.random.random(), 0.1)
                self.apply(
                    events.Assessed(effect.number, self.tree, self.tree, reading, "no number" * (not reading))
                )
            case effects.Revert():
                self.tree = self.left_by_goal = self.goal.results.score.tree
                self.apply(events.Reverted(effect.number, self.tree))
            case effects.JudgePlateau():
                self.apply(events.PlateauJudged(effect.number, self.chance(0.3), "Why"))
            case effects.Judge():
                answer = self.pick(["continue", "complete", "needs_human", "give_up"])
                self.apply(events.Judged(effect.round, answer, "Why"))

    def reach_deadline(self, fails=0.3):
        self.now = max(self.now, self.goal.deadline)
        self.apply(events.Tick(self.host(fails)))

    def jump_clock(self):
        before, self.now = self.now, self.now + self.pick([-7200, 60, 8 * 3600])
        self.apply(events.Slept(before))

    def crash(self):
        self.store.close()
        self.open_store()
        assert self.control.goal(self.goal.id) == self.goal
        if new_host := self.chance(0.5):
            self.work, self.ends = (), []
        self.apply(events.Recovered(new_host))

    # What must hold.

    def check(self):
        goal = self.goal
        assert not (goal.active or goal.open_claim) or goal.deadline < float("inf")
        assert self.wakes_since_turn <= 1
        assert [task.title for task in self.control.goal(goal.id).tasks] == self.tasks
        assert (goal.stop is None) == goal.active
        if goal.verified and not goal.turn:
            self.tally["verified"] += 1
            assert goal.claim.tree == self.examined == self.left_by_goal
            passed = {
                each.reviewer for each in goal.proof.verdicts if each.passed and each.tree == self.examined
            }
            assert "stood in" in goal.reason or passed >= set(goal.rules.reviewers)

    def calm_down(self):
        """Once the faults end, the goal soon moves again: the model is woken, or the user is needed."""
        self.running, self.wakes_since_turn, limit = False, 0, self.now + LONGEST_SILENCE
        while self.goal.active and not self.running and not views.needs_user(self.goal):
            self.reach_deadline(fails=0)
            self.drain(faultless=True)
            assert self.now < limit


def test_bad_nights(tmp_path):
    tally = Counter()
    for seed in range(NIGHTS):
        night = BadNight(tmp_path / str(seed), seed, tally)
        try:
            for _ in range(STEPS):
                night.step()
                night.check()
            night.calm_down()
        except AssertionError as error:
            error.add_note(
                f"Seed {seed}:\n"
                + "\n".join(f"{d.kind}: {d.reason}" for d in night.store.log.before(limit=25))
            )
            raise
        finally:
            night.store.close()
    assert [kind for kind in (*handlers.HANDLERS, "verified") if not tally[kind]] == []
