"""Does the slow work of a claim's stages, and reports each result to the engine."""

import asyncio

from goaltui.guard import prompts
from goaltui.guard.engine import effects, events
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Fault
from goaltui.guard.model.journal import Actor, CheckpointKind
from goaltui.guard.model.proof import Checking, Examination, Reviewing
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.proof.examine import examine
from goaltui.guard.proof.review.brief import brief
from goaltui.guard.runtime import assessor, checkpointer, checks
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError

DROPPED = "The claim was dropped, because the goal changed while it was being examined. Call goal_view."


async def answer(context: Context, goal_id: str, number: int) -> str:
    """Wait until a claim of the model's has been decided, and return the reply to its tool call."""
    goal = await context.until(goal_id, lambda goal: not goal.open_claim or goal.open_claim.number != number)
    answered, text = goal.proof.answer or (None, "")
    return text if answered == number else DROPPED


async def carry_out(context: Context, goal: Goal, effect: effects.ClaimEffect) -> None:
    match effect, goal.claim:
        case effects.RunGates(), Checking() as claim:
            event: events.Event = events.Examined(claim.number, await _examine(context, goal, claim))
            await checkpointer.record(context, goal, "claim of completion", CheckpointKind.CLAIM)
        case effects.AskReviewer() as asking, Reviewing() as claim:
            event = await _ask(context, goal, claim, asking)
        case _:
            event = events.FilesConfirmed(effect.claim, await checkpointer.take(context, goal))
    context.apply(goal.id, event)


async def _examine(context: Context, goal: Goal, claim: Checking) -> Examination:
    if claim.by is Actor.MODEL:
        await context.host.sibling_calls_ended(goal)
    await context.until(goal.id, lambda goal: not goal.measuring)
    goal = await assessor.settle(context, goal)
    async with context.lock_for(goal.id):  # A background run may just have ended.
        await checkpointer.settle(context, goal)
        host = await context.host.survey(goal, thorough=False)
    checker = await checks.checker_for(context, context.control.goal(goal.id))
    calls = context.store.ledger.calls(goal.id, since=goal.phase_started)
    examination = await examine(
        checker,
        history_of(context.store, goal),
        claim.evidence,
        calls,
        subagents=len(host.subagents),
        by_user=claim.by is Actor.USER,
    )
    return await assessor.confirm(context, goal, examination)


async def _ask(context: Context, goal: Goal, claim: Reviewing, asking: effects.AskReviewer) -> events.Event:
    """Give a reviewer one turn."""
    reviewer, options = asking.reviewer, context.options(goal)
    if asking.again:
        text = prompts.review_again()
    else:
        calls = context.store.ledger.calls(goal.id, since=goal.phase_started)
        tests = context.store.test_runs.findings(goal.id)
        text = await asyncio.to_thread(brief, goal, claim, calls, tests, history_of(context.store, goal))
    hearing = claim.hearing(reviewer)
    try:
        if not (session := hearing and hearing.session):
            session = await context.host.open_review(goal, reviewer, options.model)
            context.apply(goal.id, events.ReviewerJoined(claim.number, reviewer, session))
        ending = await context.host.converse(goal, session, text)
    except HostError as error:
        return events.ClaimFailed(claim.number, f"{reviewer} gave no verdict: {error}")
    silent = 0 < options.stream_timeout_sec <= ending.silent_for
    fault = Fault("the model went silent", provider=True, kind="silence") if silent else ending.fault
    return events.ReviewerStopped(claim.number, reviewer, fault)
