"""A change to a goal's terms, as the user asks for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from goaltui.guard.model.budget import Caps

# The rules that are lists, by their names in `Rules`, with the word for one item.
LISTS = {
    "checks": "check",
    "protect": "protected path",
    "ignore": "ignored path",
    "allow_write": "writable folder",
    "allow": "allowed command",
    "reviewers": "reviewer",
}


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """Whatever is left at its default stays as it is."""

    objective: str = ""
    tasks: tuple[str, ...] = ()
    added: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By the names in `LISTS`.
    removed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    no_review: bool = False
    caps: Caps = field(default_factory=Caps)  # Each takes the place of the cap of its kind.
    lifted: tuple[str, ...] = ()  # The caps to remove, by their names in `Caps`.
    model: str | None = None  # Empty leaves the session its own.

    def applied_to(self, name: str, items: tuple[str, ...]) -> tuple[str, ...]:
        """Give one of the lists as this amendment leaves it."""
        kept = (item for item in items if item not in self.removed.get(name, ()))
        return tuple(dict.fromkeys([*kept, *self.added.get(name, ())]))
