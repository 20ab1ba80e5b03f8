"""Puts a claim of completion through the gates that come before review."""

from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.model.proof import Call, Examination, Gate, GateName, GateState
from goaltui.guard.proof.checker import Checker
from goaltui.guard.proof.gates.evidence import evidence_gate
from goaltui.guard.proof.gates.protected import changed_protected
from goaltui.guard.proof.gates.results import checks_gate, facts_of, integrity_gate
from goaltui.guard.proof.gates.tasks import tasks_gate
from goaltui.guard.proof.versions.mixing import Files
from goaltui.guard.proof.versions.roles import is_set_up
from goaltui.guard.workspace.history import History
from goaltui.text import some_of


async def examine(
    checker: Checker, history: History, evidence: str, calls: Sequence[Call], *, subagents: int, by_user: bool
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
    start = goal.baseline_tree or checker.original
    if (start, report.tree) != (checker.original, tree):
        changes = await to_thread(snapshots.changes, start, report.tree)
    changed = {change.path for change in changes} - checker.records.by_products(goal.id)
    protected = await to_thread(list, changed_protected(goal, history, report.tree, changed))
    by_runs = (
        replace(gate, tree=report.tree) for gate in (checks_gate(report), integrity_gate(report, protected))
    )
    # Others' changes count only if a check has come to pass, as when the user has removed a blocker.
    mended = any(not trial.baseline.passed for trial in report.trials)
    own = changed if mended else changed & await to_thread(_own_paths, history, checker.original, report.tree)
    facts = facts_of(goal, report, files_changed=bool(own))
    if report.trials and (hidden := await to_thread(_new_ignored_set_up, history)):
        facts = replace(
            facts, inconclusive=f"the original tests ran with {some_of(hidden)}, which is new and ignored"
        )
    return Examination(tree=report.tree, gates=(stated, tasks, *by_runs), runs=report.runs, facts=facts)


def _own_paths(history: History, original: str, final: str) -> set[str]:
    before, after = history.real_changes(final, since=history.number_of(original))
    return set(history.snapshots.objects.differences(before, after))


def _new_ignored_set_up(history: History) -> list[str]:
    """Find the set-up files that have appeared outside the fingerprint, and so are there in every run."""
    if not history.recorded:
        return []
    left_out = {each.path for each in history.snapshots.left_out(just_taken=True)}
    return sorted(filter(is_set_up, left_out.difference(history.recorded[0].left_out)))
