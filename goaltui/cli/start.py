"""`goaltui start`."""

import asyncio
import os
import time
from contextlib import suppress

import click

from goaltui.cli.common import VerbatimCommand, current_folder, say
from goaltui.cli.log import POLL_SECONDS, print_after, text_line
from goaltui.config import configured_control
from goaltui.errors import GoaltuiError
from goaltui.guard.commands.flag_parser import Flag, split
from goaltui.guard.commands.flags import from_this_terminal, goal_flags, request_of
from goaltui.guard.control import Control
from goaltui.guard.engine import inputs
from goaltui.guard.engine.step import Outcome
from goaltui.guard.model.checks import Baseline
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.proof import Label
from goaltui.guard.model.request import Request
from goaltui.guard.operations.checkpoint_history import snapshots_of, too_large_notice
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.opencode.service.client import Client
from goaltui.setup import ensure_guard
from goaltui.setup.liveness import why_guard_is_absent
from goaltui.text import duration, first_line, one_line

UNATTENDED_SECONDS = 300  # Long enough for OpenCode to be restarted or upgraded.
FIRST_RUN_SECONDS = 2


@click.command(cls=VerbatimCommand, options_metavar="OBJECTIVE [FLAGS]")
def start(arguments: list[str]) -> None:
    """Start a goal in a new session in this folder, and OpenCode's service if need be.

    \b
    Caps. There are none unless you set them:
      --turns N, --tokens 100k, --cost 5, --for 8h, --until 07:00
      --unbounded        Set the default caps aside.
    \b
    Rules. Those with a value can be repeated:
      --check CMD        Must exit 0 before the goal completes.
      --no-check         Run no test command but those of --check.
      --protect GLOB     Must stay unchanged.
      --ignore GLOB      Is left out of fingerprints and checkpoints.
      --allow-write DIR  May be written to, outside the project.
      --allow CMD        May run, though it can't be undone: "dropdb shop".
      --review AGENT     Reviews in place of the default. Or --no-review.
      --no-sandbox       Lets shells use sudo, and write wherever you can.
    \b
    The objective:
      --file PATH        Is read from a file. Its unticked checkboxes become tasks.
    \b
    Who works:
      --model PROVIDER/MODEL, --agent AGENT
    \b
    A number to improve, the last one that a command prints:
      --minimize CMD     Keep only changes that lower it. Or --maximize CMD.
      --target N         The goal is proved once it is reached.
    \b
    Where and when:
      --worktree         Work in a git worktree and on a branch of its own.
      --after ID         Start once that goal has completed, from its result.
      --queue            Start once no goal in this project is active or paused.
      --wait             Show progress. Exit 0 only if verified or reviewed.
    """
    directory = current_folder()
    given = split(arguments, {**goal_flags(time.time()), "queue": Flag(), "wait": Flag()})
    request = from_this_terminal(request_of(given, directory))
    inputs.required(request.objective, "objective", inputs.LONG_TEXT)  # A refusal must leave no session.
    with Store() as store:
        control = configured_control(store)
        outcome = asyncio.run(_start_on_service(control, request, str(directory), "queue" in given.values))
        say(outcome.reply)
        limit = control.options(str(directory)).safety_copy_bytes
        if notice := too_large_notice(snapshots_of(store, outcome.goal), limit):
            say(notice)
        if "wait" not in given.values:
            if problem := _problem_of_checks(control, outcome.goal):
                say(f"Warning: {problem}. The goal goes on; `goaltui amend` changes its checks.", err=True)
            say("`goaltui` shows it live.")
            return
        try:
            goal = _wait_for(control, outcome.goal.id)
        except KeyboardInterrupt:
            say(f"\nThe goal goes on. `goaltui pause {outcome.goal.id}` stops it.", err=True)
            raise
    ending = f"Goal {goal.id} is {views.status_word(goal)}: {one_line(goal.reason, 600)}"
    if goal.label not in (Label.VERIFIED, Label.REVIEWED):
        raise GoaltuiError(f"{ending}\n`goaltui report {goal.id}` tells more.")
    say(ending)


async def _start_on_service(control: Control, request: Request, directory: str, queue: bool) -> Outcome:
    async with Client(await ensure_guard.started_service()) as client:
        try:
            await ensure_guard.load_bridge(client, directory)
            await ensure_guard.await_guard(control.store, directory)
        except ensure_guard.NoGuardError as error:
            raise ensure_guard.NoGuardError(f"{error} `goaltui doctor` checks the whole set-up.") from None
        for warning in control.vet(request, directory, await client.catalog(directory)):
            say(warning, err=True)
        if queue or control.must_wait(request, directory):
            return control.enqueue(request, directory)
        session = await client.create_session(directory, first_line(request.objective, 80))
        await client.set_environment(session, os.environ)
    return control.start(request, directory, session)


def _problem_of_checks(control: Control, goal: Goal) -> str:
    """Wait a moment for the baseline, so that the user hears of a `--check` that can't start."""
    give_up = time.monotonic() + FIRST_RUN_SECONDS
    while goal.rules.checks and goal.active and time.monotonic() < give_up:
        if isinstance(goal.baseline, Baseline):
            return goal.baseline.unstartable
        time.sleep(0.05)
        goal = control.goal(goal.id)
    return ""


def _wait_for(control: Control, goal_id: str) -> Goal:
    """Print the goal's log until it has ended and its last turn, which can change the label, is over."""
    store, position = control.store, 0
    unguarded_since: float | None = None
    while True:
        goal = control.goal(goal_id)
        position = print_after(store, goal_id, position, text_line)
        if goal.ended and not goal.at_work:
            return goal
        if goal.status is Status.PAUSED or not (cause := why_guard_is_absent(store, goal, time.time())):
            unguarded_since = None
        elif unguarded_since is None:
            unguarded_since = time.monotonic()
            say(f"Waiting for OpenCode: {cause}.", err=True)
        elif time.monotonic() - unguarded_since > UNATTENDED_SECONDS:
            raise GoaltuiError(
                f"Gave up waiting after {duration(UNATTENDED_SECONDS)}: {cause}. The goal goes on when "
                "OpenCode does. `goaltui doctor` checks the set-up."
            )
        else:
            with suppress(GoaltuiError):  # A restarted service loads no directory by itself.
                ensure_guard.wake_guard(store, goal.directory)
        time.sleep(POLL_SECONDS)
