"""`goaltui pause`, `resume`, `retry` and `clear`. They work on the store, so OpenCode need not run."""

import time
from dataclasses import replace

import click

from goaltui.cli.common import VerbatimCommand, choose, existing_store, id_argument, say
from goaltui.config import configured_control
from goaltui.errors import GoaltuiError
from goaltui.guard.commands.flag_parser import split
from goaltui.guard.commands.flags import goal_flags, resume_of
from goaltui.guard.commands.tokenizer import UsageError
from goaltui.guard.engine.actions import Action, Clear, Pause, Retry
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.moves import Move, allows
from goaltui.guard.store.store import Store
from goaltui.setup.liveness import live_guards


@click.command()
@id_argument
def pause(wanted: str | None) -> None:
    """Stop waking the model, until the goal is resumed."""
    _steer(wanted, Move.PAUSE, Pause())


@click.command(cls=VerbatimCommand, options_metavar="[ID] [CAPS]")
def resume(arguments: list[str]) -> None:
    """Continue a goal that is paused, blocked or out of budget.

    CAPS are granted on top of what it had: --turns 5, --tokens 100k, --cost 2, --for 1h, --until 07:00. With
    --unbounded it has none.
    """
    given = split(arguments, goal_flags(time.time()))
    if len(given.text.split()) > 1:
        raise UsageError("`goaltui resume` takes one ID, and caps such as --turns 5.")
    wanted = given.text or ("" if "" in arguments else None)  # An empty variable must not pick a goal.
    _steer(wanted, Move.RESUME, resume_of(given))


@click.command()
@id_argument
@click.option("--hint", default="", help="What the model should try this time.")
@click.option("--fresh", is_flag=True, help="Give the model a clean context. The goal need not have stalled.")
def retry(wanted: str | None, hint: str, fresh: bool) -> None:
    """Open a new phase of a stalled goal or, with a hint, of a completed one."""
    move = Move.CLEAR if fresh else Move.RETRY  # Any unfinished goal allows CLEAR.
    _steer(wanted, move, Retry(hint, fresh))


@click.command()
@id_argument
def clear(wanted: str | None) -> None:
    """Drop a goal, or take it out of the queue. Its log and checkpoints stay."""
    _steer(wanted, Move.CLEAR, Clear())


def _steer(wanted: str | None, move: Move, action: Action) -> None:
    with existing_store() as store:
        goal = choose(store, wanted, lambda goal: allows(goal, move) and not (goal.replaced or goal.final))
        outcome = configured_control(store).apply(goal.id, replace(action, in_terminal=True))
        say(f"{goal.id}: {outcome.reply}")
        if outcome.goal.active:
            wake_guard(store, goal)


def wake_guard(store: Store, goal: Goal) -> None:
    from goaltui.setup import ensure_guard  # Pausing and clearing need no HTTP client.

    try:
        ensure_guard.wake_guard(store, goal.directory)
    except GoaltuiError as error:
        if not live_guards(store, time.time()):
            say(f"Nothing is running to act on it yet. {error}", err=True)
