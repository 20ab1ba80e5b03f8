"""Takes a claim through the gates and past its reviewers."""

import asyncio

from goaltui.errors import GoaltuiError
from goaltui.guard.engine import claims, events
from goaltui.guard.engine.effects import Interrupt
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Fault
from goaltui.guard.model.proof import Claim, Examination, Gate, GateName, GateState
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.proof.brief import brief
from goaltui.guard.proof.examine import examine, run_checks
from goaltui.guard.proof.own_runs import Shell, shell_for
from goaltui.guard.runtime.checkpointer import Checkpointer
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import Ending, HostError
from goaltui.guard.wording import prompts
from goaltui.text import one_line

REVIEW_TRIES = 2
CLOCK_LOOK_SECONDS = 1


class Completion:
    def __init__(self, context: Context, checkpoints: Checkpointer) -> None:
        self._context = context
        self._checkpoints = checkpoints

    async def settle(self, goal_id: str, number: int) -> str:
        """The answer to the claim."""
        context, key = self._context, (goal_id, number)
        goal = context.control.goal(goal_id)
        if not goal.claim or goal.claim.number != number:
            return claims.DROPPED
        task = context.claims[key] = context.spawn(self._settle(goal, goal.claim), goal)
        try:
            await asyncio.wait([task])
        finally:
            del context.claims[key]
        return claims.DROPPED if task.cancelled() else task.result()

    async def _settle(self, goal: Goal, claim: Claim) -> str:
        context = self._context
        examination = await self._examine(goal, claim)
        await self._checkpoints.record(goal, "claim of completion", in_turn=bool(goal.turn))
        outcome = context.apply(goal.id, events.Examined(claim.number, examination))
        goal = outcome.goal
        if not goal.claim or goal.claim.number != claim.number:
            return outcome.reply
        problems = await self._review(goal, goal.claim)
        tree = await self._checkpoints.fingerprint(goal, keep=False)
        return context.apply(goal.id, events.ReviewEnded(claim.number, tree, "; ".join(problems))).reply

    async def _examine(self, goal: Goal, claim: Claim) -> Examination:
        context = self._context
        try:
            async with context.lock_for(goal.id):  # A background run may just have ended.
                survey = await context.host.survey(goal, thorough=False)
            return await examine(
                goal,
                claim.evidence,
                context.store.ledger.calls(goal.id, since=goal.phase_started),
                snapshots_of(context.store, goal),
                await self._shell(goal),
                subagents=len(survey.subagents),
                by_user=claim.by_user,
            )
        except Exception as error:  # Any failure to evaluate is a refusal.
            context.report(error, goal)
            summary = f"the gates could not be evaluated: {one_line(str(error))}"
            return Examination(
                tree=None, gates=(Gate(GateName.CHECKS, GateState.FAIL, summary),), runs=goal.runs
            )

    async def _shell(self, goal: Goal) -> Shell:
        context = self._context
        return shell_for(goal, context.options(goal), await context.host.environment(goal))

    async def _review(self, goal: Goal, claim: Claim) -> list[str]:
        """Hear the reviewers, and return why any of them gave no verdict."""
        context = self._context
        if not (reviewers := claims.reviewers_to_hear(goal)):
            return []
        calls = context.store.ledger.calls(goal.id, since=goal.phase_started)
        try:
            text = await asyncio.to_thread(brief, goal, claim, calls, snapshots_of(context.store, goal))
        except GoaltuiError as error:
            return [f"the review could not be prepared: {error}"]
        causes = await asyncio.gather(*(self._hear(goal, claim, reviewer, text) for reviewer in reviewers))
        return [
            f"{name} gave no verdict: {cause}" for name, cause in zip(reviewers, causes, strict=True) if cause
        ]

    async def _hear(self, goal: Goal, claim: Claim, reviewer: str, text: str) -> str:
        context = self._context
        try:
            session = await context.host.open_review(goal, reviewer, context.options(goal).model)
            context.apply(goal.id, events.SessionJoined(session, reviewer))
            try:
                return await self._press_for_verdict(goal, claim, session, text)
            except asyncio.CancelledError:
                context.spawn(context.host.carry_out(goal, Interrupt((session,))), goal)
                raise
        except HostError as error:
            return str(error)

    async def _press_for_verdict(self, goal: Goal, claim: Claim, session: str, text: str) -> str:
        context, tries = self._context, 0
        while True:
            fault = self._fault(goal, await context.host.converse(goal, session, text))
            if session not in context.control.goal(goal.id).reviewing:
                return ""
            # A malformed request, or one for an unknown model, won't get better by waiting.
            if fault and fault.provider and fault.kind not in ("invalid-request", "no-route"):
                text = prompts.review_again()
                retry_at = context.apply(goal.id, events.ReviewDelayed(claim.number, fault)).goal.retry_at
                await self._sleep_until(retry_at or 0)
            elif (tries := tries + 1) < REVIEW_TRIES:
                text = prompts.review_again()
            else:
                return one_line(fault.message) if fault else "it ended its turn without calling goal_verdict"

    async def _sleep_until(self, moment: float) -> None:
        """In short stretches, as the event loop's clock stops while the machine sleeps."""
        while (left := moment - self._context.now()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(min(left, CLOCK_LOOK_SECONDS))

    def _fault(self, goal: Goal, ending: Ending) -> Fault | None:
        timeout = self._context.options(goal).stream_timeout_sec
        if timeout and ending.silent_for >= timeout:
            return Fault("the model went silent", provider=True, kind="silence")
        return ending.fault

    async def recheck(self, goal: Goal) -> None:
        context = self._context
        runs = await run_checks(goal, snapshots_of(context.store, goal), await self._shell(goal))
        if goal.open:
            await self._checkpoints.record(goal, "checks run again", in_turn=bool(goal.turn))
        context.apply(goal.id, events.Rechecked(runs))
