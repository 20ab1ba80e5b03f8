"""Helpers that the commands share: opening the store, finding a goal by its ID, and printing."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from goaltui import paths
from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Goal
from goaltui.guard.store.store import Store
from goaltui.text import first_line, one_line, plain

DAY_SECONDS = 24 * 3600
_MOST_LISTED = 10

id_argument = click.argument("wanted", metavar="[ID]", required=False)
yes_option = click.option("-y", "--yes", is_flag=True, help="Don't ask.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class VerbatimCommand(click.Command):
    """Passes its arguments on as typed, so that one parser reads flags here and in slash commands."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--help" in args or "-h" in (args[:1] + args[-1:]):
            return super().parse_args(ctx, ["--help"])
        ctx.params["arguments"] = args
        return []

    def invoke(self, ctx: click.Context) -> Any:
        from goaltui.guard.commands.tokenizer import UsageError  # `status` needs no parser.

        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(plain(str(error)), ctx) from error


@contextmanager
def existing_store() -> Iterator[Store]:
    """Open the store, or an empty temporary one if there is none, so that reading creates nothing."""
    if (paths.state_folder() / paths.STORE_FILE).exists():
        with Store() as store:
            yield store
    else:
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
            yield store


def choose(store: Store, wanted: str | None, fits: Callable[[Goal], bool] = lambda goal: True) -> Goal:
    """Find the goal that an ID names or, without one, the only goal that fits."""
    if wanted is None:
        goals = store.goals.all()
        if not goals:
            raise GoaltuiError("There are no goals. `goaltui start <objective>` starts one.")
        # A lone goal that doesn't fit gets the command's own refusal, which says why.
        found = goals if len(goals) == 1 else [goal for goal in goals if fits(goal)]
        if not found:
            raise GoaltuiError("No goal is in a state for this. `goaltui status --all` lists them.")
    else:
        name = plain(wanted).strip()
        found = store.goals.named(name) if name else []
        if not found:
            raise GoaltuiError(f"There is no goal “{one_line(name, 60)}”. `goaltui status --all` lists them.")
    if len(found) > 1:
        lines = "".join(f"\n  {goal_line(goal)}" for goal in found[-_MOST_LISTED:])
        raise GoaltuiError(f"{len(found)} goals fit. Give the ID of one:{lines}")
    return found[0]


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise GoaltuiError("The current folder has been deleted. Change to one that exists.") from None


def goal_line(goal: Goal) -> str:
    return f"{goal.id}  {goal.status}  {first_line(goal.objective, 80)}"


def say(text: str, *, err: bool = False) -> None:
    click.echo(plain(text), err=err)


def say_json(value: object) -> None:
    click.echo(json.dumps(_with_plain_texts(value), indent=2))


def _with_plain_texts(value: object) -> object:
    match value:
        case str():
            return plain(value)
        case dict():
            return {key: _with_plain_texts(each) for key, each in value.items()}
        case list() | tuple():
            return [_with_plain_texts(each) for each in value]
    return value
