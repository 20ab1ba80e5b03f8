"""What to say when there is no goal to show."""

from textual.content import Content

from goaltui.dashboard.state.board import Board
from goaltui.dashboard.state.link import Reach
from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import BLANK, KEY, MUTED, line

_WIDTH = 60


def _state(board: Board, search: str) -> tuple[str, str, dict[str, str]]:
    connection = board.connection
    reach = None if board.standalone else connection.reach  # A standalone OpenCode needs no service.
    if search:
        keys = {"esc": "clears the filter", "h": "searches the history"}
        return "No matches", f"No goal mentions “{search}”.", keys
    if board.goals:
        keys = {"n": "starts a goal", "h": "shows the history"}
        return "All quiet", "Nothing is running, or ended in the last day.", keys
    if reach is Reach.MISSING:
        advice = "Install it with\nnpm install -g @opencode/cli"
        return "OpenCode is not installed", advice, {"goaltui demo": "needs no OpenCode"}
    if reach is Reach.UNUSABLE:
        return "OpenCode can't be reached", connection.detail, {"goaltui doctor": "checks the whole set-up"}
    if not connection.bridged:
        advice = "This small plugin lets goaltui guard OpenCode's sessions."
        return "The bridge is not installed", advice, {"I": "installs it"}
    if reach is Reach.DOWN:
        advice = "Goals run in it, also with no window open."
        return "OpenCode's service is not running", advice, {"S": "starts it"}
    advice = "Name an objective, and wake to proof that it was met."
    return "No goals yet", advice, {"n": "starts one here", "/goal set": "does so in OpenCode"}


def nothing_to_show(board: Board, search: str, width: int, height: int) -> list[Content]:
    headline, advice, keys = _state(board, search)
    rows = [
        *styles.wrapped(headline, width, "bold"),
        *styles.wrapped(advice, min(width, _WIDTH), MUTED, most=5),
        BLANK,
        *(line((key, KEY), " ", effect) for key, effect in keys.items()),
    ]
    return [BLANK] * ((height - len(rows)) // 2) + [
        line(" " * ((width - row.cell_length) // 2), row) for row in rows
    ]
