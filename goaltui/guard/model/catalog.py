"""The models and agents that a host offers in one directory."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Catalog:
    """A model is named `provider/model`, with `#variant` after it if it has one."""

    models: frozenset[str]
    unpriced: frozenset[str] = frozenset()  # The models whose use the host counts as free.
    agents: frozenset[str]
    subagents: frozenset[str] = frozenset()  # The agents that can't run a main session.
    model: str = ""  # The one that a goal gets unless it names another. Empty if that isn't known.
