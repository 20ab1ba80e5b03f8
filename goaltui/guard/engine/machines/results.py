"""The results: what the checks and the measure say of each turn that changed files.

    Assessing -> Reverting

The next wake waits for an assessment. A goal with a measure keeps a change only if it is better, and is
`Reverting` while any other is taken back. That also happens after the goal has ended.
"""

import zlib
from dataclasses import replace

from goaltui.guard.engine.effects import Assess, Revert
from goaltui.guard.engine.events import Assessed, AssessmentFailed, AssessmentWanted, FilesSeen, Reverted
from goaltui.guard.engine.machines import conversation, files, loop, plateau, status
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.journal import CheckpointKind, Kind
from goaltui.guard.model.moves import Move, allows
from goaltui.guard.model.results import Assessing, Attempt, Measure, Results, Reverting, Score
from goaltui.guard.model.states import Hold
from goaltui.guard.wording import scores
from goaltui.text import one_line, some_of

SHARE_OF_TIME = 0.1  # The checks between turns take at most this much of the goal's time.
KEPT_ATTEMPTS = 100
KEPT_GREENED = 300
RUNS_OF_A_COMMAND = 6  # No assessment runs a check or the measure more often.


def is_due(goal: Goal, now: float) -> bool:
    """Whether the files have to be assessed before the next wake."""
    results = goal.results
    if goal.rules.measure:
        return not results.mending and (not results.score or goal.files.final != results.tree)
    assessed = results.tree or goal.baseline_tree or goal.files.base
    cost = results.seconds + sum(run.seconds for run in goal.proof.runs)
    affordable = cost <= SHARE_OF_TIME * (now - (goal.started or now))
    return bool(goal.checks) and goal.files.final not in (None, assessed) and affordable


def begin(step: Step) -> None:
    if not step.goal.results.state:
        state = Assessing(step.next_serial(), step.now)
        step.set(results=replace(step.goal.results, state=state))
        step.effects.append(Assess(state.number))


def wanted(step: Step, event: AssessmentWanted) -> None:
    if not step.goal.results.mending:
        begin(step)


def assessed(step: Step, event: Assessed) -> None:
    results, measure = step.goal.results, step.goal.rules.measure
    if not (isinstance(results.state, Assessing) and results.state.number == event.number):
        return
    files.seen(step, FilesSeen(event.after, "after the guard's runs", CheckpointKind.AFTER_TURN))
    seconds = results.seconds + max(0, step.now - results.state.since)
    step.set(results=replace(results, state=None, tree=event.after, seconds=seconds))
    if not measure:
        _note_tests(step, event)
    elif not results.score:
        _note_start(step, measure, event)
    elif event.foreign:
        score = replace(results.score, best=event.reading or results.score.best, tree=event.after)
        step.set(results=replace(step.goal.results, score=score))
    elif event.tree != results.score.tree:
        _weigh_attempt(step, measure, results.score, event)


def _note_tests(step: Step, event: Assessed) -> None:
    results = step.goal.results
    digests = [f"{zlib.crc32(test.encode()):x}" for test in event.green]
    if new := [digest for digest in digests if digest not in results.greened]:
        plateau.advance(step)
    step.set(
        results=replace(results, greened=(*results.greened, *new)[-KEPT_GREENED:], failing=event.failing)
    )
    changes = [
        f"{what}: {some_of(tests)}"
        for what, tests in (("turned green", event.green), ("broke", event.broken))
        if tests
    ]
    step.log(Kind.RESULT, "; ".join(changes) or "no test turned green, and none broke")
    if changes:
        conversation.tell_next_wake(step, f"The guard ran the checks. Tests that {'; that '.join(changes)}")


def _note_start(step: Step, measure: Measure, event: Assessed) -> None:
    if not event.reading:
        _give_up(step, f"`{one_line(measure.command)}` gives no number to improve: {event.problem}")
        return
    score = Score(start=event.reading, best=event.reading, tree=event.after)
    step.set(results=replace(step.goal.results, score=score))
    step.log(Kind.RESULT, f"the number starts at {scores.reading(event.reading)}")


