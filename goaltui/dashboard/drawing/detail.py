"""All about one goal, as a page or in brief."""

from rich.cells import cell_len
from textual.content import Content

from goaltui.dashboard.board import standing
from goaltui.dashboard.drawing import charts, decisions, ink, proof, summary
from goaltui.dashboard.drawing.ink import BLANK, GOOD, INFO, LABEL_WIDTH, MUTED, line
from goaltui.dashboard.records import Dossier, tail
from goaltui.guard.model.goal import Goal, Task, TaskStatus
from goaltui.text import clock_time, one_line

TAIL_ROWS = 3
TASKS_SHOWN = 15
_TASK_LOOKS = {
    TaskStatus.TODO: ("○", MUTED, ""),
    TaskStatus.DOING: ("●", INFO, "bold"),
    TaskStatus.DONE: ("✓", GOOD, MUTED),
}


def page(goal: Goal, dossier: Dossier, now: float, width: int) -> list[Content]:
    done = f"{len(goal.tasks) - len(goal.open_tasks)} of {len(goal.tasks)} done"
    unanswered = [
        row for ask in goal.declined[-5:] for row in ink.field(clock_time(ask.time, now), ask.text, width)
    ]
    in_the_border = goal.objective == summary.title(goal) and cell_len(goal.objective) < width - 4
    words = [
        *ink.field("Goal", "" if in_the_border else goal.objective, width, most=40),
        *ink.field("Next step", goal.next_step, width),
        *ink.field("Model", goal.last_words, width, "italic"),
    ]
    evidence = ink.section("EVIDENCE", proof.evidence(goal, dossier, now, width), width)
    progress = [
        *ink.section("TIMELINE", charts.timeline(goal, dossier, now, width), width),
        *ink.section("BUDGET", charts.budget(goal, now, width), width),
    ]
    return [
        *_headline(goal, now, width),
        *([line("  ", ink.hint(move))] if (move := summary.next_move(goal)) else []),
        *([BLANK, *words] if words else []),
        *ink.section("IN FLIGHT", _in_flight(goal, now, width), width),
        *ink.section(
            "STALL REPORT", ink.wrapped(goal.stall_report, width, most=30) if goal.stall_report else [], width
        ),
        *ink.section(
            "GATES", proof.gates(goal, now, width), width, f"files at {goal.tree[:7]}" if goal.tree else ""
        ),
        *ink.section("REVIEWS", proof.reviews(goal, now, width), width),
        # While it runs, the question is how it is getting on; afterwards, whether to believe it.
        *(progress + evidence if goal.open else evidence + progress),
        *ink.section("TASKS", _tasks(goal, width), width, done),
        *ink.section("UNANSWERED", unanswered, width),
        *ink.section("SET-UP", _set_up(goal, width), width),
    ]


def brief(goal: Goal, dossier: Dossier, now: float, width: int, height: int) -> list[Content]:
    """What fits under the list: the next move, gates, usage, work, and then the latest decisions."""
    room = width - LABEL_WIDTH
    rows = [
        *ink.labelled("Next", [ink.hint(move)] if (move := summary.next_move(goal)) else []),
        *ink.labelled("Gates", [proof.gate_strip(goal, room)]),
        *ink.labelled("Used", [charts.usage(goal, now)]),
        *ink.labelled("In flight", _in_flight(goal, now, room)[:1]),
    ]
    latest = dossier.latest[::-1][: max(0, height - len(rows))]
    return rows + [decisions.row(decision, now, width) for decision in reversed(latest)]


def task_row(task: Task, width: int, most: int = 3) -> list[Content]:
    mark, tone, style = _TASK_LOOKS[task.status]
    head = line((f"{mark} {task.status.ljust(LABEL_WIDTH - 2)}", tone))
    return ink.hanging(head, ink.wrapped(task.title, width - LABEL_WIDTH, style, most))


def _headline(goal: Goal, now: float, width: int) -> list[Content]:
    mark, _, tone = summary.LOOKS[standing(goal)]
    word = line((f"{mark} {summary.status(goal).upper()}  ", f"bold {tone}"))
    reason = summary.situation(goal, now)
    if word.cell_length + len(reason) <= width:
        return [line(word, (reason, tone))]
    return [word, *ink.indented(reason, width, tone, most=8)]


def _in_flight(goal: Goal, now: float, width: int) -> list[Content]:
    rows = []
    for work in goal.work:
        place = "" if work.foreground or width < 64 else "background, "
        rows.append(
            ink.spread(summary.work_label(work), line((place + summary.work_age(work, now), MUTED)), width)
        )
        if output := tail(work, 2048):
            printed = [text for text in output.lines if text.strip()]
            rows += ink.quoted(printed[-TAIL_ROWS:])
    return rows


def _tasks(goal: Goal, width: int) -> list[Content]:
    shown = goal.tasks if len(goal.tasks) <= TASKS_SHOWN else goal.open_tasks[:TASKS_SHOWN]
    rows = [row for task in shown for row in task_row(task, width)]
    hidden = len(goal.tasks) - len(shown)
    return [*rows, ink.hint(f"and {hidden} more; `t` lists them all")] if hidden else rows


def _set_up(goal: Goal, width: int) -> list[Content]:
    rules = goal.rules
    facts = {
        "Folder": ink.folder(goal.directory),
        "Checks": "\n".join(map(one_line, rules.checks + rules.model_checks)),
        "Reviewers": ", ".join(rules.reviewers) or "none",
        "Protected": ", ".join(rules.protect),
        "Ignored": ", ".join(rules.ignore),
        "Writable": ", ".join(rules.allow_write),
        "Goal id": goal.id + (f", phase {goal.phase}" if goal.phase > 1 else ""),
        "Session": goal.session,
    }
    return [row for label, text in facts.items() for row in ink.field(label, text, width, most=10)]
