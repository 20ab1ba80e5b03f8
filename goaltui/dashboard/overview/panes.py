"""The overview's two panes on goals: the list, and the detail of the one under the cursor."""

from functools import partial
from itertools import groupby

from textual.content import Content

from goaltui.dashboard.overview import detail, empty
from goaltui.dashboard.state.board import Board, Standing
from goaltui.dashboard.state.files import GoalFiles, watch_files
from goaltui.dashboard.state.records import GoalRecords
from goaltui.dashboard.widgets import styles, summary
from goaltui.dashboard.widgets.feedback import spawn
from goaltui.dashboard.widgets.lines import Page
from goaltui.dashboard.widgets.picker import Item, Picker
from goaltui.guard.model.goal import Goal
from goaltui.guard.wording import views

_FINISHED = (Standing.UNVERIFIED, Standing.REVIEWED, Standing.VERIFIED)
BRIEF_BELOW_ROWS = 9


class GoalList(Picker[str]):
    def __init__(self, board: Board) -> None:
        super().__init__(name="goals")
        self.board = board
        self.history = False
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
        many_projects = len({goal.workspace.repository for _, goal in shown}) > 1
        groups = {
            name: [goal for _, goal in pairs] for name, pairs in groupby(shown, lambda p: _heading(p[0]))
        }
        roomy = 2 * (len(shown) + len(groups)) <= self.size.height + 1
        items: list[Item[str]] = []
        for heading, goals in groups.items():
            if items and roomy:
                items.append(Item(None, lambda width: ()))
            items.append(Item(None, partial(_heading_row, heading, len(goals))))
            items += [Item(goal.id, partial(summary.rows, board, goal, many_projects), 2) for goal in goals]
        self.placeholder = lambda width: empty.nothing_to_show(board, search, width, self.size.height)
        self.show(items, cursor)
        self.set_title(
            "Goals and history" if self.history else "Goals",
            f"/{search} · {len(shown)} found" if search else "",
        )


def _haystack(goal: Goal) -> str:
    facts = (
        goal.objective,
        goal.id,
        goal.session,
        goal.workspace.repository,
        views.branch(goal.worktree),
        goal.status,
        summary.status(goal),
    )
    return " ".join(facts).casefold()


def _heading(found: Standing) -> str:
    return "FINISHED" if found in _FINISHED else found.name.replace("_", " ")


def _heading_row(heading: str, count: int, width: int) -> list[Content]:
    tone = styles.BAD if heading == "NEEDS YOU" else styles.MUTED
    return [styles.rule(heading, width, str(count) if count > 1 else "", tone)]


class GoalDetail(Page):
    def __init__(self, board: Board) -> None:
        super().__init__(self._current_page, name="detail")
        self.board = board
        self._records = GoalRecords("")
        self._files: dict[str, GoalFiles] = {}  # The last look at each goal's files.
        self._wanted = "", -1  # A goal's id, and a version of the board.
        self._drawn: tuple[object, list[Content]] = None, []

    def present(self, goal: Goal | None) -> None:
        """Shows a goal, once its records have been read."""
        if (wanted := (goal.id if goal else "", self.board.version)) != self._wanted:
            if wanted[0] != self._wanted[0]:
                spawn(self, partial(self._watch_files, wanted[0]), group="watch files")
            if goal and not self._records.goal_id:  # The first frame doesn't wait for the records.
                self._records = GoalRecords(goal.id)
                self.set_title(summary.title(goal))
            self._wanted = wanted
            spawn(self, self._load, group="records")

    async def _load(self) -> None:
        goal_id = self._wanted[0]
        same = goal_id == self._records.goal_id
        self._records = await self.board.read((self._records if same else GoalRecords(goal_id)).updated)
        goal = self.board.goals.get(goal_id)
        self.set_title(summary.title(goal) if goal else "")
        self.redraw()
        if not same:
            self.go_to(0)

    async def _watch_files(self, goal_id: str) -> None:
        async for files in watch_files(self.board, goal_id):
            self._files[goal_id] = files
            self.redraw()

    def _current_page(self, width: int) -> list[Content]:
        brief_rows = self.size.height if self.size.height < BRIEF_BELOW_ROWS and not self.has_focus else 0
        files = self._files.get(self._records.goal_id, GoalFiles())
        if (inputs := (self._records, files, width, brief_rows)) != self._drawn[0]:
            self._drawn = inputs, self._page(files, width, brief_rows)
        return self._drawn[1]

    def _page(self, files: GoalFiles, width: int, brief_rows: int) -> list[Content]:
        if (goal := self.board.goals.get(self._records.goal_id)) is None:
            return []
        if brief_rows:
            return detail.brief(self.board, goal, self._records, files, width, brief_rows)
        page = detail.page(self.board, goal, self._records, files, width)
        if goal.active and self.board.alarm:
            page[:0] = styles.wrapped("No guard is watching. This is how it last stood:", width, styles.WARN)
        return page
