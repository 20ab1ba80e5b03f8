"""Model calls that the guard makes for itself: the judge, and the summary for a compaction."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from goaltui.guard import prompts
from goaltui.guard.engine.events import Judged
from goaltui.guard.engine.inputs import SHORT_TEXT
from goaltui.guard.engine.machines.loop import JUDGE_SECONDS
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, Place
from goaltui.text import clip, plain

CALLS_FOR_JUDGE = 20
SUMMARY_SECONDS = 300


class _Answer(BaseModel, str_strip_whitespace=True):
    answer: Literal["continue", "complete", "needs_human", "give_up"]
    text: str = Field(min_length=1)


async def judge(context: Context, goal: Goal, round_: int) -> None:
    prompt = plain(prompts.judge(goal, context.store.ledger.calls(goal.id, last=CALLS_FOR_JUDGE)))
    try:
        async with asyncio.timeout(JUDGE_SECONDS):
            text = await context.host.generate(goal, prompt, context.options(goal).model)
        # Models like to wrap JSON in a code fence.
        given = _Answer.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        event = Judged(round_, given.answer, clip(plain(given.text), SHORT_TEXT))
    except ValidationError:
        event = Judged(round_, "give_up", "its answer could not be read")
    except (HostError, TimeoutError) as error:
        event = Judged(round_, "give_up", plain(str(error)) or "it didn't answer in time")
    context.apply(goal.id, event)


async def summarise(context: Context, place: Place, transcript: str) -> str:
    """Write the summary for a compaction. An empty one leaves that to the host."""
    goal = context.goal_at(place)
    if not goal or not goal.active or not (model := context.options(goal).model):
        return ""
    try:
        async with asyncio.timeout(SUMMARY_SECONDS):
            return (await context.host.generate(goal, prompts.summary(plain(transcript)), model)).strip()
    except (HostError, TimeoutError) as error:
        context.log(Kind.PROBLEM, f"{model} wrote no summary, so the host does: {error or 'time-out'}", goal)
        return ""
