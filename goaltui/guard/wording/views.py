"""A goal in words, as pure functions of its state and the time. Every interface uses these."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from goaltui.guard.model.budget import Caps
from goaltui.guard.model.checks import Baseline
from goaltui.guard.model.goal import Goal, Status, Task, TaskStatus
from goaltui.guard.model.host_state import Fault, Work
from goaltui.guard.model.placement import Stage, Worktree
from goaltui.guard.model.proof import Checking, Gate, GateName, GateState, OpenClaim, Verdict
from goaltui.guard.model.states import Held, Hold, InTurn, Judging, Waking
from goaltui.guard.wording import scores
from goaltui.text import clock_time, compact, counted, duration, first_line, one_line

TASKS_IN_VIEW = 50
_MORE_OF = {
    "until": "--for 1h",
    "seconds": "--for 1h",
    "tokens": "--tokens 500k",
    "cost": "--cost 5",
    "turns": "--turns 5",
}
HOLDS = {
    Hold.HOST: "the host is busy with the session",
    Hold.NO_ANSWER: "OpenCode doesn't answer; trying again",
    Hold.INPUT: "waiting for the turn that your message starts",
    Hold.PLAN: "the session is under the plan agent; switch agent to go on",
    Hold.BASELINE: "running the checks, to see what fails before the work begins",
    Hold.GATES: "a claim is going through the gates",
    Hold.BREAKDOWN: "a safeguard can't work",
    Hold.RESULTS: "measuring the results",
    Hold.PLATEAU: "asking whether the work gets closer",
    Hold.WAIT: "waiting, as the model asked, until",
}
RIVAL_GOAL = (
    "OpenCode's built-in goal is active in this session, and two loops would fight over it. "
    "Press Esc to pause that one, or use a new session"
)
TASK_MARKS = {TaskStatus.TODO: "[ ]", TaskStatus.DOING: "[>]", TaskStatus.DONE: "[x]"}


def status_word(goal: Goal) -> str:
    return f"{goal.status}, {goal.label}" if goal.label else goal.status.value


def needs_user(goal: Goal) -> str:
    """What the goal needs a person for; empty if nothing."""
    if goal.replaced:
        return ""
    if goal.asks:
        return f"asks: {goal.asks[0].text}"
    if goal.status is Status.QUEUED and goal.waiting and goal.waiting.needs_user:
        return goal.waiting.reason
    if goal.status in (Status.BLOCKED, Status.BUDGET_LIMITED, Status.STALLED):
        return goal.reason
    if goal.breakdown:
        return f"stopped until this is mended: {goal.breakdown.cause}"
    if goal.active and goal.outage and (fault := goal.outage.fault).complaint:
        return fault.complaint
    if goal.active and goal.outage and goal.outage.told and not fault.passes:
        return outage(fault)
    if goal.active and isinstance(goal.baseline, Baseline) and goal.baseline.unstartable:
        return goal.baseline.unstartable
    return HOLDS[Hold.PLAN] if goal.loop.holds_for(Hold.PLAN) else ""


def situation(goal: Goal, now: float) -> str:
    """What an active goal is doing or waiting for, and until when. For any other, why it has its status."""
    if claim := goal.open_claim:
        return claim_stage(claim) + (
            f"; provider down, retry {clock_time(goal.retry_at, now)}" if goal.retry_at else ""
        )
    if goal.waiting and goal.status is Status.QUEUED:
        return goal.waiting.reason
    if not goal.active:
        return goal.reason + "; making sure that the best files are in place" * bool(goal.results.state)
    if goal.asks or goal.breakdown:
        return needs_user(goal)
    if goal.own_worktree and goal.own_worktree.stage is not Stage.READY:
        return "getting its worktree ready"
    match goal.loop.state:
        case Held(why, _, until):
            return _hold(goal, why) + ("" if until is None else f" {clock_time(until, now)}")
        case InTurn() if goal.retry_at:
            return f"{_hold(goal, Hold.PROVIDER)} {clock_time(goal.retry_at, now)}"
        case InTurn():
            return "working"
        case Waking():
            return "waking the model"
        case Judging():
            return "asking the judge"
    return "about to continue"


def _hold(goal: Goal, why: Hold) -> str:
    if why is Hold.WORK:
        return f"waiting for {counted(len(goal.jobs.awaited) or 1, 'background job')}, check-in"
    if why is Hold.PROVIDER:
        return f"provider {goal.outage.fault.kind if goal.outage else 'down'}, retry"
    return HOLDS[why]


def breakdown(cause: str) -> str:
    return f"goaltui has stopped the goal's work: {cause.rstrip('.')}. It goes on once that is mended."


def cause_of(fault: Fault) -> str:
    return f"{fault.kind}: {one_line(fault.message)}"


def outage(fault: Fault) -> str:
    return f"the provider keeps failing ({cause_of(fault)})"


def no_price(model: str) -> str:
    return f"OpenCode has no price for {model}, so its use never reaches the cost cap"


def models_used(goal: Goal) -> str:
    return ", ".join(f"{model} ({counted(calls, 'call')})" for model, calls in goal.models.calls.items())


def claim_stage(claim: OpenClaim) -> str:
    return "running the gates" if isinstance(claim, Checking) else "reviewing the claim"


def caps(limits: Caps, now: float) -> str:
    parts = [
        limits.turns is not None and counted(limits.turns, "turn"),
        limits.tokens is not None and f"{compact(limits.tokens)} tokens",
        limits.cost is not None and f"${limits.cost:.2f}",
        limits.seconds is not None and f"for {duration(limits.seconds)}",
        limits.until is not None and f"until {clock_time(limits.until, now)}",
    ]
    return ", ".join(part for part in parts if part) or "none"


def cap_reached(goal: Goal, name: str, now: float) -> str:
    """Say that a cap, by its name in `Caps`, has been reached."""
    cap = getattr(goal.caps, name)
    if name in ("until", "seconds"):
        return f"the time limit of {clock_time(cap, now) if name == 'until' else duration(cap)} was reached"
    used = {"tokens": f" ({compact(goal.spend.tokens)} used)", "cost": f" (${goal.spend.cost:.2f} used)"}
    return f"the cap of {caps(Caps(**{name: cap}), now)} was reached{used.get(name, '')}"


def allowance(goal: Goal, now: float) -> str:
    """Flags that would grant more of each cap that is used up."""
    return " ".join(dict.fromkeys(_MORE_OF[name] for name in goal.budget.used_up(goal.started, now)))


def elapsed(goal: Goal, now: float) -> float:
    return 0 if goal.started is None else (now if goal.open else goal.changed) - goal.started


def usage(goal: Goal, now: float) -> str:
    cached = f" (and {compact(goal.spend.cached)} read from cache)" if goal.spend.cached else ""
    return (
        f"{counted(goal.turns, 'turn')}, {compact(goal.spend.tokens)} tokens{cached}, "
        f"${goal.spend.cost:.2f}, {duration(elapsed(goal, now))}"
    )


def gates(goal: Goal) -> list[Gate]:
    """The five gates as they stand: the last claim's results, which are stale if files have changed since."""
    known = {gate.name: gate for gate in goal.proof.gates}
    if goal.tasks and goal.status is not Status.COMPLETED:
        left = len(goal.open_tasks)
        summary = f"{len(goal.tasks) - left} of {len(goal.tasks)} done"
        if not left or GateName.TASKS not in known or not known[GateName.TASKS].refuses:
            known[GateName.TASKS] = Gate(
                GateName.TASKS, GateState.PENDING if left else GateState.PASS, summary
            )
    if not goal.rules.reviewers:
        known.setdefault(GateName.REVIEW, Gate(GateName.REVIEW, GateState.NONE, "no reviewers"))
    return [_aged(known.get(name, Gate(name, GateState.PENDING)), goal) for name in GateName]


