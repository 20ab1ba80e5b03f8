"""The engine's front door: (goal, event, now) in; the new goal, its log lines and its effects out."""

from collections.abc import Callable
from typing import Any

from goaltui.guard.engine import (
    actions,
    asking,
    caps,
    claims,
    events,
    opening,
    progress,
    stalling,
    steering,
    tasks,
    turns,
    watching,
)
from goaltui.guard.engine.step import Outcome, Step
from goaltui.guard.engine.timers import scheduled
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor
from goaltui.guard.model.options import Options

HANDLERS: dict[type, Callable[[Step, Any], None]] = {
    actions.Pause: steering.pause,
    actions.Resume: steering.resume,
    actions.Retry: steering.retry,
    actions.Block: steering.block,
    actions.Clear: steering.clear,
    actions.SetNextStep: steering.set_next_step,
    actions.Wait: steering.wait,
    actions.Say: steering.say,
    actions.Reorder: steering.reorder,
    actions.AddTask: tasks.add,
    actions.UpdateTask: tasks.update,
    actions.Complete: claims.complete,
    actions.Recheck: claims.recheck,
    events.Dequeued: opening.dequeued,
    events.Prepared: opening.prepared,
    events.Replaced: opening.replaced,
    events.UserWrote: steering.user_wrote,
    events.SessionDeleted: steering.session_deleted,
    events.SessionJoined: turns.session_joined,
    events.SessionIdle: turns.session_idle,
    events.ModelCalling: turns.model_calling,
    events.ModelSpoke: turns.model_spoke,
    events.TurnEnded: turns.turn_ended,
    events.Compacted: turns.compacted,
    events.Metered: caps.metered,
    events.ToolCalled: progress.tool_called,
    events.FilesSeen: progress.files_seen,
    events.Asked: asking.asked,
    events.Answered: asking.answered,
    events.Tick: watching.tick,
    events.WorkSeen: watching.work_seen,
    events.WorkEnded: watching.work_ended,
    events.Recovered: watching.recovered,
    events.Slept: watching.slept,
    events.Noted: watching.noted,
    events.Examined: claims.examined,
    events.Rechecked: claims.rechecked,
    events.VerdictGiven: claims.verdict_given,
    events.ReviewDelayed: claims.review_delayed,
    events.ReviewEnded: claims.review_ended,
    events.Judged: stalling.judged,
}


def advance(goal: Goal, event: actions.Action | events.Event, now: float, options: Options) -> Outcome:
    """Leaves `goal` as it is. An action may be refused with a `GoaltuiError`; an event never is."""
    step = Step(goal, now, options, event.actor if isinstance(event, actions.Action) else Actor.GUARD)
    HANDLERS[type(event)](step, event)
    return scheduled(step)
