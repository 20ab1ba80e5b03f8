"""All about one goal, as a page or in brief."""

from rich.cells import cell_len
from textual.content import Content

from goaltui.dashboard.decisions import entries
from goaltui.dashboard.overview import charts, gates
from goaltui.dashboard.state.board import Board, standing
from goaltui.dashboard.state.files import GoalFiles
from goaltui.dashboard.state.records import GoalRecords
from goaltui.dashboard.widgets import styles, summary
from goaltui.dashboard.widgets.styles import BLANK, LABEL_WIDTH, MUTED, WARN, line
from goaltui.guard.model.goal import Goal
from goaltui.guard.wording import glance, scores, views
from goaltui.text import clock_time, counted, one_line

TAIL_ROWS = 3
FILES_SHOWN = 5
TASKS_SHOWN = 15


def page(board: Board, goal: Goal, records: GoalRecords, files: GoalFiles, width: int) -> list[Content]:
    now = board.now
    done = f"{len(goal.tasks) - len(goal.open_tasks)} of {len(goal.tasks)} done"
    unanswered = [
        row for ask in goal.declined[-5:] for row in styles.field(clock_time(ask.time, now), ask.text, width)
    ]
    in_the_border = goal.objective == summary.title(goal) and cell_len(goal.objective) < width - 4
    words = [
        *styles.field("Goal", "" if in_the_border else goal.objective, width, most=40),
        *styles.field("Next step", goal.next_step, width),
        *styles.field("Model", goal.conversation.last_words, width, "italic", most=3 if goal.active else 8),
    ]
    tree = f"files at {goal.files.latest[:7]}" if goal.files.latest else ""
    evidence = styles.section("EVIDENCE", gates.evidence(goal, records, now, width), width)
    measured = (
        f"as of {clock_time(records.trend.points[-1].time, now)}" if records.trend and goal.open else ""
    )
    changed = styles.section("FILES", _files(files, width), width, _file_totals(files).plain)
    progress = [
        *styles.section("TIMELINE", charts.timeline(goal, records, now, width), width),
        *styles.section("BUDGET", charts.budget(goal, now, width), width),
    ]
    return [
        *_headline(goal, now, width),
        *styles.indented(glance.changed_since(files.since_finish), width, WARN),
        *([line("  ", styles.hint(move))] if (move := summary.next_move(goal)) else []),
        *([BLANK, *words] if words else []),
        *styles.section("IN FLIGHT", _in_flight(board, goal, width), width),
        *styles.section("RESULTS", gates.results(records, width), width, measured),
        *(changed if goal.open else []),
        *styles.section("STALL REPORT", styles.indented(goal.progress.stall_report, width, most=30), width),
        *styles.section("GATES", gates.gates(goal, now, width), width, tree),
        *styles.section("REVIEWS", gates.reviews(goal, now, width), width),
        # While it runs, the question is how it is getting on; afterwards, whether to believe it.
        *(progress + evidence if goal.open else changed + evidence + progress),
        *styles.section("TASKS", _tasks(goal, width), width, done),
        *styles.section("UNANSWERED", unanswered, width),
        *styles.section("SET-UP", _set_up(goal, width), width),
    ]


def brief(
    board: Board, goal: Goal, records: GoalRecords, files: GoalFiles, width: int, height: int
) -> list[Content]:
    """Draws what fits under the list: the next move, gates, usage, work, and then the latest decisions."""
    now, room = board.now, width - LABEL_WIDTH
    rows = [
        *styles.labelled("Next", [styles.hint(move)] if (move := summary.next_move(goal)) else []),
        *styles.field("Files", glance.changed_since(files.since_finish), width, WARN, most=1),
        *styles.labelled("Changed", [_file_strip(files)] if files.changes else []),
        *gates.results(records, width)[:1],
        *styles.labelled("Gates", [gates.gate_strip(goal, room)]),
        *styles.labelled("Used", [charts.usage(goal, now)]),
        *styles.labelled("In flight", _in_flight(board, goal, room)[:1]),
    ]
    latest = records.latest[::-1][: max(0, height - len(rows))]
    return rows + [entries.row(decision, now, width) for decision in reversed(latest)]


def _headline(goal: Goal, now: float, width: int) -> list[Content]:
    mark, _, tone = summary.LOOKS[standing(goal)]
    word = line((f"{mark} {summary.status(goal).upper()}  ", f"bold {tone}"))
    reason = summary.situation(goal, now)
    if word.cell_length + len(reason) <= width:
        return [line(word, (reason, tone))]
    return [word, *styles.indented(reason, width, tone, most=8)]


def _file_totals(files: GoalFiles) -> Content:
    if not (changes := files.changes):
        return BLANK
    added, removed = sum(each.added for each in changes), sum(each.removed for each in changes)
    return line(counted(len(changes), "file"), " ", styles.line_counts(added, removed)).rstrip()


def _file_strip(files: GoalFiles) -> Content:
    names = ", ".join(each.path for each in files.changes[:FILES_SHOWN])
    return line(_file_totals(files), (f"  {names}", MUTED))


def _files(files: GoalFiles, width: int) -> list[Content]:
    rows = [row for change in files.changes[:FILES_SHOWN] for row in summary.file_row(change, width)]
    if (hidden := len(files.changes) - FILES_SHOWN) > 0:
        rows.append(styles.hint(f"and {hidden} more; `d` shows them all"))
    return styles.wrapped(files.unknown, width, WARN, 3) if files.unknown else rows


def _in_flight(board: Board, goal: Goal, width: int) -> list[Content]:
    rows = []
    for work in goal.work:
        output, place = board.tails.get(work.id), "" if work.foreground or width < 64 else "background, "
        age = line((place + summary.work_age(work, output, board.now), MUTED))
        rows.append(styles.spread(summary.work_label(work), age, width))
        if output:
            printed = [text for text in output.lines if text.strip()]
            rows += styles.quoted(printed[-TAIL_ROWS:])
    return rows


def _tasks(goal: Goal, width: int) -> list[Content]:
    shown = goal.tasks if len(goal.tasks) <= TASKS_SHOWN else goal.open_tasks[:TASKS_SHOWN]
    rows = [row for task in shown for row in summary.task_row(task, width)]
    hidden = len(goal.tasks) - len(shown)
    return [*rows, styles.hint(f"and {hidden} more; `t` lists them all")] if hidden else rows


def _set_up(goal: Goal, width: int) -> list[Content]:
    rules = goal.rules
    facts = {
        "Folder": styles.folder(goal.directory),
        "Branch": views.branch(goal.worktree),
        "Checks": "\n".join(map(one_line, goal.checks)),
        "Number": scores.aim(rules.measure) if rules.measure else "",
        "Models": views.models_used(goal) or rules.model,
        "Agent": rules.agent,
        "Reviewers": ", ".join(rules.reviewers) or "none",
        "Protected": ", ".join(rules.protect),
        "Ignored": ", ".join(rules.ignore),
        "Shells": str(goal.containment),
        "Writable": ", ".join(rules.allow_write),
        "Allowed": "\n".join(map(one_line, rules.allow)),
        "Goal id": goal.id + (f", phase {goal.phase}" if goal.phase > 1 else ""),
        "Session": goal.session,
    }
    return [row for label, text in facts.items() for row in styles.field(label, text, width, most=10)]
