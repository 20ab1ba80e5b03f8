"""Previews a commit or a merge, with a message to edit, and then carries it out."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

from goaltui.dashboard.widgets.dialogs import Confirm, Prompt
from goaltui.dashboard.widgets.feedback import spawn, tell
from goaltui.dashboard.widgets.summary import title
from goaltui.dashboard.widgets.view import View
from goaltui.guard.control import Control
from goaltui.guard.model.goal import Goal
from goaltui.guard.operations import landing
from goaltui.guard.runtime.merge_checks import check_merge
from goaltui.report import landings

T = TypeVar("T")
_LISTED = 8  # Files, so that the preview fits above the message.


async def commit(view: View, goal: Goal) -> None:
    planned = await _aside(view, lambda control: landing.plan_commit(control.store, goal))
    if not planned.plan.committed:
        tell(view, "There is nothing to commit.")
        return

    async def carry_out(message: str) -> None:
        made = await _aside(view, lambda control: landing.commit(control, planned, message))
        tell(view, f"Committed as {made[:10]} on {planned.plan.branch}.")

    _preview(view, "Commit", planned, "", carry_out)


async def merge(view: View, goal: Goal) -> None:
    try:
        planned = await _aside(view, lambda control: landing.plan_merge(control.store, goal))
        tell(view, "Running the checks on the merged files…")
        checked = await _aside(view, lambda control: check_merge(control, planned), stoppable=True)
    except landing.SendBackError as error:
        if not landing.can_be_sent_back(goal):
            raise
        _offer_to_send_back(view, goal, error)
        return

    async def carry_out(message: str) -> None:
        done = await _aside(view, lambda control: landing.merge(control, planned, message))
        tell(view, landings.merged(planned, *done))

    _preview(view, "Merge", planned, checked, carry_out)


def _preview(
    view: View, verb: str, planned: landing.Landing, checked: str, then: Callable[[str], Awaitable[None]]
) -> None:
    body = f"{checked}\n{landings.preview(verb, planned, _LISTED)}".strip()
    dialog = Prompt(f"{verb}: {title(planned.goal)}", body, then)
    dialog.hints = f"enter {verb.lower()}s · ctrl+j new line · esc cancels"
    dialog.editor.text = planned.message
    view.app.clear_notifications()
    view.app.push_screen(dialog)


def _offer_to_send_back(view: View, goal: Goal, error: landing.SendBackError) -> None:
    async def send_back() -> None:
        view.announce(await _aside(view, lambda control: landing.send_back(control, goal, error.problem)))

    body = f"{error}\n\nThe goal can go on from your present files, and resolve this."
    view.app.clear_notifications()
    view.app.push_screen(
        Confirm(f"Send back: {title(goal)}", body, "Send back", lambda: spawn(view, send_back))
    )


async def _aside(view: View, job: Callable[[Control], Awaitable[T]], *, stoppable: bool = False) -> T:
    """Runs a job on a thread and a connection of its own. A stoppable one ends when the dashboard does."""
    unwanted = threading.Event()

    async def run(control: Control) -> T:
        task = asyncio.ensure_future(job(control))
        if stoppable:
            watcher = asyncio.ensure_future(asyncio.to_thread(unwanted.wait))
            watcher.add_done_callback(lambda _: task.cancel())
        try:
            return await task
        finally:
            unwanted.set()

    try:
        return await view.board.act_slowly(lambda control: asyncio.run(run(control)))
    finally:
        unwanted.set()
