"""The dialog that amends a goal. It shows the present terms, each with the flag that changes it."""

from pathlib import Path

from textual.content import Content

from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.dialogs import Prompt
from goaltui.dashboard.widgets.summary import title
from goaltui.dashboard.widgets.view import View
from goaltui.guard.commands.amendments import EXAMPLE, parse_amendment
from goaltui.guard.engine.actions import Amend
from goaltui.guard.model.goal import Goal
from goaltui.guard.operations.amending import action_for
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views

_ADVICE = "Type a new objective, flags, or both. --remove-check and the like take one away."
_FLAG_WIDTH = 15


class AmendGoal(Prompt):
    def __init__(self, view: View, goal: Goal) -> None:
        super().__init__(f"Amend: {title(goal)}", self._terms, self._amend, EXAMPLE)
        self._view, self._goal = view, goal

    def _terms(self, width: int) -> list[Content]:
        goal, rules = self._goal, self._goal.rules
        present = {
            "--check": "\n".join(goal.checks) or "none",
            "--protect": ", ".join(rules.protect),
            "--ignore": ", ".join(rules.ignore),
            "--allow-write": ", ".join(rules.allow_write),
            "--allow": ", ".join(rules.allow),
            "--review": ", ".join(rules.reviewers) or "none",
            "--model": rules.model,
            "Caps": views.caps(goal.caps, self._view.board.now),
        }
        rows = [*styles.wrapped(_ADVICE, width, styles.MUTED), styles.BLANK]
        for flag, text in present.items():
            head = styles.line((flag.ljust(_FLAG_WIDTH), styles.MUTED))
            rows += styles.hanging(head, styles.wrapped(text, width - _FLAG_WIDTH, most=4)) if text else []
        return rows

    async def _amend(self, text: str) -> None:
        board = self._view.board

        def look_up(store: Store) -> Amend:
            goal = store.goals.get(self._goal.id) or self._goal
            amendment = parse_amendment(text, board.clock(), Path(goal.directory))
            return action_for(amendment, goal, snapshots_of(store, goal))

        await self._view.apply(self._goal, await board.read_slowly(look_up))
