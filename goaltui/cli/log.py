"""`goaltui log`."""

import json
import time
from collections.abc import Callable

import click

from goaltui.cli.common import choose, existing_store, id_argument, json_option, say
from goaltui.guard.model.journal import Actor, Decision
from goaltui.guard.store.log import LogFilter
from goaltui.guard.store.store import Store

POLL_SECONDS = 0.25
PAGE = 2000


@click.command()
@id_argument
@click.option("-f", "--follow", is_flag=True, help="Keep printing new decisions, until Ctrl-C.")
@json_option
def log(wanted: str | None, follow: bool, as_json: bool) -> None:
    """Print the guard's decisions, oldest first: those about one goal, or all."""
    with Store() if follow else existing_store() as store:
        goal_id = None if wanted is None else choose(store, wanted).id
        show = _json_line if as_json else text_line
        position = print_after(store, goal_id, 0, show)
        while follow:
            time.sleep(POLL_SECONDS)
            position = print_after(store, goal_id, position, show)


def print_after(store: Store, goal_id: str | None, position: int, show: Callable[[Decision], str]) -> int:
    """Print the decisions after a position in the log, and return the new position."""
    while page := store.log.after(position, LogFilter(goal=goal_id), PAGE):
        say("\n".join(map(show, page)))
        position = page[-1].id
    return position


def text_line(decision: Decision) -> str:
    moment = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(decision.time))
    actor = "" if decision.actor is Actor.GUARD else f" ({decision.actor})"
    reason = " ".join(decision.reason.split())
    return f"{moment}  {decision.goal or '-':8}  {decision.kind + actor:16}  {reason}"


def _json_line(decision: Decision) -> str:
    record = {
        "time": decision.time,
        "goal": decision.goal,
        "session": decision.session,
        "decision": decision.kind,
        "reason": decision.reason,
        "actor": decision.actor,
    }
    if seen := decision.signals:
        record.update(own=seen.own, fg=seen.fg, other=seen.other, queued=seen.queued, ownKnown=seen.own_known)
    return json.dumps(record)
