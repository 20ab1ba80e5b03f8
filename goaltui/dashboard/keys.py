"""Every key, once. The screens, the footer, the help and the palette all read these tables."""

from collections.abc import Callable
from typing import Any

from textual.binding import Binding
from textual.screen import Screen

from goaltui.guard.engine.states import Move, allows
from goaltui.guard.model.goal import Goal, Status


def _key(key: str, action: str, word: str, meaning: str, shown: str = "", *, footer: bool = True) -> Binding:
    return Binding(key, action, word, show=footer, key_display=shown or key, tooltip=meaning)


def _can_go_on(goal: Goal) -> bool:
    return allows(goal, Move.RESUME) or allows(goal, Move.RETRY)


def _is_unfinished(goal: Goal) -> bool:
    return allows(goal, Move.COMPLETE)


def _has_checks(goal: Goal) -> bool:
    return bool(goal.rules.checks + goal.rules.model_checks)


def _is_queued(goal: Goal) -> bool:
    return goal.status is Status.QUEUED


# What can be done to a goal: key, function in `deeds`, word in the footer, meaning, and when it applies.
_DEEDS: list[tuple[str, str, str, str, Callable[[Goal], object]]] = [
    ("a", "answer", "answer", "Answer its question or permission request", lambda goal: goal.asks),
    ("p", "pause", "pause", "Pause it", lambda goal: allows(goal, Move.PAUSE)),
    ("r", "resume", "resume", "Resume it, or retry it if it stalled", _can_go_on),
    ("R", "resume_with", "", "Resume it with an allowance, or retry it with a hint", _can_go_on),
    ("K", "move_up", "earlier", "Move it up the queue", _is_queued),
    ("J", "move_down", "later", "Move it down the queue", _is_queued),
    ("c", "clear", "clear", "Clear it, or remove it from the queue", lambda goal: allows(goal, Move.CLEAR)),
    ("m", "message", "message", "Send the model a message", lambda goal: goal.session and not goal.replaced),
    ("s", "shells", "shells", "Watch its shells and subagents", lambda goal: goal.work),
    ("d", "diff", "diff", "Show its diff and checkpoints, and restore one", lambda goal: goal.tree),
    ("o", "report", "report", "Open its report", lambda goal: goal.started is not None),
    ("t", "tasks", "", "Edit its tasks", _is_unfinished),
    ("v", "recheck", "", "Have the guard run its checks again", _has_checks),
    ("b", "block", "", "Block it, with a reason", lambda goal: allows(goal, Move.BLOCK)),
    ("C", "complete", "", "Complete it, with your evidence", _is_unfinished),
    ("y", "copy", "", "Copy its session id", lambda goal: True),
]
APPLIES = {name: applies for _, name, _, _, applies in _DEEDS}
GOAL = [
    _key(key, f"deed('{name}')", word or meaning, meaning, footer=bool(word))
    for key, name, word, meaning, _ in _DEEDS
]

MOVING = [
    _key("j,down", "step(1)", "down", "Down", "j ↓", footer=False),
    _key("k,up", "step(-1)", "up", "Up", "k ↑", footer=False),
    _key("pagedown,ctrl+d", "leaf(1)", "page down", "A page down", "pgdn", footer=False),
    _key("pageup,ctrl+u", "leaf(-1)", "page up", "A page up", "pgup", footer=False),
    _key("g,home", "edge(-1)", "top", "To the top", "g", footer=False),
    _key("G,end", "edge(1)", "end", "To the end", "G", footer=False),
]
OPEN = _key("enter", "open", "open", "Open what the cursor is on")
BACK = _key("escape", "back", "back", "Go back, or clear the filter", "esc")
PANE = _key("tab", "app.focus_next", "pane", "Next pane", footer=False)
# With priority, what is typed straight after it is never taken for a command.
FILTER = Binding("slash", "filter", "filter", key_display="/", tooltip="Filter by text", priority=True)

FOLLOW = _key("f", "follow", "follow", "Follow the newest lines, or stop")
PROBLEM = [
    _key("e", "problem(1)", "problem", "Jump to the next problem"),
    _key("E", "problem(-1)", "previous problem", "Jump to the previous problem", footer=False),
]
OVERVIEW = [
    _key("n", "new", "new", "Start or queue a new goal"),
    _key("l", "log", "log", "Browse the decision log"),
    FILTER,
    _key("h", "history", "history", "Show or hide the history of ended goals"),
]
LOG = [
    FOLLOW,
    *PROBLEM,
    _key("o", "owner", "goal", "Filter by goal"),
    _key("t", "kinds", "kind", "Filter by kind of decision"),
    _key("y", "copy", "copy", "Copy the line"),
]
SHELLS = [
    _key("b", "background", "background", "Move the shell to the background"),
    _key("x", "end", "end", "End the shell, and tell the model"),
    _key("y", "copy", "copy", "Copy the command"),
]
DIFF = [
    _key("right_square_bracket", "file(1)", "next file", "Next file", "]"),
    _key("left_square_bracket", "file(-1)", "previous file", "Previous file", "[", footer=False),
    _key("u", "restore", "restore", "Restore the checkpoint, after a preview"),
]
REPORT = [_key("y", "copy", "copy", "Copy the report as Markdown")]
TASKS = [
    _key("space", "cycle", "status", "Next status: todo, doing, done"),
    _key("n", "add", "add", "Add a task"),
]
SET_UP = [
    _key("S", "app.start_service", "start OpenCode", "Start OpenCode's service"),
    _key("I", "app.install", "install", "Install the bridge into OpenCode"),
]
EVERYWHERE = [
    _key("colon,ctrl+p", "command_palette", "commands", "Search all commands", ":"),
    _key("T", "app.change_theme", "theme", "Choose a theme", footer=False),
    _key("question_mark", "app.help", "help", "Show the keys and symbols", "?"),
    _key("q,ctrl+c", "app.quit", "quit", "Quit; goals go on running", "q"),
]

SECTIONS = {
    "The selected goal": GOAL,
    "Overview": OVERVIEW,
    "Moving": [*MOVING, OPEN, BACK, PANE],
    "Decision log": LOG,
    "Shells": SHELLS,
    "Diff": DIFF,
    "Report": REPORT,
    "Tasks": TASKS,
    "Everywhere": [*SET_UP, *EVERYWHERE],
}
NOT_COMMANDS = {"command_palette", *(binding.action for binding in SECTIONS["Moving"])}
_FOOTER_ORDER = [BACK, *SET_UP, OPEN, *GOAL, *OVERVIEW, *SHELLS[:2], *DIFF, *TASKS, *LOG, *EVERYWHERE]
_RANKS = {binding.action: rank for rank, binding in enumerate(_FOOTER_ORDER)}


def spelled(binding: Binding) -> str:
    return binding.key_display or binding.key


def applying(screen: Screen[Any]) -> list[Binding]:
    """Our keys that would do something now, the most useful first."""
    active = {each.binding.action: each.binding for each in screen.active_bindings.values() if each.enabled}
    ours = (binding for binding in active.values() if binding.key_display and binding.tooltip)
    return sorted(ours, key=lambda binding: _RANKS.get(binding.action, len(_RANKS)))
