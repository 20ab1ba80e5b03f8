"""Looks up in the project what the engine needs to know for an amendment."""

from pathlib import Path

from goaltui.guard.engine.actions import Amend
from goaltui.guard.model.amendment import Amendment
from goaltui.guard.model.goal import Goal
from goaltui.guard.proof.discovery import find_checks
from goaltui.guard.proof.gates.protected import census
from goaltui.guard.workspace.snapshots import Snapshots
from goaltui.paths import search_path


def action_for(amendment: Amendment, goal: Goal, snapshots: Snapshots) -> Amend:
    """Make the action that carries an amendment out. This blocks on git, and needs no store."""
    rules = goal.rules
    suites: tuple[str, ...] = ()
    if rules.checks and not amendment.applied_to("checks", rules.checks):
        suites = tuple(find_checks(Path(goal.directory), {"PATH": search_path(goal.origin.search_path)}))
    protect, protected = amendment.applied_to("protect", rules.protect), goal.files.protected
    if goal.prepared and protect != rules.protect:
        # What has already happened to files that stay protected must not be forgotten.
        present, wanted = census(snapshots, rules.protect), census(snapshots, protect)
        kept = set(rules.protect) <= set(protect)
        protected = wanted | {
            top: names for top, names in protected.items() if kept and present.get(top) != names
        }
    return Amend(amendment, suites, protected)