def _weigh_attempt(step: Step, measure: Measure, score: Score, event: Assessed) -> None:
    reading, rejection = event.reading, event.problem
    if event.broken:
        rejection = f"it broke {some_of(event.broken)}"
    elif reading and not measure.improves(score.best, reading):
        has_gained = measure.gain(score.best.value, reading.value) > 0
        rejection = "the gain is within the noise" if has_gained else "it is no better"
    attempt = Attempt(
        number=score.attempts[-1].number + 1 if score.attempts else 1,
        time=step.now,
        tree=event.tree,
        value=reading.value if reading else None,
        rejection=one_line(rejection, 300),
        words=one_line(step.goal.conversation.last_words, 100) if not step.goal.turn else "",
    )
    score = replace(score, attempts=(*score.attempts[1 - KEPT_ATTEMPTS :], attempt))
    step.log(Kind.RESULT, scores.attempt_line(attempt))
    if reading and not rejection:
        score = replace(score, best=reading, tree=event.after)
        step.set(results=replace(step.goal.results, score=score, failing=event.failing))
        plateau.advance(step)
        return
    state = Reverting(step.next_serial(), step.now, event.tree)
    step.set(results=replace(step.goal.results, score=score, state=state))
    step.effects.append(Revert(state.number))
    if step.goal.turn:
        step.steer(step.goal.session, f"[goal] Your last change was taken back: {attempt.rejection}.")


def reverted(step: Step, event: Reverted) -> None:
    results = step.goal.results
    if not (isinstance(results.state, Reverting) and results.state.number == event.number and results.score):
        return
    files.seen(step, FilesSeen(event.tree, "the best files put back", CheckpointKind.REVERT))
    score = replace(results.score, tree=event.tree)
    step.set(results=replace(results, state=None, tree=event.tree, score=score))
    if event.spared:
        step.log(Kind.NOTE, f"left as they are, since others changed them: {some_of(event.spared)}")


def failed(step: Step, event: AssessmentFailed) -> None:
    results = step.goal.results
    if not (results.state and results.state.number == event.number):
        return
    if step.goal.breakdown:  # The user knows, and the files are assessed anew after the repair.
        step.set(results=replace(results, state=None, tree=None))
    else:
        _give_up(step, event.cause)


def _give_up(step: Step, cause: str) -> None:
    """End an assessment without a result. A goal with a measure can't go on without one."""
    goal = step.goal
    tree = None if goal.active and goal.rules.measure else goal.files.final
    step.set(results=replace(goal.results, state=None, tree=tree))
    if not goal.rules.measure:
        step.log(Kind.PROBLEM, cause)
    elif allows(goal, Move.BLOCK):
        status.deactivate(step, Move.BLOCK, cause)
    else:
        cause = f"the best files may not be in place: {cause}"
        step.alert(cause, f"Goal {goal.status}, but {cause}")


def deadline(step: Step) -> float | None:
    goal = step.goal
    if not goal.results.state:
        return None
    runs = RUNS_OF_A_COMMAND * (len(goal.checks) + 1)
    return goal.after_awake(goal.results.state.since, step.options.longest_runs(runs))


def set_back(step: Step, seconds: float) -> None:
    results = step.goal.results
    if results.state:
        step.set(results=replace(results, state=replace(results.state, since=results.state.since - seconds)))


def follow(step: Step) -> None:
    """Bring the results into line with the rest of the goal, at the end of every step."""
    before, goal, results = step.before, step.goal, step.goal.results
    if results.score and goal.worktree and goal.worktree.catch_up:
        step.set(results=replace(results, state=None, mending=True))
    elif goal.rules.measure != before.rules.measure or (before.status is Status.COMPLETED and goal.active):
        step.set(results=Results(seconds=results.seconds))
    elif (due := deadline(step)) and step.now >= due:
        _give_up(step, "the guard's runs didn't end in time")
    elif isinstance(results.state, Assessing) and goal.turn and not before.turn and results.score:
        step.set(results=replace(results, state=None))  # The model is about to change the files again.
    elif results.state and not goal.rules.measure and (goal.turn or not goal.active):
        step.set(results=replace(results, state=None))
    goal = step.goal
    has_just_ended = goal.ended and not goal.turn and (before.watched or not before.ended)
    if has_just_ended and goal.results.score and is_due(goal, step.now) and not before.results.state:
        begin(step)
    lacks_start = goal.rules.measure and not goal.results.score
    if goal.active and lacks_start and goal.turn and not (goal.measuring or goal.breakdown):
        begin(step)  # The goal was set during a turn, whose tool calls wait for the start to be measured.
    if not step.goal.results.state and goal.loop.holds_for(Hold.RESULTS):
        loop.decide_soon(step)
