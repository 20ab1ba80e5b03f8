"""The `checks` gate: the guard's own runs, and the model's where the user named no check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import CallState, CheckRun, Gate, GateName, GateState
from goaltui.guard.proof.attempts import Attempt, Outcome
from goaltui.guard.proof.freshness import Freshness
from goaltui.guard.proof.history import History
from goaltui.guard.proof.runners import runs_in
from goaltui.guard.proof.tally import Tally, tally
from goaltui.guard.proof.trees import Trees
from goaltui.guard.proof.wording import ending, first_of
from goaltui.guard.proof.worth import proves_something
from goaltui.text import one_line

_DETAILED = 4


@dataclass(frozen=True)
class _Problem:
    summary: str
    remedy: str
    state: GateState = GateState.FAIL
    excusable: bool = False


def checks_gate(
    goal: Goal, runs: Sequence[CheckRun], trees: Trees, history: History, freshness: Freshness
) -> tuple[Gate, str]:
    """Also returns the proof, if there is any."""
    problems = list(_own_problems(runs, trees.now.fingerprint))
    observed = _Observed(trees, history, freshness)
    if not goal.rules.checks:
        problems += observed.problems()
    if problems:
        return _refusal(problems), ""
    if goal.rules.checks:
        passed = [run.command for run in runs]
        proofs = [run.command for run in runs if run.command in goal.rules.checks and not _is_hollow(run)]
    else:
        passed = [each.run.text for each in history.standing[::-1] if each.outcome is Outcome.PASSED]
        passed += [run.command for run in runs if run.command not in passed]
        proofs = observed.proofs()
    if not passed:
        return Gate(GateName.CHECKS, GateState.NONE, "no test, build, lint or type check was run"), ""
    summary = f"{first_of(proofs or passed)} passed"
    gate = Gate(
        GateName.CHECKS, GateState.PASS, summary if proofs else f"{summary}, which is no proof by test"
    )
    return gate, summary if proofs else ""


def _refusal(problems: list[_Problem]) -> Gate:
    problems.sort(key=lambda problem: problem.excusable)
    excusable = all(problem.excusable for problem in problems)
    state = GateState.STALE if all(each.state is GateState.STALE for each in problems) else GateState.FAIL
    lines = [f"{each.summary}. {each.remedy}" for each in problems[:_DETAILED]]
    lines += [f"{each.summary}." for each in problems[_DETAILED : 4 * _DETAILED]]
    return Gate(
        GateName.CHECKS, state, first_of([each.summary for each in problems]), "\n".join(lines), excusable
    )


def _own_problems(runs: Sequence[CheckRun], now: str) -> Iterator[_Problem]:
    for run in runs:
        name = f"`{one_line(run.command, 120)}`"
        if not run.passed:
            how = run.problem or f"exited {run.exit}"
            yield _Problem(f"{name} {how}", f"It must exit 0. {ending(run.output)}")
        elif run.tree != now:
            remedy = (
                "Let nothing edit the project, and claim again. If a check itself rewrites a file each time, "
                f"the user must name that file in --ignore. {ending(run.output[-300:])}"
            )
            yield _Problem(f"{name} passed, but files changed meanwhile", remedy, GateState.STALE)


def _is_hollow(run: CheckRun) -> bool:
    """A check of the user's that found no tests, or that exited 0 over failing ones."""
    parts, printed = runs_in(run.command), tally(run.output)
    swallows = any(part.hidden or part.tool.tasks for part in parts)
    return printed is Tally.EMPTY or (printed is Tally.FAILED and swallows)


@dataclass
class _Observed:
    trees: Trees
    history: History
    freshness: Freshness

    def problems(self) -> Iterator[_Problem]:
        standing = self.history.standing
        latest = next((attempt for attempt in reversed(standing) if attempt.tests), None)
        for attempt in standing:
            if attempt.outcome is Outcome.RUNNING:
                yield _Problem(
                    f"{attempt} is still running", "Wait for it to end, or stop it and run it again."
                )
            elif attempt.outcome is Outcome.HIDDEN:
                if not self.history.stand_in_for(attempt):
                    remedy = "Run it again on its own, with no pipe, `;` or `||` after it."
                    yield _Problem(f"the exit code of {attempt} was hidden", remedy)
            else:
                if attempt.failed and not self.history.stand_in_for(attempt):  # That is for `integrity`.
                    remedy = (
                        f"Fix the cause, then run it, or a wider run, again. {ending(attempt.call.output)}"
                    )
                    yield _Problem(f"{attempt} {_failure(attempt)}", remedy, excusable=True)
                if attempt is latest and (why := self._staleness(attempt)):
                    remedy = "Run it again on its own, after your last edit."
                    yield _Problem(f"{attempt} is stale: {why}", remedy, GateState.STALE)

    def proofs(self) -> list[str]:
        standing = self.history.standing
        if any(attempt.failed for attempt in standing):
            return []
        passes = [each for each in reversed(standing) if each.tests and each.outcome is Outcome.PASSED]
        return [
            attempt.run.text
            for attempt in passes[:_DETAILED]
            if proves_something(attempt, self.trees) and not self._staleness(attempt)
        ]

    def _staleness(self, attempt: Attempt) -> str:
        call = attempt.call
        if not (call.tree_before and call.tree_after):
            return "the files that it ran on were not recorded"
        changed = self.freshness.changed_since(call, attempt.run, self.trees.now.fingerprint)
        return f"{first_of(changed)} changed after it began" if changed else ""


def _failure(attempt: Attempt) -> str:
    call = attempt.call
    if call.exit is None:
        return "timed out" if call.state is CallState.TIMED_OUT else "was ended"
    return f"exited {call.exit}" if call.exit else "reported failing tests"
