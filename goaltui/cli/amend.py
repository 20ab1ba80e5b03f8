"""`goaltui amend`."""

import time
from dataclasses import replace

import click

from goaltui.cli.common import VerbatimCommand, choose, current_folder, existing_store, say
from goaltui.cli.steering import wake_guard
from goaltui.config import configured_control
from goaltui.guard.commands.amendments import parse_amendment
from goaltui.guard.operations.amending import action_for
from goaltui.guard.operations.checkpoint_history import snapshots_of


@click.command(cls=VerbatimCommand, options_metavar="ID [OBJECTIVE] [FLAGS]")
def amend(arguments: list[str]) -> None:
    """Change the terms of a goal that is neither completed nor cleared.

    An objective, or --file PATH, takes the place of the old one. Without an objective, the ID can be left out
    if only one goal fits.

    \b
    Add, as for `goaltui start`:
      --check, --protect, --ignore, --allow-write, --allow, --review
    \b
    Replace:
      --turns, --tokens, --cost, --for, --until, --model
    \b
    Remove:
      --remove-check CMD, and likewise for the other five
      --remove-cap turns|tokens|cost|for|until
      --remove-model, --no-review, --unbounded
    """
    named = bool(arguments) and not arguments[0].startswith("-")
    with existing_store() as store:
        goal = choose(
            store, arguments[0] if named else None, lambda goal: not goal.final and not goal.replaced
        )
        amendment = parse_amendment(arguments[named:], time.time(), current_folder())
        action = replace(action_for(amendment, goal, snapshots_of(store, goal)), in_terminal=True)
        outcome = configured_control(store).apply(goal.id, action)
        say(outcome.reply)
        if outcome.goal.active:
            wake_guard(store, goal)
