"""The guard's own runs for one goal: at its start, while it works, and at a claim."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from goaltui.guard.execution.processes import Execution, Finished
from goaltui.guard.model.checks import Baseline, Counts, Finding, Standing
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Call, CheckRun
from goaltui.guard.proof import selection, trials
from goaltui.guard.proof.judging import Attempts, Trial, compare
from goaltui.guard.proof.runner import Runner, count_tests
from goaltui.guard.proof.testrun import Outcome, Results
from goaltui.guard.proof.versions import roles
from goaltui.guard.proof.versions.mixing import Versions, mix
from goaltui.guard.store.store import Store
from goaltui.guard.store.test_runs import Place
from goaltui.guard.workspace.snapshots import SnapshotError, Snapshots
from goaltui.text import one_line

BASELINE_SECONDS = 300  # The opening turn waits no longer than this for all the checks together.
NAMED_FAILURES = 10


@dataclass(kw_only=True)
class Report:
    """How the checks fare on one tree."""

    tree: str
    moved: tuple[str, ...] = ()  # Files that kept changing under the runs, which then hold for no tree.
    final: dict[str, Attempts] = field(default_factory=dict)  # By command.
    findings: list[Finding] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)  # Only at a claim.
    runs: tuple[CheckRun, ...] = ()
    failing_checks: tuple[str, ...] = ()  # Those that must exit 0, and do not.
    counts: Counts = field(default_factory=Counts)

    def having(self, standing: Standing) -> list[Finding]:
        return [finding for finding in self.findings if finding.standing is standing]


class Checker:
    """Each coroutine raises `SnapshotError` if the project's files cannot be read or shown in a view."""

    def __init__(
        self, goal: Goal, store: Store, snapshots: Snapshots, execution: Execution, clock: Callable[[], float]
    ) -> None:
        self.goal = goal
        self.snapshots = snapshots
        self.records = store.test_runs
        self._ledger = store.ledger
        self._clock = clock
        self.runner = Runner(goal.id, snapshots, execution, store.test_runs)
        self._required = goal.rules.all_checks

    @property
    def original(self) -> str:
        if not self.goal.files.base:
            raise SnapshotError("The project's files could not be recorded when the goal started.")
        return self.goal.files.base

    async def take_baseline(self, suites: tuple[str, ...]) -> tuple[Baseline, tuple[CheckRun, ...]]:
        """Run the checks before the work begins. What this leaves out is run at the first claim."""
        if await to_thread(self.snapshots.take) != self.original:
            return Baseline(suites=suites), ()
        commands = list(dict.fromkeys([*self._required, *suites]))
        runs, unstartable, left = [], "", float(BASELINE_SECONDS)
        for command in commands:
            results = await self.runner.within(left).once(command)
            left -= results.finished.seconds
            if results.finished.exit is not None or left > 0:
                runs.append(results)
            if command in self.goal.rules.checks and selection.could_not_start(results):
                unstartable = _cause(results)
                break  # The user must hear of this while they are still there.
            if left <= 0:
                break
        tree = await to_thread(self.snapshots.take)
        await to_thread(self.snapshots.keep, self.goal.id, tree)
        moved = await self._learn_by_products(self.original, tree, suspected=())
        for run in runs if not any(map(roles.is_source, moved)) else ():
            self.runner.keep(run, self.original, Place.BASELINE)
        telling = [run for run in runs if not selection.tells_nothing(run)]
        failing = [one_line(test) for run in telling for test in run.having(Outcome.FAILED)]
        self.records.set_findings(self.goal.id, (f for run in telling for f in compare(run, Attempts(run))))
        baseline = Baseline(
            suites=suites,
            tree=tree,
            failing=tuple(failing[:NAMED_FAILURES]),
            failures=len(failing),
            unstartable=unstartable,
            postponed=tuple(commands[len(runs) :]),
        )
        return baseline, tuple(self._summary(run, self.original) for run in runs)

    async def progress(self, since: str | None = None, *, reuse: bool = True) -> Report:
        """Run the checks on the present files, and compare with those on an earlier tree, or at the start."""

        async def run(tree: str) -> Report:
            report = Report(tree=tree)
            for command in self.commands():
                earlier = self._earlier(command, since)
                if since and self.goal.rules.measure and not earlier.tests:
                    # The check is new, or had no baseline. An attempt that breaks it must still be seen.
                    earlier = await self._in_view(command, since, Place.VIEW)
                report.final[command] = await self.runner.here(command, tree, [earlier], reuse=reuse)
                report.findings += compare(earlier, report.final[command])
            return report

        report = await self._steadily(run, await to_thread(self.snapshots.take))
        from_start = (compare(self._earlier(command), runs) for command, runs in report.final.items())
        self.records.set_findings(self.goal.id, (finding for found in from_start for finding in found))
        return report

    async def objection_to_merge(self, merged: str, present: str) -> tuple[Results, list[str]] | None:
        """Run the checks on a merged tree in a scratch view. Return a run that objects, with its failures.

        A test of the project's may fail if it did at the claim, or if it fails on the project's `present`
        files too and the goal did not set out to mend it.
        """
        findings = self.records.findings(self.goal.id)
        mended = {each.test for each in findings if each.standing is Standing.TURNED_GREEN}
        known = {each.test for each in findings if each.standing in (Standing.BROKEN, Standing.FAILING)}
        try:
            for command in self.commands():
                runs = await self.runner.in_view(command, merged, [])
                failures = [] if runs.passed else runs.having(Outcome.FAILED)
                if command in self._required and not runs.passed:
                    return runs.last, failures
                if failures := [test for test in failures if test not in known]:
                    before = (await self.runner.in_view(command, present, None)).last
                    if new := [t for t in failures if t in mended or before.outcome(t) is not Outcome.FAILED]:
                        return runs.last, new
        finally:
            await self.runner.close_view()
        return None

    async def prove(self, tree: str) -> Report:
        """Make the runs that a claim needs. `tree` is the present files."""
        ran = [run.time for run in self.goal.proof.runs if run.tree == tree]
        if not ran or self._ledger.calls(self.goal.id, since=max(ran), last=1):
            # A pass may rest on what no tree holds, such as a build, and any call may have changed that.
            self.records.discard(self.goal.id, tree)
        report = await self._steadily(self._prove, tree)
        self.records.set_findings(self.goal.id, report.findings)
        return report

    def commands(self) -> list[str]:
        """The checks that apply, as far as that is known without running them."""
        suites = () if self.goal.rules.checks else self.goal.suites or self._suites_of_model()[:1]
        return list(dict.fromkeys([*self._required, *suites]))

    async def _prove(self, tree: str) -> Report:
        report, rules = Report(tree=tree), self.goal.rules
        for command in self._required:
            earlier = self._earlier(command)
            report.final[command] = runs = await self.runner.here(command, tree, [earlier])
            report.findings += [] if runs.passed else compare(earlier, runs)
        if not all(runs.passed for runs in report.final.values()):
            return report
        for command in rules.checks:
            baseline = await self._baseline(command)
            versions = await self._versions(baseline, tree)
            report.trials.append(
                await trials.try_users_check(self.runner, baseline, report.final[command], versions)
            )
        if not rules.checks:
            report.trials += await self._try_suites(tree)
        for trial in report.trials:
            report.final[trial.baseline.command] = trial.final
            report.findings += trial.findings
        for command in selection.unsettled_static_checks(self.goal, self._models_checks()):
            if command in report.final:
                continue
            runs = await self.runner.here(command, tree, ())
            if not runs.passed and (await self._baseline(command)).passed:
                report.final[command] = runs
                report.findings.append(Finding(command, command, Standing.BROKEN, runs.last.finished.output))
        return report

    async def _try_suites(self, tree: str) -> list[Trial]:
        """Try the project's checks or, if none of them runs here, a whole suite that the model ran."""
        commands = self.goal.suites
        found = [trial for command in commands if (trial := await self._try_suite(command, tree))]
        if any(trial.command_works for trial in found):
            return found
        for command in self._suites_of_model():
            trial = None if command in commands else await self._try_suite(command, tree)
            if trial and trial.command_works:
                return [trial]
        return found

    async def _try_suite(self, command: str, tree: str) -> Trial | None:
        baseline = await self._baseline(command)
        if selection.tells_nothing(baseline):
            final = await self.runner.here(command, tree, [baseline])
            if selection.tells_nothing(final.last):
                return None
        return await trials.try_suite(self.runner, baseline, await self._versions(baseline, tree))

    async def _baseline(self, command: str) -> Results:
        """The run at the start. If there was none, it is made now, in a scratch view."""
        return await self._in_view(command, self.original, Place.BASELINE)

    async def _in_view(self, command: str, tree: str, place: Place) -> Results:
        """The run on that tree that is stored under `place`, made in a scratch view if there is none."""
        if not (results := self.runner.stored(command, tree, place)):
            results = (await self.runner.in_view(command, tree, None)).last
            self.runner.keep(results, tree, place)
        return results

    def _earlier(self, command: str, tree: str | None = None) -> Results:
        """The stored run on that tree, or else the baseline, or else a run that says nothing."""
        return (
            (tree and self.runner.stored(command, tree, Place.PROJECT))
            or self.runner.stored(command, self.original, Place.BASELINE)
            or Results(command, Finished(None, "", "", 0), {})
        )

    async def _versions(self, baseline: Results, tree: str) -> Versions:
        test_files = {case.file for case in baseline.tests.values() if not case.inline and case.file}
        return await to_thread(mix, self.snapshots, self.original, tree, baseline.command, test_files)

    def _models_checks(self) -> list[Call]:
        return self._ledger.calls(self.goal.id, checks_only=True, last=200)

    def _suites_of_model(self) -> list[str]:
        return selection.suites_of_model(self.goal, self._models_checks())

    async def _steadily(self, run: Callable[[str], Awaitable[Report]], tree: str) -> Report:
        """Make runs on the present files, and once more if more than their by-products changed meanwhile."""
        after, moved = tree, list[str]()
        for _ in range(2):
            before = after
            try:
                report = await run(before)
            finally:
                await self.runner.close_view()
            after = await to_thread(self.snapshots.take)
            if not (moved := await self._learn_by_products(before, after, suspected=moved)):
                if after != before:
                    self.records.carry_over(self.goal.id, before, after)
                break
            self.records.discard(self.goal.id, before)
        report.tree, report.moved = after, tuple(moved)
        return self._summed_up(report)

    async def _learn_by_products(self, before: str, after: str, suspected: Sequence[str]) -> list[str]:
        """Note the files that the runs wrote, and return the others that changed under them.

        No tree says who wrote a file. It counts as the runs' own if it is untracked, is no source code,
        and is new or has changed under two rounds of runs.
        """
        if before == after:
            return []
        known, again = self.records.by_products(self.goal.id), set(suspected)
        changes = [
            each for each in await to_thread(self.snapshots.changes, before, after) if each.path not in known
        ]
        outputs = (each for each in changes if not roles.is_source(each.path))
        likely = {each.path for each in outputs if each.kind == "added" or each.path in again}
        written = likely - await to_thread(self.snapshots.tracked, likely)
        self.records.add_by_products(self.goal.id, written)
        return [each.path for each in changes if each.path not in written]

    def _summed_up(self, report: Report) -> Report:
        latest = [runs.last for runs in report.final.values()]
        report.runs = tuple(self._summary(run, None if report.moved else report.tree) for run in latest)
        report.failing_checks = tuple(each for each in self._required if not report.final[each].passed)
        report.counts = count_tests(*latest)
        return report

    def _summary(self, results: Results, tree: str | None) -> CheckRun:
        finished = results.finished
        return CheckRun(
            command=results.command,
            time=self._clock(),
            seconds=finished.seconds,
            exit=finished.exit,
            problem=finished.problem,
            output=finished.output,
            tree=tree,
        )


def _cause(run: Results) -> str:
    why = run.finished.problem or one_line(run.finished.output[-200:])
    return f"`{one_line(run.command)}` can't start: {why}"