def _aged(gate: Gate, goal: Goal) -> Gate:
    # A completed goal's gates tell how it ended, whatever became of the files later.
    outdated = gate.tree not in (None, goal.files.latest) and goal.status is not Status.COMPLETED
    return replace(gate, state=GateState.STALE) if outdated and gate.state is GateState.PASS else gate


def gate_line(gate: Gate) -> str:
    return f"{gate.name}: {gate.state}" + (f", {gate.summary}" if gate.summary else "")


def verdict_line(verdict: Verdict) -> str:
    return f"{verdict.reviewer}: {'pass' if verdict.passed else 'fail'}, {verdict.reason}"


def task_line(task: Task) -> str:
    return f"{TASK_MARKS[task.status]} {task.id} {task.title}"


def task_lines(goal: Goal) -> list[str]:
    """List the tasks. A long list leaves out the finished ones first."""
    shown = goal.tasks if len(goal.tasks) <= TASKS_IN_VIEW else goal.open_tasks[:TASKS_IN_VIEW]
    hidden = len(goal.tasks) - len(shown)
    rest = [f"and {hidden} more; {len(goal.open_tasks)} open in all"] if hidden else []
    return [*map(task_line, shown), *rest]


def result_lines(goal: Goal, attempts: int = 10) -> list[str]:
    """Say where the number stands after its latest attempts, and which tests still fail."""
    measure, score, failing = goal.rules.measure, goal.results.score, goal.results.failing
    lines = [
        f"Number: {scores.standing(measure, score)}" if measure else "",
        section("Attempts", map(scores.attempt_line, score.attempts[-attempts:])) if score else "",
        f"Failing tests: {', '.join(failing)}" if failing else "",
    ]
    return [line for line in lines if line]


