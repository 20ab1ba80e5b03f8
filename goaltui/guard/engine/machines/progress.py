"""Progress: whether turns bring anything new, and whether calls go round in a cycle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.engine.events import ToolCalled
from goaltui.guard.engine.machines import conversation, loop
from goaltui.guard.engine.step import Step
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Halt, InTurn
from goaltui.guard.wording import views
from goaltui.text import one_line

REMEMBERED = 200
LONGEST_CYCLE = 4
NUDGE_ROUNDS = 5
INTERRUPT_ROUNDS = 10
POLLS = 12  # Beside a running job, the model is nudged once this many of its last 24 calls are the same.
REPORTED_REPEATS = 12


def tool_called(step: Step, event: ToolCalled) -> None:
    if event.counts and _remember(step, event.check or event.digest):
        credit(step)
    else:
        note_repeat(step, event.summary)
    _watch_for_cycle(step, event)
    _watch_for_polling(step, event)


def files_changed(step: Step, old: str | None, new: str, *, in_this_turn: bool) -> None:
    if old:
        _remember(step, old[:10])  # Going back to it later is no progress.
    is_new = _remember(step, new[:10])
    if in_this_turn:
        progress = step.goal.progress
        step.set(progress=replace(progress, edited=True, made=progress.made or is_new))


def credit(step: Step) -> None:
    """Count the running turn as progress."""
    step.set(progress=replace(step.goal.progress, made=True))


def note_repeat(step: Step, what: str) -> None:
    progress = step.goal.progress
    step.set(progress=replace(progress, repeated=(*progress.repeated[1 - REPORTED_REPEATS :], what)))


def weigh_turn(step: Step, turn: InTurn, *, excused: bool) -> None:
    """Count a turn that has ended as progress or as a stall. An excused turn is never a stall."""
    progress = step.goal.progress
    if progress.made and turn.halt is not Halt.CYCLE:
        step.set(progress=replace(progress, stalls=0, repeated=()))
    elif not excused:
        add_stall(step)
    step.set(progress=replace(step.goal.progress, last_turn_edited=progress.edited, made=False, edited=False))


def add_stall(step: Step) -> None:
    step.set(progress=replace(step.goal.progress, stalls=step.goal.progress.stalls + 1))


def forgive(step: Step) -> None:
    """Start the count of stalls again."""
    step.set(progress=replace(step.goal.progress, stalls=0))


def restart(step: Step) -> None:
    step.set(progress=replace(step.goal.progress, stalls=0, repeated=(), stall_report=""))


def count_judgement(step: Step) -> int:
    step.set(progress=replace(step.goal.progress, judged=step.goal.progress.judged + 1))
    return step.goal.progress.judged


def write_stall_report(step: Step) -> str:
    goal = step.goal
    repeats = [f"{call} ({times}×)" for call, times in Counter(goal.progress.repeated).most_common(5)]
    report = views.paragraph(
        "Stall report",
        f"Objective: {one_line(goal.objective, 500)}",
        views.section("Tasks", views.task_lines(goal)),
        *views.result_lines(goal),
        f"Last words: {one_line(goal.conversation.last_words, 500) or 'none'}",
        views.section("What repeated", repeats) or "What repeated: turns without a tool call",
    )
    step.set(progress=replace(goal.progress, stall_report=report))
    return report


def forget_calls(step: Step, session: str | None = None) -> None:
    """Stop looking for a cycle among the calls so far, of one session or of all."""
    progress = step.goal.progress
    kept = {each: calls for each, calls in progress.recent_calls.items() if session not in (each, None)}
    step.set(progress=replace(progress, recent_calls=kept))


def _remember(step: Step, digest: str) -> bool:
    """Add a digest to the recent ones, and tell whether it is new."""
    progress = step.goal.progress
    others = tuple(seen for seen in progress.seen if seen != digest)
    step.set(progress=replace(progress, seen=(*others[1 - REMEMBERED :], digest)))
    return len(others) == len(progress.seen)


def _watch_for_cycle(step: Step, event: ToolCalled) -> None:
    recent = step.goal.progress.recent_calls
    calls = (*recent.get(event.session, ())[1 - LONGEST_CYCLE * INTERRUPT_ROUNDS :], event.digest)
    step.set(progress=replace(step.goal.progress, recent_calls={**recent, event.session: calls}))
    rounds = _rounds(calls)
    if rounds >= INTERRUPT_ROUNDS:
        forget_calls(step, event.session)
        step.log(Kind.INTERRUPT, f"{rounds} rounds of the same calls and results: {event.summary}")
        conversation.tell_next_wake(
            step, f"A turn was cut short for repeating itself ({event.summary}). Do something else."
        )
        loop.halt(step, event.session, Halt.CYCLE)
    elif rounds == NUDGE_ROUNDS > _rounds(calls[:-1]):
        step.log(Kind.NUDGE, f"{rounds} rounds of the same calls and results: {event.summary}")
        step.steer(
            event.session,
            f"[goal] You have made the same calls {rounds} times, with the same results. Change your "
            "approach. To wait for something, call goal_wait and end your turn.",
        )


def _watch_for_polling(step: Step, event: ToolCalled) -> None:
    progress = step.goal.progress
    polls = not event.edits and any(not work.foreground for work in step.goal.work)
    recent = (*progress.recent_inputs[1 - 2 * POLLS :], event.summary) if polls else ()
    if recent.count(event.summary) == POLLS:
        recent = ()
        step.log(Kind.NUDGE, f"{POLLS} looks at a running job: {event.summary}")
        step.steer(
            event.session,
            "[goal] Don't poll a running job. End your turn, and you will be woken when it ends.",
        )
    step.set(progress=replace(progress, recent_inputs=recent))


def _rounds(calls: Sequence[str]) -> int:
    """How often the latest calls have gone round a short cycle."""
    most = 0
    for length in range(1, LONGEST_CYCLE + 1):
        run = length
        while run < len(calls) and calls[-run - 1] == calls[-run - 1 + length]:
            run += 1
        most = max(most, run // length)
    return most
