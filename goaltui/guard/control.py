"""The one way to change a goal, for the guard, the dashboard and the command line alike."""

import os
import secrets
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.guard.engine import handlers, opening, vetting
from goaltui.guard.engine.actions import Action, Enqueue, Reorder, Start
from goaltui.guard.engine.events import Dequeued, Event, Superseded
from goaltui.guard.engine.step import Outcome
from goaltui.guard.model.catalog import Catalog
from goaltui.guard.model.goal import Goal, Workspace
from goaltui.guard.model.journal import Actor, Moment
from goaltui.guard.model.options import Options
from goaltui.guard.model.request import Request
from goaltui.guard.proof.discovery import find_checks
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.guard.workspace.project import project_root
from goaltui.text import first_line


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
        with self.store.transaction():
            return self._advance(self.goal(goal_id), event)

    def start(
        self, request: Request, directory: str, session: str = "", actor: Actor = Actor.USER
    ) -> Outcome:
        """Set a goal. Without a session, the guard that takes it up makes one."""
        with self.store.transaction():
            goal = self._draft(request, directory, actor, session=session)
            if earlier := self.store.goals.current(session) if session else None:
                if actor is Actor.MODEL and not earlier.final:
                    goal = opening.as_heir(goal, earlier)
                if not earlier.open:
                    self.apply(earlier.id, Superseded())
            return self._advance(goal, Start(earlier, actor=actor))

    def enqueue(self, request: Request, directory: str, origin: str = "") -> Outcome:
        """Queue a goal. It takes the model and the environment of the session `origin`."""
        with self.store.transaction():
            goal = self._draft(request, directory, Actor.USER, origin=origin)
            return self._advance(goal, Enqueue(tuple(self.store.goals.queue(goal.workspace.queue_key))))

    def vet(self, request: Request, directory: str, catalog: Catalog) -> list[str]:
        """Refuse a request that this host can't serve, and return warnings about one that it can."""
        warnings = vetting.vet(self._draft(request, directory, Actor.USER), catalog, self.options(directory))
        return [f"Warning: {warning}" for warning in warnings]

    def move_in_queue(self, goal_id: str, by: int) -> None:
        """Swap a queued goal with the one before it (-1) or after it (1), if there is one."""
        with self.store.transaction():
            goal = self.goal(goal_id)
            queue = self.store.goals.queue(goal.workspace.queue_key)
            if goal in queue and 0 <= (index := queue.index(goal) + by) < len(queue):
                self.apply(goal.id, Reorder(queue[index].place))
                self.apply(queue[index].id, Reorder(goal.place))

    def advance_queues(self) -> None:
        """Start the first queued goal of each project in which nothing else is at work."""
        goals = self.store.goals
        for key in goals.queue_keys():
            with self.store.transaction():
                if not goals.at_work_in(key) and (queue := goals.queue(key)):
                    goal = queue[0]
                    named = goal.rules.no_check or goal.rules.checks
                    self.apply(
                        goal.id,
                        Dequeued(() if named else self._suites(goal.directory, goal.origin.search_path)),
                    )

    def _draft(self, request: Request, directory: str, actor: Actor, **sessions: str) -> Goal:
        root = str(project_root(Path(directory)))
        workspace, options = Workspace(directory, root, repository=root), self.options(directory)
        suites = (
            ()
            if request.no_check or (request.checks and actor is Actor.USER)
            else self._suites(directory, request.search_path)
        )
        return opening.draft(
            secrets.token_hex(4),
            request,
            workspace,
            self.clock(),
            options,
            project_checks=suites,
            actor=actor,
            **sessions,
        )

    def _suites(self, directory: str, search_path: str) -> tuple[str, ...]:
        """The checks for a goal that names none."""
        path = os.pathsep.join(filter(None, [search_path, os.environ.get("PATH")]))
        return self.options(directory).checks or tuple(find_checks(Path(directory), {"PATH": path}))

    def _cautions(self, goal: Goal) -> list[str]:
        """What someone who sets a goal going should know before they leave."""
        beside = self.store.goals.at_work_in(goal.workspace.queue_key) if goal.active else []
        others = [f"{each.id}, {first_line(each.objective, 60)}" for each in beside if each.active]
        return [
            *(f"Also active in this project: {other}" for other in others[:5]),
            *(f"Warning: {problem}" for problem in self.problems()),
        ]

    def _advance(self, before: Goal, event: Action | Event) -> Outcome:
        outcome = handlers.advance(before, event, self.clock(), self.options(before.directory))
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
