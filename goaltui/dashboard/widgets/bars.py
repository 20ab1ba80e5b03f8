"""The rows at the top and the bottom of every screen."""

from collections import Counter
from functools import cache

from textual.content import Content
from textual.style import Style

from goaltui.dashboard.state.board import Board, Standing
from goaltui.dashboard.state.link import Reach
from goaltui.dashboard.widgets import keys, styles
from goaltui.dashboard.widgets.lines import Page
from goaltui.dashboard.widgets.styles import BLANK, GOOD, KEY, MUTED, WARN, line
from goaltui.dashboard.widgets.summary import LOOKS
from goaltui.text import clock_time, one_line

_LOUD = "bold reverse $text-error"


class StatusBar(Page, can_focus=False):
    """Shows how many goals stand each way, and whether the screen is up to date."""

    def __init__(self, board: Board, place: str) -> None:
        super().__init__(self._rows_for, name="status", classes="bar")
        self.board = board
        self.place = place

    def _rows_for(self, width: int) -> list[Content]:
        board = self.board
        clock = line((f"{clock_time(board.now, board.now)} ", MUTED)) if width >= 60 else BLANK
        counts = styles.spread(self._counts(width - clock.cell_length - 2), clock, width)
        if alarm := board.alarm:
            banner = styles.fit(line(f" ✗ {alarm.headline}  {alarm.advice}"), width).stylize(_LOUD)
            rows = [banner, counts]
        else:
            where = line((f" {styles.folder(self.place)}", MUTED))
            rows = [counts, styles.spread(where, self._health(width), width)]
        if board.notices:
            more = f"and {len(board.notices) - 1} more (?) " if len(board.notices) > 1 else ""
            rows.append(
                styles.spread(line((f" ! {one_line(board.notices[0])}", WARN)), line((more, WARN)), width)
            )
        return rows + board.caption(width)

    def _counts(self, width: int) -> Content:
        """Counts the goals of each standing. Where room is short, the least urgent lose their words."""
        counts = Counter[Standing](found for found, _ in self.board.ranked if found is not Standing.HISTORY)
        if not counts:
            return line((" goaltui", KEY))

        def chip(found: Standing, worded: bool) -> Content:
            mark, word, tone = LOOKS[found]
            if found is Standing.NEEDS_YOU:
                return line((f" {mark} {counts[found]} {word.upper()} ", _LOUD))
            return line((f" {mark} {counts[found]}", f"bold {tone}"), (f" {word}" if worded else "", tone))

        for worded in range(len(counts), -1, -1):
            row = Content(" " if worded else "").join(
                chip(found, n < worded) for n, found in enumerate(counts)
            )
            if row.cell_length <= width:
                break
        return row

    def _health(self, width: int) -> Content:
        board = self.board
        guard = (
            line(("● ", GOOD), ("guard live", MUTED)) if board.live_guards else line(("○ guard idle", MUTED))
        )
        if not board.connection.bridged and not board.live_guards:
            guard = line(("! no bridge", WARN))
        connected = board.connection.reach is Reach.CONNECTED
        word = "standalone" if board.standalone and not connected else board.connection.reach
        name = " ".join(filter(None, ["OpenCode", board.connection.version if width >= 80 else "", word]))
        host = line(("● ", GOOD) if connected else ("○ ", MUTED), (name, MUTED))
        return line(guard, "  ", host, " ") if width >= 56 else line(guard, " ")


class KeyBar(Page, can_focus=False):
    """The keys that apply now, as many as fit. Each can be clicked."""

    def __init__(self) -> None:
        super().__init__(self._rows_for, name="keys", classes="bar")

    def _rows_for(self, width: int) -> list[Content]:
        hints = {
            each.action: _hint(each.key, keys.spelled(each), each.description)
            for each in keys.applying(self.screen)
            if each.show
        }
        right = hints.pop("app.help", BLANK)
        leaving = hints.pop("app.quit", BLANK)
        right += leaving if width >= 80 else BLANK
        left = BLANK
        for hint in hints.values():
            if left.cell_length + hint.cell_length + right.cell_length > width:
                break
            left += hint
        return [line(styles.fit(left, width - right.cell_length), right)]


@cache
def _hint(key: str, spelled: str, word: str) -> Content:
    clickable = Style.from_meta({"@click": f"app.simulate_key({key!r})"})
    return line(" ", (spelled, KEY), (f" {word} ", MUTED)).stylize(clickable)
