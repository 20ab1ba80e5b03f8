"""The keys of every screen. The footer, the help and the palette read the same tables."""

from typing import Any

from textual.binding import Binding
from textual.screen import Screen


def bind(key: str, action: str, word: str, meaning: str, shown: str = "", *, footer: bool = True) -> Binding:
    return Binding(key, action, word, show=footer, key_display=shown or key, tooltip=meaning)


MOVING = [
    bind("j,down", "step(1)", "down", "Down", "j ↓", footer=False),
    bind("k,up", "step(-1)", "up", "Up", "k ↑", footer=False),
    bind("pagedown,ctrl+d", "page(1)", "page down", "A page down", "pgdn", footer=False),
    bind("pageup,ctrl+u", "page(-1)", "page up", "A page up", "pgup", footer=False),
    bind("g,home", "edge(-1)", "top", "To the top", "g", footer=False),
    bind("G,end", "edge(1)", "end", "To the end", "G", footer=False),
]
OPEN = bind("enter", "open", "open", "Open what the cursor is on")
BACK = bind("escape", "back", "back", "Go back, or clear the filter", "esc")
PANE = bind("tab", "app.focus_next", "pane", "Next pane", footer=False)
# With priority, what is typed straight after it is never taken for a command.
FILTER = Binding("slash", "filter", "filter", key_display="/", tooltip="Filter by text", priority=True)

FOLLOW = bind("f", "follow", "follow", "Follow the newest lines, or stop")
PROBLEM = [
    bind("e", "problem(1)", "problem", "Jump to the next problem"),
    bind("E", "problem(-1)", "previous problem", "Jump to the previous problem", footer=False),
]
OVERVIEW = [
    bind("n", "new", "new", "Start or queue a new goal"),
    bind("l", "log", "log", "Browse the decision log"),
    FILTER,
    bind("h", "history", "history", "Show or hide the history of ended goals"),
]
LOG = [
    FOLLOW,
    *PROBLEM,
    bind("o", "owner", "goal", "Filter by goal"),
    bind("t", "kinds", "kind", "Filter by kind of decision"),
    bind("y", "copy", "copy", "Copy the line"),
]
SHELLS = [
    bind("b", "background", "background", "Move the shell to the background"),
    bind("x", "end", "end", "End the shell, and tell the model"),
    bind("y", "copy", "copy", "Copy the command"),
]
DIFF = [
    bind("right_square_bracket", "file(1)", "next file", "Next file", "]"),
    bind("left_square_bracket", "file(-1)", "previous file", "Previous file", "[", footer=False),
    bind("u", "restore", "restore", "Restore the checkpoint, after a preview"),
]
TRANSCRIPT = [
    bind("enter", "unfold", "unfold", "Unfold or fold it, or go to its subagent"),
    Binding("slash", "search", "search", key_display="/", tooltip="Search the session", priority=True),
    bind("n", "match(-1)", "earlier", "To the match before"),
    bind("N", "match(1)", "later", "To the match after"),
    bind("right_square_bracket", "session(1)", "next session", "Next subagent or reviewer", "]"),
    bind("left_square_bracket", "session(-1)", "previous session", "Previous session", "[", footer=False),
    bind("O", "opencode", "OpenCode", "Open this session in OpenCode"),
    bind("y", "copy", "copy", "Copy the text or command"),
]
PROOF = [
    bind("left,h", "point(-1)", "earlier", "To the chart's point before", "←"),
    bind("right,l", "point(1)", "later", "To the chart's next point", "→"),
]
CHART = [bind("enter", "diff", "diff", "Open the diff of the point's checkpoint")]
REPORT = [bind("y", "copy", "copy", "Copy the report as Markdown")]
TASKS = [
    bind("space", "cycle", "status", "Next status: todo, doing, done"),
    bind("n", "add", "add", "Add a task"),
]
SET_UP = [
    bind("S", "app.start_service", "start OpenCode", "Start OpenCode's service"),
    bind("I", "app.install", "install", "Install the bridge into OpenCode"),
]
EVERYWHERE = [
    bind("colon,ctrl+p", "command_palette", "commands", "Search all commands", ":"),
    bind("T", "app.change_theme", "theme", "Choose a theme", footer=False),
    bind("question_mark", "app.help", "help", "Show the keys and symbols", "?"),
    bind("q,ctrl+c", "app.quit", "quit", "Quit; goals go on running", "q"),
]

SECTIONS = {
    "Overview": OVERVIEW,
    "Moving": [*MOVING, OPEN, BACK, PANE],
    "Transcript": TRANSCRIPT,
    "Proof": [*PROOF, *CHART],
    "Decision log": LOG,
    "Shells": SHELLS,
    "Diff": DIFF,
    "Report": REPORT,
    "Tasks": TASKS,
    "Everywhere": [*SET_UP, *EVERYWHERE],
}
NOT_COMMANDS = {"command_palette", *(each.action for each in SECTIONS["Moving"])}
_FOOTER_ORDER = [
    BACK,
    *SET_UP,
    OPEN,
    *CHART,
    *PROOF,
    *OVERVIEW,
    *SHELLS[:2],
    *DIFF,
    *TASKS,
    *TRANSCRIPT[:-1],
    *LOG,
    *EVERYWHERE,
]
_RANKS = {each.action: float(rank) for rank, each in enumerate(_FOOTER_ORDER)}
_RANKS["goal_key"] = _RANKS[OPEN.action] + 0.5


def spelled(key: Binding) -> str:
    return key.key_display or key.key


def applying(screen: Screen[Any]) -> list[Binding]:
    """Lists our keys that would do something now, the most useful first."""
    active = {each.binding.action: each.binding for each in screen.active_bindings.values() if each.enabled}
    ours = (each for each in active.values() if each.key_display and each.tooltip)
    return sorted(ours, key=lambda each: _RANKS.get(each.action, _RANKS.get(each.action.split("(")[0], 99)))
