"""What the guard says to the model. It never tells what is left of a cap: that invites an early finish."""

from collections.abc import Sequence
from pathlib import Path

from goaltui.guard.model.checks import Baseline
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.options import Options
from goaltui.guard.model.proof import Call
from goaltui.guard.wording import views
from goaltui.text import clip, first_line, one_line

OBJECTIVE_IN_WAKE = 600
TASKS_IN_WAKE = 5
ATTEMPTS_IN_WAKE = 20
FINDINGS_IN_WAKE = 5

# These are read at once, so that a running guard needs no file that an upgrade may replace.
_TEMPLATES = {file.stem: file.read_text("utf-8").strip() for file in Path(__file__).parent.glob("*.txt")}


def _fill(name: str, **values: str) -> str:
    return _TEMPLATES[name].format(**values).replace("\n\n\n", "\n\n").strip()


def opening(goal: Goal, options: Options) -> str:
    rules = goal.rules
    named = goal.checks if isinstance(goal.baseline, Baseline) else rules.all_checks + rules.project_checks
    checks = "; ".join(f"`{check}`" for check in named)
    proof = [
        checks and f"- The guard runs these itself, and they must pass: {checks}",
        "" if checks or rules.no_check else _TEMPLATES["observed"],
        "" if rules.checks or rules.no_check else _TEMPLATES["witness"],
        ", ".join(rules.protect) and f"- These paths must not change: {', '.join(rules.protect)}",
        _TEMPLATES["measure"] if rules.measure else "",
        "- A reviewer reads your change." if rules.reviewers else "",
    ]
    return _fill(
        "opening", objective=goal.objective, proof=views.paragraph(*proof), details=_details(goal, options)
    )


def wake(goal: Goal, options: Options) -> str:
    objective = clip(goal.objective, OBJECTIVE_IN_WAKE)
    if objective != goal.objective:
        objective += " (goal_view has all of it)"
    return _fill("wake", state=views.paragraph(f"Objective: {objective}", _details(goal, options)))


def _details(goal: Goal, options: Options) -> str:
    tasks = views.at_most(TASKS_IN_WAKE, [views.task_line(task) for task in goal.open_tasks])
    refusing = (gate for gate in goal.proof.gates if gate.refuses)
    findings = (one_line(text, 300) for text in goal.proof.findings[:FINDINGS_IN_WAKE])
    return views.paragraph(
        *goal.conversation.notes,
        *(views.result_lines(goal, ATTEMPTS_IN_WAKE) if goal.rules.measure else ()),
        views.section("Open tasks", map(one_line, tasks)),
        goal.next_step and f"Your next step: {goal.next_step}",
        views.section("Gates that refused your last claim", map(views.gate_line, refusing)),
        views.section("Open findings", findings),
        options.wake_text and f"Extra instruction: {options.wake_text}",
    )


def state(goal: Goal) -> str:
    """The block that is kept in front of the model after a compaction."""
    return views.paragraph(
        "[GOAL STATE]",
        f"Objective: {goal.objective}",
        _user_messages(goal),
        *views.result_lines(goal),
        views.section("Tasks", views.task_lines(goal)),
        goal.next_step and f"Next step: {goal.next_step}",
        views.section("Checks", goal.checks),
        views.section("Protected paths", goal.rules.protect),
        views.section("Open findings", goal.proof.findings),
        "Finish with goal_complete. If you need a person, call goal_block.",
    )


def _user_messages(goal: Goal) -> str:
    return views.section("What the user has said since, which comes first", goal.conversation.user_messages)


def fresh_start(goal: Goal, options: Options, marker: str) -> str:
    history = views.paragraph(
        _user_messages(goal),
        views.section("Tasks", views.task_lines(goal)),
        *(() if goal.rules.measure else views.result_lines(goal)),
        views.section("What you said of your latest turns", goal.conversation.tried),
        views.section("Calls that brought nothing new", dict.fromkeys(goal.progress.repeated)),
    )
    cause = goal.conversation.fresh_cause
    return _fill("fresh_start", marker=marker, cause=cause, history=history, opening=opening(goal, options))


def plateau(goal: Goal, calls: Sequence[Call], changes: str) -> str:
    return _fill("plateau", record=views.paragraph(_record(goal, calls), f"Its changes so far:\n{changes}"))


def retried(*, completed: bool) -> str:
    if completed:
        return (
            "You completed the goal, and the user has reopened it. Call goal_complete again when it is done."
        )
    return "The goal had stalled, and the user has restarted it. Try a different approach."


def worktree(folder: str, branch: str) -> str:
    return _fill("worktree", folder=folder, branch=branch)


def sent_back(problem: str) -> str:
    return _fill("sent_back", problem=problem)


def earlier_goals(goal: Goal, earlier: Sequence[Goal]) -> str:
    """Tell a queued goal how those before it ended, and whether their work is in its files."""

    def line(other: Goal) -> str:
        left_out = goal.worktree and other.id in goal.worktree.without
        apart = other.own_worktree and other.id != goal.origin.after
        where = " Its changes are not in your files." if left_out or apart else ""
        words = other.conversation.last_words if other.status is Status.COMPLETED else ""
        ending = f"{views.status_word(other)}: {one_line(other.reason, 200)}."
        return f"“{first_line(other.objective, 120)}” is {ending} {one_line(words, 300)}{where}".strip()

    return views.section("Goals that ran before this one", map(line, earlier))


def check_in(roster: Sequence[str]) -> str:
    return _fill("check_in", roster=views.section("Check-in. Still running", roster))


def lost_work(roster: Sequence[str]) -> str:
    return _fill("lost_work", roster=views.section("OpenCode no longer tracks this background work", roster))


def judge(goal: Goal, calls: Sequence[Call]) -> str:
    return _fill("judge", record=_record(goal, calls))


def _record(goal: Goal, calls: Sequence[Call]) -> str:
    lines = (f"{call.tool}: {one_line(call.input)} -> {one_line(call.output[-400:], 400)}" for call in calls)
    return views.paragraph(
        state(goal),
        views.section("Its latest tool calls", lines),
        views.section("Gates", map(views.gate_line, goal.proof.gates)),
        f"Its last words: {goal.conversation.last_words}",
    )


def summary(transcript: str) -> str:
    return _fill("summary", transcript=transcript)


def review_again() -> str:
    return _TEMPLATES["review_again"]
