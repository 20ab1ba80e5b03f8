"""The engine's entry: a goal, an input and the time go in; a goal, log lines and effects come out."""

from collections.abc import Callable
from typing import Any

from goaltui.guard.engine import actions, amending, events, opening, stalling, steering, turns, watching
from goaltui.guard.engine.machines import (
    asking,
    baseline,
    breakdown,
    budget,
    claim,
    containment,
    conversation,
    files,
    jobs,
    plateau,
    proof,
    results,
    steps,
    tasks,
    worktree,
)
from goaltui.guard.engine.step import Outcome, Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.options import Options

HANDLERS: dict[type, Callable[[Step, Any], None]] = {
    actions.Start: opening.start,
    actions.Enqueue: opening.enqueue,
    actions.Reorder: opening.reorder,
    actions.Pause: steering.pause,
    actions.Resume: steering.resume,
    actions.Retry: steering.retry,
    actions.Amend: amending.amend,
    actions.Block: steering.block,
    actions.Clear: steering.clear,
    actions.SetNextStep: steering.set_next_step,
    actions.Wait: steering.wait,
    actions.Say: steering.say,
    actions.AddTask: tasks.add,
    actions.UpdateTask: tasks.update,
    actions.Complete: claim.complete,
    actions.Recheck: proof.recheck,
    events.Dequeued: opening.dequeued,
    events.KeptWaiting: opening.kept_waiting,
    events.WorktreeMade: worktree.made,
    events.Committed: worktree.committed,
    events.Merged: worktree.merged,
    events.Prepared: opening.prepared,
    events.Probed: containment.probed,
    events.SandboxFailed: containment.failed,
    events.Advised: lambda step, event: step.steer(event.session, event.text),
    events.BaseLost: watching.base_lost,
    events.Superseded: steering.superseded,
    events.UserWrote: steering.user_wrote,
    events.SessionDeleted: steering.session_deleted,
    events.SessionJoined: lambda step, event: budget.join(step, event.session),
    events.SessionIdle: turns.session_idle,
    events.ModelCalling: turns.model_calling,
    events.Metered: turns.metered,
    events.TurnEnded: turns.turn_ended,
    events.ModelSpoke: conversation.model_spoke,
    events.Compacted: conversation.compacted,
    events.ToolStarted: steps.tool_started,
    events.ToolCalled: turns.tool_called,
    events.FilesSeen: files.seen,
    events.Asked: asking.asked,
    events.Answered: asking.answered,
    events.WorkSeen: jobs.seen,
    events.WorkEnded: jobs.ended,
    events.Flooded: jobs.flooded,
    events.HostRetrying: turns.host_retrying,
    events.BrokeDown: breakdown.began,
    events.Repaired: breakdown.ended,
    events.StoreRepaired: breakdown.store_repaired,
    events.Tick: watching.tick,
    events.Recovered: watching.recovered,
    events.Slept: watching.slept,
    events.Noted: lambda step, event: step.log(event.kind, event.reason),
    events.BaselineTaken: baseline.taken,
    events.Examined: claim.examined,
    events.ReviewerJoined: claim.reviewer_joined,
    events.VerdictGiven: claim.verdict_given,
    events.ReviewerStopped: claim.reviewer_stopped,
    events.FilesConfirmed: claim.files_confirmed,
    events.ClaimFailed: claim.failed,
    events.Rechecked: proof.rechecked,
    events.AssessmentWanted: results.wanted,
    events.Assessed: results.assessed,
    events.Reverted: results.reverted,
    events.AssessmentFailed: results.failed,
    events.PlateauJudged: stalling.plateau_judged,
    events.Judged: stalling.judged,
}


def advance(goal: Goal, event: actions.Action | events.Event, now: float, options: Options) -> Outcome:
    """Take one step. An action may be refused with a `GoaltuiError`; an event never is."""
    step = Step(goal, now, options, event if isinstance(event, actions.Action) else None)
    HANDLERS[type(event)](step, event)
    claim.follow(step)
    breakdown.forget(step)
    baseline.follow(step)
    results.follow(step)
    jobs.follow(step)
    worktree.follow(step)
    timers = [budget.time_limit(step.goal), claim.deadline(step), baseline.deadline(step)]
    timers += [results.deadline(step), plateau.deadline(step)]
    if step.goal.watched:
        timers += [step.goal.loop.look_at, *asking.deadlines(step)]
    step.set(deadline=min((timer for timer in timers if timer is not None), default=None))
    return step
