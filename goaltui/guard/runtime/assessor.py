"""Runs the checks and the measure between turns, and takes a rejected attempt back."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from goaltui.guard.engine import events
from goaltui.guard.model.checks import Standing
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import CheckpointKind
from goaltui.guard.model.marks import Mark, Period
from goaltui.guard.model.proof import Examination
from goaltui.guard.model.results import Reverting, Score
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.operations.restoring import record_mark
from goaltui.guard.runtime import checkpointer, checks, measuring
from goaltui.guard.runtime.context import Context
from goaltui.guard.workspace import merging, restore
from goaltui.guard.workspace.git import SnapshotError
from goaltui.guard.workspace.history import NOW, History
from goaltui.text import counted, one_line, some_of

NAMED_TESTS = 50


async def assess(context: Context, goal: Goal, number: int) -> None:
    measure, score = goal.rules.measure, goal.results.score
    await checkpointer.settle(context, goal)
    tree = await checkpointer.take(context, goal)
    context.apply(goal.id, events.FilesSeen(tree, "an attempt", CheckpointKind.AFTER_TURN))
    reading, problem, foreign = None, "", False
    if score and score.tree != tree:
        history = history_of(context.store, context.control.goal(goal.id))
        before, _ = await asyncio.to_thread(history.real_changes, tree, since=history.number_of(score.tree))
        foreign = before == tree
    best = score.best if score and not foreign else None
    if measure and not (score and score.tree == tree):
        try:
            reading = await measuring.read(measure, await context.execution(goal), best)
        except measuring.NoNumberError as error:
            problem = str(error)
    event = events.Assessed(number, tree, tree, reading, problem, foreign)
    if not measure or (best and reading and measure.improves(best, reading)):
        event = await _with_checks(context, event, goal, since=score.tree if score else goal.results.tree)
    after = await checkpointer.take(context, goal)
    with context.store.transaction():
        _disown_if_stopped(context, context.control.goal(goal.id), tree, after)
        context.control.apply(goal.id, replace(event, after=after))
    context.follow_store()


def _disown_if_stopped(context: Context, goal: Goal, before: str, after: str) -> None:
    """Mark what changed under the runs as others' work, if the goal has stopped and the user is free."""
    control = context.control
    if after != before and not goal.watched and control.store.marks.period(goal.id) is Period.WORKING:
        seen = events.FilesSeen(after, "changed while it was stopped", CheckpointKind.IDLE)
        record_mark(control, goal, Mark(begins=Period.IDLE, checkpoints=NOW, tree=before))
        record_mark(control, goal, Mark(begins=Period.WORKING, checkpoints=NOW, tree=after), seen)


async def _with_checks(
    context: Context, event: events.Assessed, goal: Goal, since: str | None
) -> events.Assessed:
    report = await (await checks.checker_for(context, goal)).progress(since)

    def names(*standings: Standing) -> tuple[str, ...]:
        found = [each.test for each in report.findings if each.standing in standings]
        return tuple(map(one_line, found[:NAMED_TESTS]))

    counts = context.store.test_runs.counts(goal.id, list(report.final)) if report.final else {}
    earlier = counts.get(since or "") or counts.get(goal.files.base or "")
    lost = earlier.passed - report.counts.passed if earlier else 0
    vanished = (
        (f"{counted(lost, 'test')} that no longer ran",) if lost > 0 and not names(Standing.FLAKY) else ()
    )
    return replace(
        event,
        green=names(Standing.TURNED_GREEN),
        broken=names(Standing.BROKEN) or vanished,
        failing=names(Standing.BROKEN, Standing.FAILING)[:10],
    )


async def revert(context: Context, goal: Goal) -> None:
    state, score = goal.results.state, goal.results.score
    assert isinstance(state, Reverting)
    assert score
    history = history_of(context.store, goal)
    best = history.checkpoint(history.number_of(score.tree))
    edited = _edited(context, goal, since=_last_weighed(score))
    rivals = _rivals(context, goal, since=best.time)
    for rival in rivals:
        edited -= _edited(context, rival, since=best.time)

    def by_others(changed: Iterable[str]) -> set[str]:
        root = history.snapshots.root
        unclaimed = {path for path in changed if root / path not in edited}
        # Another goal's commands may write at any time, so the quiet times tell nothing beside one.
        return unclaimed if rivals else context.quiet_times(goal).changed_by_others(root, unclaimed)

    tree, spared = await asyncio.to_thread(_put_back, goal, history, best.number, state.attempt, by_others)
    context.apply(goal.id, events.Reverted(state.number, tree, spared))


def _edited(context: Context, goal: Goal, since: float) -> set[Path]:
    """The files that a goal's editing tools have changed since that time."""
    calls = context.store.ledger.calls(goal.id, since=since)
    return {Path(goal.directory, path).resolve() for call in calls for path in call.files}


def _rivals(context: Context, goal: Goal, since: float) -> list[Goal]:
    """The other goals that have worked in the same folder since that time, as a resume allows."""
    return [
        other
        for other in context.store.goals.all(ended_since=goal.created)
        if other.id != goal.id and other.started and other.working_folder == goal.working_folder
        if other.at_work or max(other.changed, other.loop.last_turn_end) > since
    ]


def _put_back(
    goal: Goal, history: History, best: int, attempt: str, by_others: Callable[[Iterable[str]], set[str]]
) -> tuple[str, tuple[str, ...]]:
    """Undo the goal's own changes since the checkpoint `best`. Return the tree, and the spared files."""
    snapshots = history.snapshots
    before, _ = history.real_changes(attempt, since=best)
    others = by_others(snapshots.objects.differences(before, attempt))
    present = snapshots.take()
    target, conflicts = merging.merge(snapshots, attempt, present, snapshots.compose(before, attempt, others))
    if left := restore.put_back(snapshots, target, present).left_alone:
        raise SnapshotError(
            f"Could not put back {some_of([f'{each.path} ({each.reason})' for each in left])}."
        )
    tree = snapshots.take()
    snapshots.keep(goal.id, tree)
    return tree, tuple(sorted({*others, *conflicts}))


async def settle(context: Context, goal: Goal) -> Goal:
    """Weigh the last attempt before a claim, so that the gates meet the best files."""
    await context.until(goal.id, lambda goal: not goal.results.state)
    if goal.rules.measure:
        context.apply(goal.id, events.AssessmentWanted())
    return await context.until(goal.id, lambda goal: not goal.results.state)


async def confirm(context: Context, goal: Goal, examination: Examination) -> Examination:
    measure, score = goal.rules.measure, goal.results.score
    if not (measure and score) or any(gate.refuses and not gate.objections for gate in examination.gates):
        return examination
    return await measuring.confirm(examination, measure, score, await context.execution(goal))


def _last_weighed(score: Score) -> float:
    """When the attempt before the latest one was weighed."""
    return score.attempts[-2].time if len(score.attempts) > 1 else 0
