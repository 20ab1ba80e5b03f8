"""Why a goal can be trusted or not: gates, reviews and evidence."""

from textual.content import Content

from goaltui.dashboard.state.records import GoalRecords
from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import BAD, BOLD, GOOD, LABEL_WIDTH, MUTED, WARN, line
from goaltui.dashboard.widgets.summary import GATE_LOOKS, TEST_LOOKS
from goaltui.dashboard.widgets.trend import spark
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.proof import Call, CheckRun, GateName, GateState
from goaltui.guard.wording import views
from goaltui.text import clock_time, duration, one_line

OUTPUT_ROWS = 6
DETAIL_ROWS = 16
CLAIMS_SHOWN = 3
FINDINGS_SHOWN = 20


def gate_strip(goal: Goal, width: int) -> Content:
    gates = views.gates(goal)
    choices = (
        Content(gap).join(
            line((mark, tone), space, gate.name[:letters])
            for gate in gates
            for mark, tone in [GATE_LOOKS[gate.state]]
        )
        for gap, space, letters in (("  ", " ", 9), (" ", "", 9), (" ", "", 3))
    )
    return styles.first_fitting(list(choices), width)


def results(records: GoalRecords, width: int) -> list[Content]:
    """Draws the trend, and counts the tests that stand otherwise than at the start."""
    room, trend = width - LABEL_WIDTH, records.trend
    chips = [
        line((f"{mark} {records.standings[standing]} {standing}", tone))
        for standing, (mark, tone) in TEST_LOOKS.items()
        if standing in records.standings
    ]
    return [
        *(styles.labelled(trend.label, [spark(trend, room)]) if trend else []),
        *styles.labelled("" if trend and trend.label == "Tests" else "Tests", styles.flowed(chips, room)),
    ]


def gates(goal: Goal, now: float, width: int) -> list[Content]:
    if not goal.proof.gates:
        later = line(("They run when the goal is claimed to be done.", MUTED))
        return [gate_strip(goal, width), later, *(_run(run, goal, now, width)[0] for run in goal.proof.runs)]
    rows = []
    for gate in views.gates(goal):
        mark, tone = GATE_LOOKS[gate.state]
        head = line((f"{mark} ", tone), (gate.name.ljust(LABEL_WIDTH), BOLD), (gate.state.ljust(9), tone))
        if width >= 50:
            rows += styles.hanging(head, styles.wrapped(gate.summary, width - head.cell_length, most=3))
        else:
            rows += [head, *styles.indented(gate.summary, width, most=3)]
        runs = goal.proof.runs if gate.name is GateName.CHECKS else ()
        for run in runs:
            rows += _run(run, goal, now, width)
        if gate.state is GateState.FAIL and gate.detail and all(run.passed for run in runs):
            rows += styles.quoted(
                row.plain for row in styles.wrapped(gate.detail, width - 4, most=DETAIL_ROWS)
            )
    return rows


def _run(run: CheckRun, goal: Goal, now: float, width: int) -> list[Content]:
    result = one_line(run.problem, 30) if run.exit is None else f"exit {run.exit}"
    facts = f"  {duration(run.seconds)}  {clock_time(run.time, now)}" if width >= 50 else ""
    outcome = line(_staleness(run.tree, goal), (result, GOOD if run.passed else BAD), (facts, MUTED))
    output = _last_lines(run.output, 1 if run.passed else OUTPUT_ROWS)
    head = styles.spread(line(("  $ ", MUTED), one_line(run.command)), outcome, width)
    return [head, *styles.quoted(_without_middle(text, width - 4) for text in output)]


def _without_middle(text: str, width: int) -> str:
    """Cuts out the middle of a line, since a failure names the test first and the error last."""
    text, half = styles.printable(text), max(1, (width - 1) // 2)
    return text if len(text) <= width else f"{text[:half]}…{text[-half:]}"


def _last_lines(output: str, count: int) -> list[str]:
    """Takes the last lines of output, leaving out blank ones and the rules that test runners draw."""
    return [text.strip("=") for text in output[-4000:].splitlines() if text.strip(" \t-=_─")][-count:]


def _staleness(tree: str | None, goal: Goal) -> Content:
    stale = tree is not None and goal.files.latest not in (None, tree) and goal.status is not Status.COMPLETED
    return line(("stale  ", WARN)) if stale else styles.BLANK


def reviews(goal: Goal, now: float, width: int) -> list[Content]:
    rows = []
    for verdict in goal.proof.verdicts:
        state = GateState.PASS if verdict.passed else GateState.FAIL
        mark, tone = GATE_LOOKS[state]
        head = line((f"{mark} ", tone), (verdict.reviewer, BOLD), (f"  {state}", tone))
        when = line(_staleness(verdict.tree, goal), (clock_time(verdict.time, now), MUTED))
        rows += [styles.spread(head, when, width), *styles.indented(verdict.reason, width)]
        for finding in verdict.findings[:FINDINGS_SHOWN]:
            rows += styles.hanging(line(("  • ", tone)), styles.wrapped(finding, width - 4, most=6))
        if (hidden := len(verdict.findings) - FINDINGS_SHOWN) > 0:
            rows.append(line((f"  and {hidden} more", MUTED)))
    return rows


def evidence(goal: Goal, records: GoalRecords, now: float, width: int) -> list[Content]:
    """Draws what the guard saw run, apart from what the model only said."""
    room = width - LABEL_WIDTH
    rows = styles.labelled(
        "observed", [row for call in records.checks for row in _call(call, now, room)], GOOD
    )
    for claim in [item for item in goal.proof.evidence if item.phase == goal.phase][-CLAIMS_SHOWN:]:
        fate = ("accepted", MUTED) if claim.accepted else ("refused", BAD)
        said = styles.wrapped(f"“{one_line(claim.text, 600)}”", room, "italic", 6)
        rows += styles.labelled(
            "claimed", [*said, line(fate, (f" {clock_time(claim.time, now)}", MUTED))], WARN
        )
    return rows


def _call(call: Call, now: float, width: int) -> list[Content]:
    result = (
        (call.state.value, WARN) if call.exit is None else (f"exit {call.exit}", BAD if call.exit else GOOD)
    )
    said = "".join(f"  {one_line(text)}" for text in _last_lines(call.output, 1))
    facts = line(result, (f"  {clock_time(call.time, now)}", MUTED))
    return [styles.spread(line(one_line(call.input), (said, MUTED)), facts, width)]
