"""Puts a claim of completion through the gates that come before review."""

import logging
from asyncio import to_thread
from collections.abc import Callable, Sequence
from dataclasses import replace

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Call, CheckRun, Examination, Gate, GateName, GateState
from goaltui.guard.proof.checks import checks_gate
from goaltui.guard.proof.evidence import evidence_gate
from goaltui.guard.proof.freshness import Freshness
from goaltui.guard.proof.history import History
from goaltui.guard.proof.integrity import integrity_gate
from goaltui.guard.proof.own_runs import Shell, commands_of, run_all
from goaltui.guard.proof.runners import runs_in
from goaltui.guard.proof.trees import Trees
from goaltui.guard.proof.wording import bullets, first_of
from goaltui.guard.workspace.snapshots import Snapshots
from goaltui.text import counted, one_line, plain

_log = logging.getLogger(__name__)


async def examine(
    goal: Goal,
    evidence: str,
    calls: Sequence[Call],
    snapshots: Snapshots,
    shell: Shell,
    *,
    subagents: int,
    by_user: bool,
) -> Examination:
    """Always returns four gates. One that cannot be evaluated refuses, and has no excuse."""
    tasks, runs, freshness = _tasks_gate(goal, subagents), goal.proof.runs, Freshness(snapshots, calls)
    try:
        trees = Trees(snapshots, goal.files.base, await to_thread(snapshots.take))
        stated, _ = await _judge(
            GateName.EVIDENCE, lambda: (evidence_gate(goal, evidence, calls, trees, by_user=by_user), "")
        )
        postponed = bool(commands_of(goal)) and (stated.refuses or tasks.refuses)
        if commands_of(goal) and not postponed:
            runs, final = await run_all(goal, snapshots, shell, freshness, goal.proof.runs)
            if final != trees.now.fingerprint:
                trees = Trees(snapshots, goal.files.base, final)
    except Exception as error:
        first, *rest = (
            _broken(name, error) for name in (GateName.EVIDENCE, GateName.CHECKS, GateName.INTEGRITY)
        )
        return Examination(tree=None, gates=(first, tasks, *rest), runs=runs)

    tree = trees.now.fingerprint
    own = runs if commands_of(goal) and not postponed else ()
    history = History([*calls, *_as_calls(own, goal, tree)], trees)
    if postponed:
        checks, proof = Gate(GateName.CHECKS, GateState.PENDING, "run once the gates before it pass"), ""
    else:
        checks, proof = await _judge(
            GateName.CHECKS, lambda: checks_gate(goal, own, trees, history, freshness)
        )
    integrity, tests_changed = await _judge(
        GateName.INTEGRITY, lambda: integrity_gate(goal, trees, history, freshness.by_products())
    )
    gates = (stated, tasks, replace(checks, tree=tree), replace(integrity, tree=tree))
    return Examination(tree=tree, gates=gates, runs=runs, proof=proof, tests_changed=tests_changed)


async def run_checks(goal: Goal, snapshots: Snapshots, shell: Shell) -> tuple[CheckRun, ...]:
    """Runs every check afresh. Raises `SnapshotError` if the project's files cannot be read."""
    runs, _ = await run_all(goal, snapshots, shell, Freshness(snapshots), earlier=())
    return runs


def _tasks_gate(goal: Goal, subagents: int) -> Gate:
    titles = [plain(f"{task.id}: {task.title}") for task in goal.open_tasks]
    summaries, details = [], []
    if titles:
        summaries.append(f"{counted(len(titles), 'task')} open: {first_of(titles)}")
        details.append(f"Finish these, and mark each done with goal_update_task:\n{bullets(titles)}")
    if subagents:
        summaries.append(f"{counted(subagents, 'subagent')} still running")
        details.append("Wait for your subagents to end, and take in their results.")
    if summaries:
        return Gate(GateName.TASKS, GateState.FAIL, "; ".join(summaries), "\n".join(details))
    return Gate(
        GateName.TASKS,
        GateState.PASS,
        f"{counted(len(goal.tasks), 'task')} done" if goal.tasks else "none open",
    )


def _as_calls(runs: Sequence[CheckRun], goal: Goal, tree: str) -> list[Call]:
    """A fresh pass that the guard made is as good as one that it watched."""
    return [
        Call(
            id="",
            session="",
            time=run.time,
            tool="shell",
            input=run.command,
            output=run.output,
            directory=goal.directory,
            exit=0,
            is_check=True,
            tree_before=tree,
            tree_after=tree,
        )
        for run in runs
        if run.passed and run.tree == tree and not any(part.hidden for part in runs_in(run.command))
    ]


async def _judge(name: GateName, evaluate: Callable[[], tuple[Gate, str]]) -> tuple[Gate, str]:
    try:
        gate, phrase = await to_thread(evaluate)
    except Exception as error:
        return _broken(name, error), ""
    return replace(gate, summary=plain(gate.summary), detail=plain(gate.detail)), plain(phrase)


def _broken(name: GateName, error: Exception) -> Gate:
    _log.warning("The %s gate could not be evaluated", name, exc_info=error)
    summary = one_line(f"could not be evaluated: {str(error) or type(error).__name__}", 400)
    return Gate(
        name, GateState.FAIL, summary, "Claim again. If this persists, call goal_block with this cause."
    )
