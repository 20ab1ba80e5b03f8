"""The overview's two panes on goals: the list, and the detail of the one under the cursor."""

from functools import lru_cache, partial
from itertools import groupby

from textual.content import Content

from goaltui.dashboard.board import Board, Standing
from goaltui.dashboard.drawing import detail, empty, ink, summary
from goaltui.dashboard.records import Dossier
from goaltui.dashboard.widgets.lines import Page
from goaltui.dashboard.widgets.picker import Item, Picker
from goaltui.guard.model.goal import Goal

_FINISHED = (Standing.UNVERIFIED, Standing.REVIEWED, Standing.VERIFIED)
BRIEF_BELOW_ROWS = 9


class GoalList(Picker[str]):
    def __init__(self, board: Board) -> None:
        super().__init__(name="goals")
        self.board = board
        self.history = False
        self._many_projects = False
        self._watched = True
        self._search = ""
        self._filled_for: object = None

    @property
    def goal(self) -> Goal | None:
        return self.board.goals.get(self.cursor or "")

    def resized(self) -> None:
        self.fill(self._search)
        super().resized()

    def fill(self, search: str, cursor: str | None = None) -> None:
        self._search, inputs = search, (self.board.version, search, cursor, self.history, self.size)
        if inputs == self._filled_for:
            return
        self._filled_for = inputs
        board, words = self.board, search.casefold().split()
        shown = [
            (found, goal)
            for found, goal in board.ranked
            if (self.history or found is not Standing.HISTORY)
            and all(word in _haystack(goal) for word in words)
        ]
        self._many_projects = len({goal.project for _, goal in shown}) > 1
        self._watched = board.alarm is None
        groups = {
            name: [goal for _, goal in pairs] for name, pairs in groupby(shown, lambda p: _heading(p[0]))
        }
        roomy = 2 * (len(shown) + len(groups)) <= self.size.height + 1
        items: list[Item[str]] = []
        for heading, goals in groups.items():
            if items and roomy:
                items.append(Item(None, lambda width: ()))
            items.append(Item(None, partial(_heading_row, heading, len(goals))))
            items += [Item(goal.id, partial(self._rows, goal), 2) for goal in goals]
        self.placeholder = lambda width: empty.nothing_to_show(board, search, width, self.size.height)
        self.show(items, cursor)
        self.entitle(
            "Goals and history" if self.history else "Goals",
            f"/{search} · {len(shown)} found" if search else "",
        )

    def _rows(self, goal: Goal, width: int) -> list[Content]:
        return summary.rows(
            goal, self.board.now, width, watched=self._watched, with_project=self._many_projects
        )


def _haystack(goal: Goal) -> str:
    facts = goal.objective, goal.id, goal.session, goal.project, goal.status, summary.status(goal)
    return " ".join(facts).casefold()


def _heading(found: Standing) -> str:
    return "FINISHED" if found in _FINISHED else found.name.replace("_", " ")


def _heading_row(heading: str, count: int, width: int) -> list[Content]:
    return [
        ink.rule(
            heading, width, str(count) if count > 1 else "", ink.BAD if heading == "NEEDS YOU" else ink.MUTED
        )
    ]


class GoalDetail(Page):
    def __init__(self, board: Board) -> None:
        super().__init__(self._current_page, name="detail")
        self.board = board
        self._dossier = Dossier("")
        self._version = -1
        self._drawn = lru_cache(maxsize=1)(self._page)

    def present(self, goal: Goal | None) -> None:
        goal_id = goal.id if goal else ""
        if goal_id != self._dossier.goal_id:
            self._dossier, self._version = Dossier(goal_id), -1
            self.go_to(0)
        self.entitle(summary.title(goal) if goal else "")
        if self._version != self.board.version:
            self._version = self.board.version
            self._dossier.refresh(self.board.store)

    def _current_page(self, width: int) -> list[Content]:
        brief = self.size.height < BRIEF_BELOW_ROWS and not self.has_focus
        return self._drawn(self._dossier.goal_id, self._version, width, self.size.height if brief else 0)

    def _page(self, goal_id: str, _version: int, width: int, brief_rows: int) -> list[Content]:
        if (goal := self.board.goals.get(goal_id)) is None:
            return []
        if brief_rows:
            return detail.brief(goal, self._dossier, self.board.now, width, brief_rows)
        page = detail.page(goal, self._dossier, self.board.now, width)
        if goal.active and self.board.alarm:
            return [*ink.wrapped("No guard is watching. This is how it last stood:", width, ink.WARN), *page]
        return page
