"""Puts a claim of completion through the gates that come before review."""

from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.model.checks import Baseline
from goaltui.guard.model.proof import Call, Examination, Gate, GateName, GateState
from goaltui.guard.proof.checker import Checker
from goaltui.guard.proof.gates.evidence import evidence_gate
from goaltui.guard.proof.gates.protected import changed_protected
from goaltui.guard.proof.gates.results import checks_gate, facts_of, integrity_gate
from goaltui.guard.proof.gates.tasks import tasks_gate
from goaltui.guard.proof.versions.mixing import Files


async def examine(
    checker: Checker, evidence: str, calls: Sequence[Call], *, subagents: int, by_user: bool
) -> Examination:
    """Return all four gates. Raises `SnapshotError` if the files cannot be read or put in a view."""
    goal, snapshots = checker.goal, checker.snapshots
    tree = await to_thread(snapshots.take)
    changes = await to_thread(snapshots.changes, checker.original, tree)
    files = await to_thread(Files, snapshots, tree)
    stated = await to_thread(evidence_gate, goal, evidence, calls, files, changes, by_user=by_user)
    tasks = tasks_gate(goal, subagents)
    if stated.refuses or tasks.refuses:
        names = (GateName.CHECKS, GateName.INTEGRITY)
        waiting = (Gate(name, GateState.PENDING, "runs once the gates before it pass") for name in names)
        return Examination(tree=tree, gates=(stated, tasks, *waiting), runs=goal.proof.runs)

    report = await checker.prove(tree)
    # What the baseline's runs wrote or reformatted is no work of the goal's.
    start = (goal.baseline.tree if isinstance(goal.baseline, Baseline) else None) or checker.original
    if (start, report.tree) != (checker.original, tree):
        changes = await to_thread(snapshots.changes, start, report.tree)
    by_products = checker.records.by_products(goal.id)
    protected = await to_thread(list, changed_protected(goal, snapshots, changes, by_products))
    by_runs = (
        replace(gate, tree=report.tree) for gate in (checks_gate(report), integrity_gate(report, protected))
    )
    facts = facts_of(goal, report, files_changed=any(each.path not in by_products for each in changes))
    return Examination(tree=report.tree, gates=(stated, tasks, *by_runs), runs=report.runs, facts=facts)