def work_line(work: Work, now: float) -> str:
    return f"{work.kind} {work.id}: {one_line(work.label)} ({duration(now - work.started)})"


def branch(worktree: Worktree | None) -> str:
    return worktree.branch + (", merged" if worktree.stage is Stage.MERGED else "") if worktree else ""


def worktree_line(worktree: Worktree | None) -> str:
    if not worktree or worktree.stage is Stage.MERGED:
        return branch(worktree) and f"Branch: {branch(worktree)}"
    why = worktree.why and f", since {worktree.why}"
    return f"Branch: {worktree.branch}, in a worktree of its own{why}"


def at_most(count: int, lines: Sequence[str]) -> list[str]:
    return [*lines[:count], *([f"and {len(lines) - count} more"] if len(lines) > count else [])]


def section(title: str, lines: Iterable[str]) -> str:
    body = "".join(f"\n  {line}" for line in lines)
    return f"{title}:{body}" if body else ""


def paragraph(*lines: str | None) -> str:
    return "\n".join(line for line in lines if line)


def view(goal: Goal, now: float) -> str:
    """All about one goal, as `/goal view` shows it."""
    claims = [item for item in goal.proof.evidence if item.phase == goal.phase]
    return paragraph(
        f"Goal {goal.id} is {status_word(goal)}: {situation(goal, now)}",
        f"Objective: {goal.objective}",
        worktree_line(goal.worktree),
        f"Caps: {caps(goal.caps, now)}",
        f"Used: {usage(goal, now)}",
        models_used(goal) and f"Models: {models_used(goal)}",
        section("Checks", goal.checks),
        section("Protected", goal.rules.protect),
        section("Tasks", task_lines(goal)),
        goal.next_step and f"Next step: {goal.next_step}",
        *result_lines(goal),
        section("In flight", (work_line(work, now) for work in goal.work)),
        section("Gates", map(gate_line, gates(goal))),
        section("Verdicts", map(verdict_line, goal.proof.verdicts)),
        section("Open findings", goal.proof.findings),
        f"Last claim: {one_line(claims[-1].text, 400)}" if claims else "",
        goal.progress.stall_report,
    )


def ended_goals(goals: Sequence[Goal], now: float) -> str:
    lines = (
        f"{goal.id} {clock_time(goal.changed, now)} {status_word(goal)}: {first_line(goal.objective, 80)} "
        f"({one_line(goal.reason, 120)})"
        for goal in goals
        if goal.ended
    )
    return section("Ended goals of this session", lines) or "No goal has ended in this session."
