"""Parses what follows `amend`: a goal's own flags add or replace, and their `--remove-` forms take away."""

from collections.abc import Sequence
from pathlib import Path

from goaltui.guard.commands import flags
from goaltui.guard.commands.flag_parser import Arguments, Flag, split
from goaltui.guard.commands.tokenizer import UsageError
from goaltui.guard.model.amendment import LISTS, Amendment
from goaltui.guard.model.request import Request

EXAMPLE = '--check "npm test" --remove-protect "docs/**" --turns 40'
_LIST_FLAGS = ("check", "protect", "ignore", "allow-write", "allow", "review")
_OTHER_FLAGS = (*flags.CAPS, "unbounded", "no-review", "model", "file")
_REMOVE = "remove-"


def parse_amendment(typed: str | Sequence[str], now: float, directory: Path) -> Amendment:
    known = flags.goal_flags(now)
    known |= {_REMOVE + name: known[name] for name in _LIST_FLAGS}
    given = split(typed, known | {"remove-cap": Flag(_cap), "remove-model": Flag()})
    values = given.values
    if not given.text and not values:
        raise UsageError(f"Say what to amend: a new objective, or flags such as {EXAMPLE}")
    adding = {name: found for name, found in values.items() if not name.startswith(_REMOVE)}
    if fixed := sorted(adding.keys() - {*_LIST_FLAGS, *_OTHER_FLAGS}):
        raise UsageError(f"--{fixed[0]} is set when a goal starts, and can't be amended.")
    if "model" in values and "remove-model" in values:
        raise UsageError("--model and --remove-model contradict each other. Leave one out.")
    removing = {name: values[_REMOVE + name] for name in _LIST_FLAGS if _REMOVE + name in values}
    added = flags.terms_of(Arguments(given.text, adding), directory)
    return Amendment(
        objective=added.objective,
        tasks=added.tasks,
        added=_lists(added),
        removed=_lists(flags.terms_of(Arguments("", removing), directory)),
        no_review="no-review" in values,
        caps=added.caps,
        lifted=tuple(flags.CAPS.values() if added.unbounded else values.get("remove-cap", ())),
        model="" if "remove-model" in values else added.model or None,
    )


def _lists(terms: Request) -> dict[str, tuple[str, ...]]:
    return {name: items for name in LISTS if (items := getattr(terms, name))}


def _cap(text: str) -> str:
    if name := flags.CAPS.get(text.lower()):
        return name
    raise ValueError(f"one of {', '.join(flags.CAPS)}")
