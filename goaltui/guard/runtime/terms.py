"""Holds a goal's terms against what the host offers. Not every place that sets or amends a goal can."""

from goaltui.guard.engine import vetting
from goaltui.guard.engine.events import Noted
from goaltui.guard.engine.inputs import InputError
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime.context import Context


async def refusal(context: Context, goal: Goal, session: str) -> str:
    """Say why the host can't serve the goal's terms, or return an empty string."""
    catalog = await context.host.catalog(goal.directory, session)
    try:
        vetting.vet(goal, catalog, context.options(goal))
    except InputError as error:
        return str(error)
    return ""


async def adopt(context: Context, goal: Goal, model: str) -> None:
    """Switch the session's model, if one is given. Amended terms that the host can't serve stop the goal."""
    if not (cause := await refusal(context, goal, goal.session)):
        await context.host.switch(goal, goal.session, model=model)
        return
    reason = f"the amended terms can't work: {cause}"
    if context.control.goal(goal.id).open:
        context.block(goal.id, reason)
    else:
        context.apply(goal.id, Noted(Kind.PROBLEM, reason))
