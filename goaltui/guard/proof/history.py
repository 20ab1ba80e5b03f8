"""Reads the ledger as a history of runs, in which a later run may replace an earlier one."""

from collections.abc import Sequence
from functools import cached_property

from goaltui.guard.model.proof import Call
from goaltui.guard.proof.attempts import Attempt, AttemptReader, Outcome
from goaltui.guard.proof.covering import Covering
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.tally import Tally
from goaltui.guard.proof.trees import Trees

_ENOUGH_FAILURES = 20
_COMPARED = 100


class History:
    def __init__(self, calls: Sequence[Call], trees: Trees) -> None:
        self._calls = calls
        self._trees = trees
        self._reader = AttemptReader(trees)
        self._covers = Covering(trees.now).covers

    @cached_property
    def standing(self) -> list[Attempt]:
        """The passes, and the other attempts that no later one replaces. Oldest first."""
        now = self._trees.now.fingerprint
        # Where an experiment was undone, what was found on these very files has the last word.
        calls = sorted(self._calls, key=lambda call: now in (call.tree_before, call.tree_after))
        standing: list[Attempt] = []
        settled: set[tuple[str, str]] = set()
        failures = 0
        for call in reversed(calls):
            # Most of a night's runs repeat a later command, and their output need not be read.
            if not call.is_check or (call.input, call.directory) in settled:
                continue
            attempts = list(self._reader.attempts(call))
            for attempt in reversed(attempts):
                replaced = (self._replaces(later, attempt) for later in _ends(standing))
                if attempt.outcome is Outcome.PASSED or not any(replaced):
                    standing.append(attempt)
                    failures += attempt.failed
            if failures >= _ENOUGH_FAILURES:
                break
            if len(attempts) == len(self._reader.runs(call.input, call.directory)):
                settled.add((call.input, call.directory))
        return standing[::-1]

    def stand_in_for(self, wider: Attempt) -> Attempt | None:
        """A later and narrower attempt that passed."""
        for later in _ends(self.standing[self.standing.index(wider) + 1 :]):
            is_alike = later.outcome is Outcome.PASSED and later.tests == wider.tests
            if is_alike and any(self._covers(part, later.run, wider.account) for part in wider.parts):
                return later
        return None

    def _replaces(self, later: Attempt, earlier: Attempt) -> bool:
        if earlier.failed and later.outcome is Outcome.HIDDEN and later.tally is Tally.UNKNOWN:
            return False
        parts = later.parts if later.outcome is Outcome.PASSED else (later.run,)

        def is_covered(run: Run) -> bool:
            return any(self._covers(part, run, later.account) for part in parts)

        inner = earlier.recipe.runs if earlier.recipe and len(earlier.recipe.commands) == 1 else ()
        return is_covered(earlier.run) or (bool(inner) and all(map(is_covered, inner)))


def _ends(attempts: list[Attempt]) -> list[Attempt]:
    """A run is made good soon after it, or at the end of the night. Comparing all with all takes too long."""
    pairs = zip(attempts[:_COMPARED], reversed(attempts), strict=False)
    return list(dict.fromkeys(attempt for pair in pairs for attempt in pair))
