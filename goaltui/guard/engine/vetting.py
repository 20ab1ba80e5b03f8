"""Holds a new goal's terms against what the host offers, so that a slip shows now and not at night."""

import difflib
from collections.abc import Collection

from goaltui.guard.engine.inputs import InputError
from goaltui.guard.model.catalog import Catalog
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.options import Options
from goaltui.guard.wording import views


def vet(goal: Goal, catalog: Catalog, options: Options) -> list[str]:
    """Raise `InputError` for terms that can't work. Return a warning about each that works only in part."""
    rules = goal.rules
    for reviewer in rules.reviewers:
        _require("agent", reviewer, catalog.agents, "Check the name, or run `goaltui install`.")
    if rules.agent:
        _require("main agent", rules.agent, catalog.agents - catalog.subagents, "Check the name.")
    if rules.model:
        _require("model", rules.model, catalog.models, "`opencode models` lists them.")
    warnings = [
        f"OpenCode has no model named {model}, which fallbackModels lists."
        for model in options.fallback_models
        if model not in catalog.models
    ]
    model = rules.model or ("" if rules.agent else catalog.model)  # An agent may have a model of its own.
    if goal.caps.cost is not None and model in catalog.unpriced:
        if goal.caps.only_cost:
            raise InputError(f"{views.no_price(model)}. Add another cap, such as --tokens 2M or --for 8h.")
        warnings.append(f"{views.no_price(model)}. The other caps hold.")
    return warnings


def _require(kind: str, name: str, known: Collection[str], fix: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, sorted(known), n=1, cutoff=0.8)
        raise InputError(
            f"OpenCode has no {kind} named {name}. {f'Did you mean {close[0]}?' if close else fix}"
        )
