"""`goaltui install`, `uninstall` and `doctor`."""

from collections.abc import Sequence
from pathlib import Path

import click

from goaltui import paths
from goaltui.cli.common import current_folder, existing_store, goal_line, say
from goaltui.guard.model.goal import NEED_A_GUARD
from goaltui.guard.workspace.project import project_root
from goaltui.setup import install as installer

_project_option = click.option(
    "--project", is_flag=True, help="For this project alone, in its .opencode folder."
)
_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")


@click.command()
@_project_option
@_dry_run_option
def install(project: bool, dry_run: bool) -> None:
    """Put the bridge, agents and commands into OpenCode's folders.

    It edits no config, keeps files that you have changed, and can be repeated.
    """
    _show(installer.install(_root(project), dry_run), dry_run)
    if not dry_run:
        say("Installed. Type /goal in OpenCode, or run `goaltui start <objective>`.")


@click.command()
@_project_option
@_dry_run_option
def uninstall(project: bool, dry_run: bool) -> None:
    """Take the bridge, agents and commands out of OpenCode's folders. Files that you have changed stay."""
    root = _root(project)
    steps = installer.uninstall(root, dry_run)
    _show(steps, dry_run)
    if not steps:
        say("Nothing is installed in this project." if project else "Nothing is installed for all projects.")
    elif not dry_run:
        say(f"Uninstalled. Goals and checkpoints stay in {paths.state_folder()}.")
        with existing_store() as store:
            for goal in store.goals.with_status(*NEED_A_GUARD):
                if root is None or Path(goal.workspace.root) == root:
                    say(f"Without a bridge, this goal can't go on: {goal_line(goal)}", err=True)


@click.command()
def doctor() -> None:
    """Check OpenCode, the bridge, the guard, the store and the options. Exits 1 if anything fails."""
    from goaltui.setup.doctor import Level, examine  # Installing needs no HTTP client.

    failed = False
    for finding in examine(current_folder(), existing_store):
        say(f"{finding.level:4}  {finding.topic:8}  {finding.text}")
        failed |= finding.level is Level.FAIL
    if failed:
        raise click.exceptions.Exit(1)


def _root(project: bool) -> Path | None:
    return project_root(current_folder()) if project else None


def _show(steps: Sequence[installer.Step], dry_run: bool) -> None:
    for step in steps:
        if step.action is not installer.Action.UNCHANGED:
            say(f"{step.action}: {step.path}")
    if dry_run:
        say("This was a dry run, so nothing was changed.")
