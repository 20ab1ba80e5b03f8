"""The one way to change a goal, for the guard, the dashboard and the command line alike."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.guard.engine import handlers, opening, placing, vetting
from goaltui.guard.engine.actions import Action, Enqueue, Reorder, Start
from goaltui.guard.engine.events import (
    Dequeued,
    Event,
    KeptWaiting,
    Metered,
    ModelSpoke,
    Superseded,
    WorkSeen,
)
from goaltui.guard.engine.step import Outcome, RefusedError
from goaltui.guard.model.catalog import Catalog
from goaltui.guard.model.goal import Goal, Status, Workspace
from goaltui.guard.model.journal import Actor, Moment
from goaltui.guard.model.options import Options
from goaltui.guard.model.placement import Waiting, Worktree
from goaltui.guard.model.request import Request
from goaltui.guard.proof.discovery import find_checks
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.guard.workspace.project import has_a_commit, project_root
from goaltui.paths import search_path, worktrees_folder
from goaltui.text import first_line, one_line

EARLIER_GOALS = 5  # A queued goal is told how this many of those before it ended.


class NoGoalError(GoaltuiError):
    pass


class Control:
    """Each call commits state, log lines and effects together, or raises and changes nothing."""

    def __init__(
        self,
        store: Store,
        options: Callable[[str], Options] = lambda directory: Options(),
        clock: Callable[[], float] = time.time,
        problems: Callable[[], Sequence[str]] = tuple,
    ) -> None:
        self.store = store
        self.options = options  # For a session's directory.
        self.clock = clock
        self.problems = problems  # The options that are being ignored.

    def goal(self, goal_id: str) -> Goal:
        if goal := self.store.goals.get(goal_id):
            return goal
        raise NoGoalError(f"There is no goal {goal_id}. `goaltui status --all` lists them.")

    def apply(self, goal_id: str, event: Action | Event) -> Outcome:
        is_routine = isinstance(event, Metered | ModelSpoke | WorkSeen)
        with self.store.bookkeeping() if is_routine else self.store.transaction():
            return self._advance(self.goal(goal_id), event)

    def start(
        self, request: Request, directory: str, session: str = "", actor: Actor = Actor.USER
    ) -> Outcome:
        """Set a goal. Without a session, the guard that takes it up makes one.

        A goal that can't start yet is queued, and gets a session of its own later.
        """
        with self.store.transaction():
            goal = self._draft(request, directory, actor, session=session)
            if isinstance(placed := self._place(goal, queued=False), Waiting):
                if actor is Actor.MODEL:
                    raise RefusedError(f"No goal was set. One that the user sets here {placed.reason}.")
                return self.enqueue(request, directory, origin=session)
            if earlier := self.store.goals.current(session) if session else None:
                if actor is Actor.MODEL and not earlier.final:
                    goal = opening.as_heir(goal, earlier)
                if not earlier.open:
                    self.apply(earlier.id, Superseded())
            return self._advance(goal, Start(earlier, placed, actor=actor))

    def must_wait(self, request: Request, directory: str) -> bool:
        """Whether `start` would queue this goal."""
        return isinstance(self._place(self._draft(request, directory, Actor.USER), queued=False), Waiting)

    def enqueue(self, request: Request, directory: str, origin: str = "") -> Outcome:
        """Queue a goal. It takes the model and the environment of the session `origin`."""
        with self.store.transaction():
            goal = self._draft(request, directory, Actor.USER, origin=origin)
            ahead, placed = self.store.goals.queue(goal.workspace.repository), self._place(goal, queued=True)
            return self._advance(goal, Enqueue(tuple(ahead), placed if isinstance(placed, Waiting) else None))

    def vet(self, request: Request, directory: str, catalog: Catalog) -> list[str]:
        """Refuse a request that this host can't serve, and return warnings about one that it can."""
        warnings = vetting.vet(self._draft(request, directory, Actor.USER), catalog, self.options(directory))
        return [f"Warning: {warning}" for warning in warnings]

    def move_in_queue(self, goal_id: str, by: int) -> None:
        """Swap a queued goal with the one before it (-1) or after it (1), if there is one."""
        with self.store.transaction():
            goal = self.goal(goal_id)
            queue = self.store.goals.queue(goal.workspace.repository)
            if goal in queue and 0 <= (index := queue.index(goal) + by) < len(queue):
                self.apply(goal.id, Reorder(queue[index].place))
                self.apply(queue[index].id, Reorder(goal.place))

    def advance_queues(self) -> None:
        """Start each queued goal that need wait no longer, in order."""
        goals = self.store.goals
        for repository in goals.queue_keys():
            with self.store.transaction():
                for goal in goals.queue(repository):
                    if not isinstance(placed := self._place(goal, queued=True), Waiting):
                        named = goal.rules.no_check or goal.rules.checks
                        suites = () if named else self._suites(goal.directory, goal.origin.search_path)
                        self.apply(goal.id, Dequeued(suites, placed, self._before(goal)))
                    elif placed != goal.waiting:
                        self.apply(goal.id, KeptWaiting(placed))

    def _place(self, goal: Goal, *, queued: bool) -> Waiting | Worktree | None:
        goals = self.store.goals
        others = {each.id: each for each in (*goals.at_work(), *goals.ended_since(goal.created))}
        around = placing.Surroundings(
            others=[each for each in others.values() if not (goal.session and each.session == goal.session)],
            predecessor=goals.get(goal.origin.after) if goal.origin.after else None,
            can_branch=lambda: has_a_commit(Path(goal.workspace.root)),
            worktrees_folder=worktrees_folder,
        )
        return placing.place(goal, around, self.options(goal.directory), queued=queued)

    def _before(self, goal: Goal) -> tuple[Goal, ...]:
        """The goals that ran in its project while it waited, and the one that it goes on from."""
        predecessor = self.store.goals.get(goal.origin.after)
        ran = [
            each
            for each in self.store.goals.ended_since(goal.created)
            if each.started and each.workspace.repository == goal.workspace.repository and each != predecessor
        ]
        return (*ran, *([predecessor] if predecessor else []))[-EARLIER_GOALS:]

    def _draft(self, request: Request, directory: str, actor: Actor, **sessions: str) -> Goal:
        root = str(project_root(Path(directory)))
        workspace, options = Workspace(directory, root, repository=root), self.options(directory)
        if request.worktree and not has_a_commit(Path(root)):
            raise RefusedError(f"--worktree needs a git repository with a commit, which {root} is not.")
        if request.after:
            request = replace(request, after=self._predecessor(request.after).id)
        is_named = request.no_check or (request.checks and actor is Actor.USER)
        suites = () if is_named else self._suites(directory, request.search_path)
        goal_id, now = secrets.token_hex(4), self.clock()
        goal = opening.draft(
            goal_id, request, workspace, now, options, project_checks=suites, actor=actor, **sessions
        )
        if request.worktree:
            return replace(goal, worktree=placing.worktree_for(goal, worktrees_folder()))
        return goal

    def _suites(self, directory: str, path: str) -> tuple[str, ...]:
        """The checks for a goal that names none."""
        variables = {"PATH": search_path(path)}
        return self.options(directory).checks or tuple(find_checks(Path(directory), variables))

    def _predecessor(self, name: str) -> Goal:
        found = self.store.goals.named(name)
        if len(found) != 1:
            raise NoGoalError(
                f"--after “{one_line(name, 60)}” fits {len(found) or 'no'} goals. "
                "`goaltui status --all` lists them."
            )
        if found[0].final and not found[0].label:
            raise RefusedError(f"Goal {found[0].id} was cleared, so it will never complete.")
        return found[0]

    def _cautions(self, goal: Goal) -> list[str]:
        """What someone who sets a goal going should know before they leave."""
        beside = self.store.goals.with_status(Status.ACTIVE) if goal.active else []
        others = [
            f"{each.id}, {first_line(each.objective, 60)}"
            for each in beside
            if each.working_folder == goal.working_folder and each.id != goal.id
        ]
        return [
            *(f"Also active in this project: {other}" for other in others[:5]),
            *(f"Warning: {problem}" for problem in self.problems()),
        ]

    def _advance(self, before: Goal, event: Action | Event) -> Outcome:
        outcome = handlers.advance(before, event, self.clock(), self.options(before.origin_directory))
        store, goal, is_new = self.store, outcome.goal, isinstance(event, Start | Enqueue)
        if outcome.reply and (is_new or (goal.active and not before.active)):
            outcome.reply = views.paragraph(outcome.reply, *self._cautions(goal))
        if goal != before:
            store.goals.save(goal)
        if is_new or (goal.time_category, goal.spend.tokens) != (before.time_category, before.spend.tokens):
            store.timeline.add(goal.id, Moment(self.clock(), goal.time_category, goal.spend.tokens))
        for decision in outcome.decisions:
            store.log.append(decision)
        for checkpoint in outcome.checkpoints:
            store.checkpoints.add(goal.id, checkpoint)
        for effect in outcome.effects:
            store.outbox.add(goal.id, effect)
        return outcome
