"""A goal in a few words: its mark, its two rows in the list, and what to do next."""

from pathlib import PurePath
from typing import TYPE_CHECKING

from textual.content import Content

from goaltui.dashboard.state.board import Board, Standing, roughly, standing
from goaltui.dashboard.state.records import Tail
from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import ACCENT, BAD, BOLD, GOOD, INFO, MUTED, WARN, line, spread
from goaltui.guard.model import checks
from goaltui.guard.model.goal import Goal, Status, Task, TaskStatus
from goaltui.guard.model.host_state import Work
from goaltui.guard.model.proof import GateState
from goaltui.guard.model.states import Hold
from goaltui.guard.wording import glance, views
from goaltui.text import clock_time, duration, first_line, one_line

if TYPE_CHECKING:
    from goaltui.guard.workspace.snapshots import Change

# A symbol, a word and a tone. The tone only ever repeats what the other two say.
LOOKS = {
    Standing.NEEDS_YOU: ("!", "needs you", BAD),
    Standing.UNVERIFIED: ("?", "unverified", WARN),
    Standing.REVIEWED: ("◆", "reviewed", ACCENT),
    Standing.VERIFIED: ("✓", "verified", GOOD),
    Standing.RUNNING: ("●", "running", INFO),
    Standing.PAUSED: ("=", "paused", MUTED),
    Standing.QUEUED: ("○", "queued", MUTED),
    Standing.HISTORY: ("×", "ended", MUTED),
}
GATE_LOOKS = {
    GateState.PASS: ("✓", GOOD),
    GateState.FAIL: ("✗", BAD),
    GateState.STALE: ("~", WARN),
    GateState.NONE: ("-", MUTED),
    GateState.PENDING: ("·", MUTED),
}
TEST_LOOKS = {  # The worst first.
    checks.Standing.BROKEN: ("✗", BAD),
    checks.Standing.FAILING: ("!", BAD),
    checks.Standing.GONE: ("-", WARN),
    checks.Standing.FLAKY: ("~", WARN),
    checks.Standing.TURNED_GREEN: ("✓", GOOD),
}
_FILE_LOOKS = {"added": ("A", GOOD), "modified": ("M", WARN), "deleted": ("D", BAD)}
_TASK_LOOKS = {
    TaskStatus.TODO: ("○", MUTED, ""),
    TaskStatus.DOING: ("●", INFO, "bold"),
    TaskStatus.DONE: ("✓", GOOD, MUTED),
}
_NEXT = {
    Status.PAUSED: "`r` resumes it",
    Status.BLOCKED: "`m` replies to the model, `r` resumes it",
    Status.BUDGET_LIMITED: "`R` grants more, `r` one more turn",
    Status.STALLED: "`r` retries it, `R` with a hint",
    Status.COMPLETED: "`P` shows the proof, `d` the diff, `o` the report",
    Status.CLEARED: "`d` shows what changed, `o` the report",
    Status.QUEUED: "`J` and `K` move it, `c` removes it",
}


def title(goal: Goal, limit: int = 200) -> str:
    return first_line(goal.objective[:4000], limit)


def status(goal: Goal) -> str:
    if goal.asks and not goal.replaced:
        return "waiting"
    if goal.active:
        return "needs you" if views.needs_user(goal) else "running"
    return goal.label or {Status.BUDGET_LIMITED: "out of budget"}.get(goal.status, goal.status.value)


def situation(goal: Goal, now: float) -> str:
    if goal.status is Status.QUEUED:
        return "starts when its project is free"
    return views.needs_user(goal) or glance.doing(goal, now)


def next_move(goal: Goal) -> str:
    if goal.replaced:
        return _NEXT[Status.CLEARED]
    if goal.asks:
        return f"`a` answers the {'question' if goal.asks[0].kind == 'question' else 'request'}"
    if goal.loop.holds_for(Hold.PLAN):
        return "switch agent in OpenCode; `y` copies the session id"
    if goal.active and views.needs_user(goal):
        return "sign in to the provider again in OpenCode"
    return _NEXT.get(goal.status, "")


def task_row(task: Task, width: int, most: int = 3) -> list[Content]:
    mark, tone, style = _TASK_LOOKS[task.status]
    head = line((f"{mark} {task.status.ljust(styles.LABEL_WIDTH - 2)}", tone))
    return styles.hanging(head, styles.wrapped(task.title, width - styles.LABEL_WIDTH, style, most))


def file_row(change: "Change", width: int) -> list[Content]:
    counts = styles.line_counts(change.added, change.removed)
    path = styles.end_of(change.path, width - counts.cell_length - 4)
    return [spread(line(_FILE_LOOKS[change.kind], " ", path), counts, width)]


def work_label(work: Work) -> Content:
    return line(("$ " if work.kind == "shell" else "» ", ACCENT), one_line(work.label))


def work_age(work: Work, output: Tail | None, now: float) -> str:
    """Says how long the work has run, and when it last printed."""
    age = duration(now - work.started)
    if work.kind != "shell":
        return age
    return f"{age}, output {duration(now - output.written)} ago" if output else f"{age}, no output"


def rows(board: Board, goal: Goal, with_project: bool, width: int) -> list[Content]:
    now = board.now
    found = standing(goal)
    mark, _, tone = LOOKS[found]
    head = line((f"{mark} ", f"bold {tone}"), (title(goal), BOLD if found <= Standing.RUNNING else ""))
    name = one_line(PurePath(goal.workspace.repository).name, 14)
    project = line((name, "$text-secondary 75%")) if with_project else styles.BLANK
    awaited = [work for work in goal.work if work.foreground]
    if awaited and goal.active and goal.turn and not goal.asks and not goal.open_claim:
        age = line((work_age(awaited[-1], board.tails.get(awaited[-1].id), now), MUTED))
        second = spread(line("  ", work_label(awaited[-1])), age, width)
    else:
        second = spread(line("  ", (one_line(situation(goal, now)), MUTED)), project, width)
    corner = line(("unguarded", WARN)) if goal.active and board.alarm else _corner(goal, now, tone, width)
    return [spread(head, corner, width), second]


def _corner(goal: Goal, now: float, tone: str, width: int) -> Content:
    word = status(goal)
    if word == "running":
        gates = [gate for gate in views.gates(goal) if gate.state is not GateState.NONE]
        passed = sum(gate.state is GateState.PASS for gate in gates)
        tally = f"gates {passed}/{len(gates)}  " if goal.proof.gates and width >= 64 else ""
        return line((tally, MUTED), (glance.effort(goal) or word, tone))
    when = clock_time(goal.changed, now)
    if word == "waiting":
        waited = now - goal.asks[0].time
        when = roughly(waited) if waited >= 60 else "<1m"
    return line((word, tone), (f" {when}" if width >= 40 else "", MUTED))
