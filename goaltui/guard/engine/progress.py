"""What counts as progress, and what a cycle looks like."""

from collections.abc import Sequence

from goaltui.guard.engine.events import FilesSeen, ToolCalled
from goaltui.guard.engine.labels import withdraw
from goaltui.guard.engine.opening import add_checkpoint
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal, Halt
from goaltui.guard.model.journal import Kind

REMEMBERED = 200
LONGEST_CYCLE = 4
NUDGE_ROUNDS = 5
INTERRUPT_ROUNDS = 10
REPORTED_REPEATS = 12


def needs_fingerprint(goal: Goal) -> bool:
    """Whether the decision at this boundary depends on the files. If not, the wake needn't wait for them."""
    return bool(goal.label) or (goal.active and (not goal.progressed or bool(goal.checked_in)))


def files_seen(step: Step, event: FilesSeen) -> None:
    goal = step.goal
    if event.tree == goal.tree:
        return
    if goal.tree:
        _remember(goal, goal.tree[:10])  # Going back to it later is no progress.
    is_new = _remember(goal, event.tree[:10])
    add_checkpoint(step, event.tree, event.reason)
    if event.in_turn:
        goal.files_changed = True
        goal.progressed |= is_new
        withdraw(step)


def tool_called(step: Step, event: ToolCalled) -> None:
    goal = step.goal
    if event.counts and _remember(goal, event.digest):
        goal.progressed = True
    else:
        goal.repeated = (*goal.repeated[1 - REPORTED_REPEATS :], event.summary)
    _watch_for_cycle(step, event)


def _remember(goal: Goal, digest: str) -> bool:
    """Tell whether it is new."""
    others = tuple(seen for seen in goal.seen if seen != digest)
    is_new = len(others) == len(goal.seen)
    goal.seen = (*others[1 - REMEMBERED :], digest)
    return is_new


def _watch_for_cycle(step: Step, event: ToolCalled) -> None:
    goal = step.goal
    calls = (*goal.recent_calls.get(event.session, ())[1 - LONGEST_CYCLE * INTERRUPT_ROUNDS :], event.digest)
    goal.recent_calls = {**goal.recent_calls, event.session: calls}
    rounds = _rounds(calls)
    if rounds >= INTERRUPT_ROUNDS:
        goal.recent_calls = {**goal.recent_calls, event.session: ()}
        step.log(Kind.INTERRUPT, f"{rounds} rounds of the same calls and results: {event.summary}")
        step.tell_next_wake(
            f"A turn was cut short for repeating itself ({event.summary}). Do something else."
        )
        step.halt(event.session, Halt.CYCLE)
    elif rounds == NUDGE_ROUNDS > _rounds(calls[:-1]):
        step.log(Kind.NUDGE, f"{rounds} rounds of the same calls and results: {event.summary}")
        step.steer(
            event.session,
            f"[goal] You have made the same calls {rounds} times, with the same results. Change your "
            "approach. To wait for something, call goal_wait and end your turn.",
        )


def _rounds(calls: Sequence[str]) -> int:
    """How often the latest calls have gone round a short cycle."""
    most = 0
    for length in range(1, LONGEST_CYCLE + 1):
        run = length
        while run < len(calls) and calls[-run - 1] == calls[-run - 1 + length]:
            run += 1
        most = max(most, run // length)
    return most
