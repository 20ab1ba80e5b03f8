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
from goaltui.guard.runtime.assessor import Assessor
from goaltui.guard.runtime.checkpointer import Checkpointer
from goaltui.guard.runtime.checks import Checks
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError

DROPPED = "The claim was dropped, because the goal changed while it was being examined. Call goal_view."


class Completion:
    def __init__(
        self, context: Context, checkpoints: Checkpointer, checks: Checks, assessor: Assessor
    ) -> None:
        self._assessor = assessor
        self._checks = checks
        self._context = context
        self._checkpoints = checkpoints

    async def answer(self, goal_id: str, number: int) -> str:
        """Wait until a claim of the model's has been decided, and return the reply to its tool call."""
        goal = await self._context.until(
            goal_id, lambda goal: not goal.open_claim or goal.open_claim.number != number
        )
        answered, text = goal.proof.answer or (None, "")
        return text if answered == number else DROPPED

    async def carry_out(self, goal: Goal, effect: effects.ClaimEffect) -> None:
        match effect, goal.claim:
            case effects.RunGates(), Checking() as claim:
                event: events.Event = events.Examined(claim.number, await self._examine(goal, claim))
                await self._checkpoints.record(goal, "claim of completion", CheckpointKind.CLAIM)
            case effects.AskReviewer() as asking, Reviewing() as claim:
                event = await self._ask(goal, claim, asking)
            case _:
                event = events.FilesConfirmed(effect.claim, await self._checkpoints.take(goal))
        self._context.apply(goal.id, event)

    async def _examine(self, goal: Goal, claim: Checking) -> Examination:
        context = self._context
        if claim.by is Actor.MODEL:
            await context.host.sibling_calls_ended(goal)
        await context.until(goal.id, lambda goal: not goal.measuring)
        goal = await self._assessor.settle(goal)
        async with context.lock_for(goal.id):  # A background run may just have ended.
            await self._checkpoints.settle(goal)
            host = await context.host.survey(goal, thorough=False)
        checker = await self._checks.checker(context.control.goal(goal.id))
        calls = context.store.ledger.calls(goal.id, since=goal.phase_started)
        examination = await examine(
            checker,
            history_of(context.store, goal),
            claim.evidence,
            calls,
            subagents=len(host.subagents),
            by_user=claim.by is Actor.USER,
        )
        return await self._assessor.confirm(goal, examination)

    async def _ask(self, goal: Goal, claim: Reviewing, asking: effects.AskReviewer) -> events.Event:
        """Give a reviewer one turn."""
        context, reviewer, options = self._context, asking.reviewer, self._context.options(goal)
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
