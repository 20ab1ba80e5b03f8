"""Gathers what became of a goal, from recorded facts alone. `asdict` of a report is its JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from goaltui.guard.model.checks import Facts, Finding
from goaltui.guard.model.goal import Goal, Status, Task
from goaltui.guard.model.journal import Kind, Moment, TimeCategory
from goaltui.guard.model.proof import Gate, Verdict
from goaltui.guard.model.results import Attempt
from goaltui.guard.operations.changed_files import since_it_finished
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.store.log import LogFilter
from goaltui.guard.store.store import Store
from goaltui.guard.wording import scores, views
from goaltui.guard.workspace.snapshots import Change
from goaltui.report.files import FileFacts, file_facts
from goaltui.setup.liveness import why_unguarded

_NEXT_COMMANDS = {
    Status.PAUSED: "goaltui resume {}",
    Status.BLOCKED: "goaltui resume {}",
    Status.BUDGET_LIMITED: "goaltui resume {} {}",
    Status.STALLED: "goaltui retry {}",
}


@dataclass(frozen=True, kw_only=True)
class Observed:
    """What the guard saw for itself."""

    gates: list[Gate]
    facts: Facts | None  # Of the latest claim.
    tests: list[Finding]  # Without their output.
    verdicts: list[Verdict]
    refused_claims: int
    number: str  # Where the number that the goal improves stands.
    attempts: list[Attempt]
    files: list[Change]
    files_unknown: str  # Why more may have changed than `files` lists.
    left_out_files: dict[str, str]  # What became of the files that only the safety copy holds.
    users_work: dict[str, str]  # What the model did to the user's uncommitted work, if that remains so.
    git_moves: list[str]  # Its commits, branch switches and resets.
    denials: dict[str, int]  # How often each came up.
    unanswered: list[str]
    shells: list[str]  # Still running when the guard last looked.
    problems: dict[str, int]
    stall_report: str


@dataclass(frozen=True, kw_only=True)
class Claimed:
    """What the model or the user said."""

    tasks: list[Task]
    evidence: str
    next_step: str
    last_words: str


@dataclass(frozen=True, kw_only=True)
class Report:
    time: float
    id: str
    session: str
    project: str
    branch: str | None
    objective: str
    status: Status
    label: str | None
    verified: bool
    changed_since: list[str]  # The files that no longer are as a completed goal left them.
    reason: str
    next_command: str
    started: float | None
    ended: float | None
    caps: str
    turns: int
    steps: int
    tokens: int
    cached_tokens: int
    cost: float
    models: dict[str, int]  # How often each was called in the goal's own session.
    seconds: dict[TimeCategory, float]
    observed: Observed
    claimed: Claimed


def build(store: Store, goal: Goal, now: float) -> Report:
    """Gather a goal's report. This blocks on git."""
    history, unguarded = history_of(store, goal), why_unguarded(store, goal, now)
    reason = f"last recorded: {views.situation(goal, now)}" if unguarded else views.situation(goal, now)
    evidence = [item.text for item in goal.proof.evidence if item.phase == goal.phase]
    # Without a guard, nothing is known of the time since its last deadline.
    known_until = min(now, goal.deadline or now) if unguarded else now
    return Report(
        time=now,
        id=goal.id,
        session=goal.session,
        project=goal.workspace.repository,
        branch=goal.worktree.branch if goal.worktree else None,
        objective=goal.objective,
        status=goal.status,
        label=goal.label,
        verified=goal.verified,
        changed_since=since_it_finished(history, goal),
        reason=f"{unguarded}; {reason}" if unguarded else reason,
        next_command="goaltui doctor" if unguarded else _next_command(goal, now),
        started=goal.started,
        ended=goal.changed if goal.ended else None,
        caps=views.caps(goal.caps, now),
        turns=goal.turns,
        steps=goal.steps.taken,
        tokens=goal.spend.tokens,
        cached_tokens=goal.spend.cached,
        cost=goal.spend.cost,
        models=dict(goal.models.calls),
        seconds=_time_spent(store.timeline.of(goal.id), known_until),
        observed=_observed(store, goal, file_facts(history, goal), now),
        claimed=Claimed(
            tasks=list(goal.tasks),
            evidence=evidence[-1] if evidence else "",
            next_step=goal.next_step,
            last_words=goal.conversation.last_words,
        ),
    )


def _next_command(goal: Goal, now: float) -> str:
    if goal.status is Status.COMPLETED and goal.can_merge:
        return f"goaltui merge {goal.id}"
    command = "" if goal.replaced else _NEXT_COMMANDS.get(goal.status, "")
    return command.format(goal.id, views.allowance(goal, now))


def _observed(store: Store, goal: Goal, files: FileFacts, now: float) -> Observed:
    def logged(kind: Kind) -> Counter[str]:
        return Counter(line.reason for line in store.log.after(0, LogFilter(goal=goal.id, kinds=[kind])))

    measure, score = goal.rules.measure, goal.results.score
    return Observed(
        number=scores.standing(measure, score) if measure else "",
        attempts=list(score.attempts) if score else [],
        gates=views.gates(goal),
        facts=goal.proof.facts,
        tests=[replace(finding, output="") for finding in store.test_runs.findings(goal.id)],
        verdicts=list(goal.proof.verdicts),
        refused_claims=logged(Kind.REFUSED).total(),
        files=files.changes,
        files_unknown=files.unknown,
        left_out_files=files.left_out,
        users_work=files.users_work,
        git_moves=files.git_moves,
        denials=dict(logged(Kind.DENIAL).most_common()),
        unanswered=[f"{ask.kind}: {ask.text}" for ask in goal.declined + goal.asks],
        shells=[views.work_line(work, now) for work in goal.work if work.kind == "shell"],
        problems=dict(logged(Kind.PROBLEM).most_common()),
        stall_report=goal.progress.stall_report,
    )


def _time_spent(moments: Sequence[Moment], now: float) -> dict[TimeCategory, float]:
    """Total the time of each category, from the first moment of work to the last."""
    seconds = dict.fromkeys(TimeCategory, 0.0)
    stopped = 0.0
    for moment, following in pairwise([*moments, Moment(now, TimeCategory.STOPPED, 0)]):
        length = max(0.0, following.time - moment.time)
        if moment.pace is not TimeCategory.STOPPED:
            seconds[TimeCategory.STOPPED] += stopped
            seconds[moment.pace] += length
            stopped = 0.0
        elif any(seconds.values()):
            stopped += length
    return seconds
