"""The keys, the symbols, and anything that is wrong with the set-up."""

from itertools import zip_longest

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from goaltui.dashboard.state.board import Board, Standing
from goaltui.dashboard.widgets import keys, styles
from goaltui.dashboard.widgets.lines import Page
from goaltui.dashboard.widgets.summary import GATE_LOOKS, LOOKS
from goaltui.dashboard.widgets.view import View
from goaltui.guard.model.proof import GateState

TWO_COLUMNS_FROM = 96
_STANDINGS = {
    Standing.NEEDS_YOU: "it asks, is blocked, stalled or out of budget",
    Standing.UNVERIFIED: "forced, or something still fails",
    Standing.REVIEWED: "accepted, but no test proves it",
    Standing.VERIFIED: "every gate passed on the final files",
}
_GATES = {
    GateState.STALE: "it passed, but files have changed since",
    GateState.NONE: "nothing applies",
    GateState.PENDING: "not run yet",
}


class Help(View):
    def __init__(self, board: Board, goal_keys: list[Binding]) -> None:
        super().__init__(board)
        self._keys = {"The selected goal": goal_keys, **keys.SECTIONS}
        self.page = Page(self._rows, name="help")
        self.page.set_title("Help")

    def body(self) -> ComposeResult:
        yield self.page

    def _rows(self, width: int) -> list[Content]:
        board = self.board
        troubles = [*([board.alarm.advice] if board.alarm else []), board.connection.detail, *board.notices]
        warnings = [row for text in troubles if text for row in styles.wrapped(text, width, styles.WARN, 10)]
        rows = styles.section("TO MEND", warnings, width)
        if width < TWO_COLUMNS_FROM:
            return (rows + [row for block in _blocks(self._keys, width) for row in block])[1:]
        column = (width - 3) // 2
        blocks = _blocks(self._keys, column)
        left: list[Content] = []
        half = sum(map(len, blocks)) / 2
        while len(left) + len(blocks[0]) / 2 < half:
            left += blocks.pop(0)
        right = [row for block in blocks for row in block]
        pairs = zip_longest(left, right, fillvalue=styles.BLANK)
        return (rows + [styles.line(styles.fit(one, column), "   ", other) for one, other in pairs])[1:]


def _blocks(key_sections: dict[str, list[Binding]], width: int) -> list[list[Content]]:
    def entry(sign: str, tone: str, meaning: str) -> list[Content]:
        return styles.hanging(
            styles.line((sign.ljust(7), f"bold {tone}")), styles.wrapped(meaning, width - 7)
        )

    sections = {
        title: [entry(keys.spelled(key), styles.INFO, key.tooltip) for key in bindings]
        for title, bindings in key_sections.items()
    }
    sections["Goals"] = [
        entry(mark, tone, f"{word}: {_STANDINGS[found]}" if found in _STANDINGS else word)
        for found, (mark, word, tone) in LOOKS.items()
    ]
    sections["Gates"] = [
        entry(mark, tone, f"{state}: {_GATES[state]}" if state in _GATES else state)
        for state, (mark, tone) in GATE_LOOKS.items()
    ]
    return [
        styles.section(title.upper(), [row for rows in entries for row in rows], width)
        for title, entries in sections.items()
    ]
