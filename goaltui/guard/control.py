"""The one way to change a goal, for the guard, the dashboard and the command line alike."""

import secrets
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from goaltui.errors import GoaltuiError
from goaltui.guard.engine import machine, opening
from goaltui.guard.engine.actions import Action, Reorder
from goaltui.guard.engine.events import Dequeued, Event, Replaced
from goaltui.guard.engine.step import Outcome
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, Moment
from goaltui.guard.model.options import Options
from goaltui.guard.model.request import Request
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
            goal = self.goal(goal_id)
            return self._commit(
                goal, machine.advance(goal, event, self.clock(), self.options(goal.directory))
            )

    def start(
        self, request: Request, directory: str, session: str = "", actor: Actor = Actor.USER
    ) -> Outcome:
        """Set a goal. Without a session, the guard that takes it up makes one."""
        with self.store.transaction():
            blank = self._blank(directory, session)
            earlier = self.store.goals.current(session) if session else None
            outcome = opening.start(blank, request, actor, self.options(directory), earlier)
            if earlier:
                self.apply(earlier.id, Replaced())
            return self._commit(None, outcome)

    def enqueue(self, request: Request, directory: str, model_from: str = "") -> Outcome:
        with self.store.transaction():
            blank = self._blank(directory, "")
            ahead = self.store.goals.queue(blank.project)
            return self._commit(
                None, opening.enqueue(blank, request, self.options(directory), ahead, model_from)
            )

    def move_in_queue(self, goal_id: str, by: int) -> None:
        """Swap a queued goal with the one before it (-1) or after it (1), if there is one."""
        with self.store.transaction():
            goal = self.goal(goal_id)
            queue = self.store.goals.queue(goal.project)
            if goal in queue and 0 <= (index := queue.index(goal) + by) < len(queue):
                self.apply(goal.id, Reorder(queue[index].place))
                self.apply(queue[index].id, Reorder(goal.place))

    def advance_queues(self) -> None:
        """Start the first queued goal of each project in which nothing else is at work."""
        goals = self.store.goals
        for project in goals.queued_projects():
            with self.store.transaction():
                if not goals.at_work_in(project) and (queue := goals.queue(project)):
                    self.apply(queue[0].id, Dequeued())

    def _blank(self, directory: str, session: str) -> Goal:
        project = str(project_root(Path(directory)))
        return opening.blank(secrets.token_hex(4), session, directory, project, self.clock())

    def _cautions(self, goal: Goal) -> list[str]:
        """What someone who sets a goal going should know before they leave."""
        beside = self.store.goals.at_work_in(goal.project) if goal.active else []
        others = [f"{each.id}, {first_line(each.objective, 60)}" for each in beside if each.active]
        return [
            *(f"Also active in this project: {other}" for other in others[:5]),
            *(f"Warning: {problem}" for problem in self.problems()),
        ]

    def _commit(self, before: Goal | None, outcome: Outcome) -> Outcome:
        store, goal = self.store, outcome.goal
        if outcome.reply and (before is None or (goal.active and not before.active)):
            outcome.reply = views.paragraph(outcome.reply, *self._cautions(goal))
        if goal != before:
            store.goals.save(goal)
        if before is None or (goal.pace, goal.spend.tokens) != (before.pace, before.spend.tokens):
            store.timeline.add(goal.id, Moment(self.clock(), goal.pace, goal.spend.tokens))
        for decision in outcome.decisions:
            store.log.append(decision)
        for checkpoint in outcome.checkpoints:
            store.checkpoints.add(goal.id, checkpoint)
        for effect in outcome.effects:
            store.outbox.add(goal.id, effect)
        return outcome
