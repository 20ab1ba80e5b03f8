"""`goaltui report`."""

import time
from dataclasses import asdict

import click

from goaltui.cli.common import DAY_SECONDS, choose, existing_store, id_argument, json_option, say, say_json
from goaltui.report import build, overview


@click.command()
@id_argument
@json_option
def report(wanted: str | None, as_json: bool) -> None:
    """Tell what became of one goal or, without an ID, of all in the last 24 hours."""
    now = time.time()
    with existing_store() as store:
        goals = store.goals.all(ended_since=now - DAY_SECONDS) if wanted is None else [choose(store, wanted)]
        goals.sort(key=lambda goal: (goal.started or now, goal.place))
        reports = [build(store, goal, now) for goal in goals]
    if as_json:
        say_json([asdict(each) for each in reports] if wanted is None else asdict(reports[0]))
    else:
        say(overview(reports).rstrip() or "No goals in the last 24 hours. `goaltui status --all` lists all.")
