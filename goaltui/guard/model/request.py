"""A goal as someone asks for it, before defaults fill the gaps."""

from dataclasses import dataclass, field

from goaltui.guard.model.budget import Caps
from goaltui.guard.model.results import Measure


@dataclass(frozen=True, kw_only=True)
class Request:
    objective: str = ""
    tasks: tuple[str, ...] = ()
    caps: Caps = field(default_factory=Caps)
    unbounded: bool = False
    checks: tuple[str, ...] = ()
    no_check: bool = False
    protect: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    allow_write: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    model: str = ""
    agent: str = ""
    sandbox: bool = True
    measure: Measure | None = None
    search_path: str = ""
    worktree: bool = False
    after: str = ""  # A goal's id, or the start of one.
    reviewers: tuple[str, ...] | None = None  # None takes the default; empty is --no-review.
