"""`goaltui commit` and `goaltui merge`."""

import asyncio

import click

from goaltui.cli.common import choose, existing_store, id_argument, say, yes_option
from goaltui.cli.steering import wake_guard
from goaltui.config import configured_control
from goaltui.errors import GoaltuiError
from goaltui.guard.control import Control
from goaltui.guard.model.goal import Goal
from goaltui.guard.operations import landing
from goaltui.guard.operations.worktree_removal import Removal
from goaltui.guard.runtime.merge_checks import check_merge
from goaltui.report import landings

_message_option = click.option("-m", "--message", help="The commit message, in place of the proposed one.")


@click.command()
@id_argument
@yes_option
@_message_option
def commit(wanted: str | None, yes: bool, message: str | None) -> None:
    """Commit a goal's own changes, and nothing else.

    It previews first. Your other changes, staged or not, stay as they are.
    """
    with existing_store() as store:
        control, goal = configured_control(store), choose(store, wanted, lambda goal: goal.can_commit)
        planned = asyncio.run(landing.plan_commit(store, goal))
        say(landings.preview("Commit", planned))
        if not planned.plan.committed:
            say("There is nothing to commit.")
            return
        agreed = _agreed("Commit", planned.message if message is None else message, yes)
        made = asyncio.run(landing.commit(control, planned, agreed))
    say(f"Committed as {made[:10]} on {planned.plan.branch}.")


@click.command()
@id_argument
@yes_option
@_message_option
@click.option("--send-back", is_flag=True, help="On a conflict or a failing check, send the goal back.")
def merge(wanted: str | None, yes: bool, message: str | None, send_back: bool) -> None:
    """Land a worktree goal's changes on the present branch, if its checks pass on the merged files.

    It previews first. Your uncommitted work stays in place, and out of the commit. On a conflict or a failing
    check it changes nothing, and offers to send the goal back to resolve that.
    """
    with existing_store() as store:
        control, goal = configured_control(store), choose(store, wanted, lambda goal: goal.can_merge)
        if goal.worktree and not goal.own_worktree:  # An earlier run may have left the worktree.
            kept_for = Removal.of(store, goal, goal.worktree).carry_out()
            say(f"Goal {goal.id} is merged already. {landings.removal(goal.worktree.folder, kept_for)}")
            return
        try:
            planned = asyncio.run(landing.plan_merge(store, goal))
            say(landings.preview("Merge", planned))
            say("Running the checks on the merged files…", err=True)
            say(asyncio.run(check_merge(control, planned)))
        except landing.SendBackError as error:
            if not landing.can_be_sent_back(goal):
                raise
            say(str(error), err=True)
            _offer_to_send_back(control, goal, error.problem, agreed=send_back, ask=not yes)
            raise click.exceptions.Exit(1) from None
        agreed = _agreed("Merge", planned.message if message is None else message, yes)
        say(landings.merged(planned, *asyncio.run(landing.merge(control, planned, agreed))))


def _offer_to_send_back(control: Control, goal: Goal, problem: str, *, agreed: bool, ask: bool) -> None:
    if agreed or (ask and _answer("Send the goal back to resolve this? [y]es, [n]o", "yn") == "y"):
        say(f"{goal.id}: {asyncio.run(landing.send_back(control, goal, problem)).reply}")
        wake_guard(control.store, goal)
    else:
        say(f"`goaltui merge {goal.id} --send-back` has the goal resolve this.", err=True)


def _agreed(verb: str, message: str, yes: bool) -> str:
    """Return the message, once the user has accepted it."""
    while not yes:
        say("\n".join(["", *(f"    {line}" for line in message.splitlines()), ""]))
        answer = _answer(f"{verb}? [y]es, [e]dit the message, [n]o", "yen")
        if answer == "n":
            raise GoaltuiError("Nothing was changed. Answer y, or add --yes.")
        if answer == "e":
            message = click.edit(message, require_save=False) or ""
        yes = answer == "y"
    return message


def _answer(question: str, letters: str) -> str:
    try:
        letter = str(click.prompt(question, default="n", show_default=False)).strip().lower()[:1]
    except click.Abort:  # There is nobody to ask.
        click.echo()
        return "n"
    return letter if letter and letter in letters else "n"
