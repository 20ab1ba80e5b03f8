"""Has the host follow a goal's amended terms."""

from goaltui.guard.engine import vetting
from goaltui.guard.engine.actions import Block
from goaltui.guard.engine.events import Noted
from goaltui.guard.engine.inputs import InputError
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.runtime.context import Context


async def adopt(context: Context, goal: Goal, model: str) -> None:
    """Switch the session's model, if one is given. Terms that the host can't serve stop the goal."""
    catalog = await context.host.catalog(goal.directory, goal.session)
    try:
        vetting.vet(goal, catalog, context.options(goal))
    except InputError as error:
        reason = f"the amended terms can't work: {error}"
        is_open = context.control.goal(goal.id).open
        context.apply(goal.id, Block(reason, actor=Actor.GUARD) if is_open else Noted(Kind.PROBLEM, reason))
    else:
        await context.host.switch(goal, goal.session, model=model)
