"""Model calls that the guard makes for itself: the judges, and the summary for a compaction."""

import asyncio
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, StrictBool, ValidationError

from goaltui.guard import prompts
from goaltui.guard.engine.events import Judged, PlateauJudged
from goaltui.guard.engine.inputs import SHORT_TEXT
from goaltui.guard.engine.machines.loop import JUDGE_SECONDS
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import HostError, Place
from goaltui.guard.workspace.history import History
from goaltui.text import clip, plain, some_of

CALLS_FOR_JUDGE = 20
DIFF_BYTES = 12_000
SUMMARY_SECONDS = 300
Form = TypeVar("Form", bound=BaseModel)


class _Answer(BaseModel, str_strip_whitespace=True):
    answer: Literal["continue", "complete", "needs_human", "give_up"]
    text: str = Field(min_length=1)


class _Closer(BaseModel, str_strip_whitespace=True):
    closer: StrictBool
    why: str = ""


async def judge(context: Context, goal: Goal, round_: int) -> None:
    prompt = prompts.judge(goal, context.store.ledger.calls(goal.id, last=CALLS_FOR_JUDGE))
    try:
        given = await _ask(context, goal, prompt, _Answer)
        event = Judged(round_, given.answer, clip(plain(given.text), SHORT_TEXT))
    except HostError as error:
        event = Judged(round_, "give_up", plain(str(error)))
    context.apply(goal.id, event)


async def judge_plateau(context: Context, goal: Goal, number: int) -> None:
    changes = await asyncio.to_thread(_changes, history_of(context.store, goal))
    prompt = prompts.plateau(goal, context.store.ledger.calls(goal.id, last=CALLS_FOR_JUDGE), changes)
    try:
        given = await _ask(context, goal, prompt, _Closer)
        event = PlateauJudged(number, given.closer, given.why)
    except HostError as error:
        event = PlateauJudged(number, False, str(error))
    context.apply(goal.id, event)


def _changes(history: History) -> str:
    before, now = history.own_changes()
    files = (
        f"{each.path} ({each.kind}, +{each.added} -{each.removed})"
        for each in history.snapshots.changes(before, now)
    )
    return f"{some_of(files, 100) or 'none'}\n{history.snapshots.diff(before, now, limit=DIFF_BYTES)}"


async def _ask(context: Context, goal: Goal, prompt: str, form: type[Form]) -> Form:
    """Get an answer in JSON. Raises `HostError`."""
    try:
        async with asyncio.timeout(JUDGE_SECONDS):
            text = await context.host.generate(goal, plain(prompt), context.options(goal).model)
        # Models like to wrap JSON in a code fence.
        return form.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        raise HostError("its answer could not be read") from None
    except TimeoutError:
        raise HostError("it didn't answer in time") from None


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
