"""Runs a goal's checks, in the project or in a scratch view, and keeps their results."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.checks import Counts
from goaltui.guard.proof.judging import Attempts, has_new_failure
from goaltui.guard.proof.testrun import Case, Outcome, Results, run_tests
from goaltui.guard.store.codec import decode, encode
from goaltui.guard.store.test_runs import Place, TestRuns
from goaltui.guard.wording.ledger import bounded
from goaltui.guard.workspace.scratch import ScratchView, scratch_view
from goaltui.guard.workspace.snapshots import Snapshots
from goaltui.text import plain

KEPT_OUTPUTS = 100  # Of the failing tests of one run.


class Runner:
    """Runs one command at a time. Call `close_view` when done.

    Only a pass is reused from the store: a failure may have had a cause outside the files.
    """

    def __init__(self, goal_id: str, snapshots: Snapshots, execution: Execution, records: TestRuns) -> None:
        self._goal_id = goal_id
        self._snapshots = snapshots
        self._execution = execution
        self._records = records
        self._view: ScratchView | None = None
        self._view_resources = ExitStack()
        self._view_work: asyncio.Task[ScratchView] | None = None
        self._seen_in_view: dict[tuple[str, str], Attempts] = {}

    def within(self, seconds: float) -> "Runner":
        """Make a runner that gives each command at most that long."""
        execution = replace(self._execution, timeout=min(seconds, self._execution.timeout or seconds))
        return Runner(self._goal_id, self._snapshots, execution, self._records)

    def stored(self, command: str, tree: str, place: Place) -> Results | None:
        text = self._records.results(self._goal_id, command, tree, place)
        return decode(Results, text) if text else None

    def keep(self, results: Results, tree: str, place: Place) -> None:
        self._records.add(self._goal_id, results.command, tree, place, count_tests(results), encode(results))

    async def once(self, command: str) -> Results:
        """Run a command in the project, and keep nothing."""
        await self.close_view()  # What the command writes would show through an overlay.
        return await asyncio.to_thread(_presentable, await run_tests(command, self._execution))

    async def here(
        self, command: str, tree: str, known: Sequence[Results], *, reuse: bool = True
    ) -> Attempts:
        """Run a command on the present files, and again if it has a failure that `known` lacks."""
        if reuse and (earlier := self.stored(command, tree, Place.PROJECT)) and earlier.passed:
            return Attempts(earlier)
        runs = [await self.once(command)]
        if _is_worth_repeating(runs[0], known):
            runs.append(await self.once(command))
        self.keep(runs[-1], tree, Place.PROJECT)
        return Attempts(*runs)

    async def in_view(self, command: str, tree: str, known: Sequence[Results] | None) -> Attempts:
        """Run a command on a stored tree, as `here` does. If `known` is None, a failure is not repeated."""
        if (command, tree) not in self._seen_in_view:
            runs = [await self._once_in_view(command, tree)]
            if known is not None and _is_worth_repeating(runs[0], known):
                runs.append(await self._once_in_view(command, tree))
            self.keep(runs[-1], tree, Place.VIEW)
            self._seen_in_view[command, tree] = Attempts(*runs)
        return self._seen_in_view[command, tree]

    async def close_view(self) -> None:
        if self._view_work:
            await asyncio.wait([self._view_work])
            self._view = self._view_work = None
            await asyncio.shield(asyncio.to_thread(self._view_resources.close))

    async def _once_in_view(self, command: str, tree: str) -> Results:
        # A thread cannot be cancelled, so `close_view` waits for this one before it removes the view.
        self._view_work = asyncio.create_task(asyncio.to_thread(self._showing, tree))
        view = await asyncio.shield(self._view_work)
        execution = replace(
            self._execution,
            directory=Path(view.translate(str(self._execution.directory))),
            environment=view.environment(self._execution.environment),
            entry=view.entry,
            writable=view.writable,
            translations=(*self._execution.translations, view.translate),
        )
        files = view.files / self._execution.directory.resolve().relative_to(self._snapshots.root)
        return await asyncio.to_thread(_presentable, await run_tests(command, execution, files=files))

    def _showing(self, tree: str) -> ScratchView:
        if self._view:
            self._view.show(tree)
        else:
            self._view = self._view_resources.enter_context(scratch_view(self._snapshots, tree))
        return self._view


def count_tests(*runs: Results) -> Counts:
    outcomes = (Outcome.PASSED, Outcome.FAILED, Outcome.SKIPPED)
    return Counts(*(sum(len(run.having(outcome)) for run in runs) for outcome in outcomes))


def _is_worth_repeating(run: Results, known: Sequence[Results]) -> bool:
    """Whether a run has a new failure. One that had to be ended would only take as long again."""
    return run.finished.exit is not None and has_new_failure(run, known)


def _presentable(results: Results) -> Results:
    """Mask the names of a run's tests, and shorten what it printed."""
    kept = set(results.having(Outcome.FAILED)[:KEPT_OUTPUTS])
    cases = (
        Case(
            case.id if case.id == results.command else plain(case.id),
            case.outcome,
            bounded(case.output) if case.id in kept else "",
            plain(case.file),
            case.inline,
        )
        for case in results.tests.values()
    )
    finished = replace(results.finished, output=bounded(results.finished.output))
    return Results(results.command, finished, {case.id: case for case in cases})
