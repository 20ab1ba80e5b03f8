"""`goaltui diff`, `checkpoints`, `restore` and `prune`."""

import sys
import time

import click

from goaltui.cli.common import choose, existing_store, goal_line, id_argument, say, yes_option
from goaltui.config import configured_control
from goaltui.errors import GoaltuiError
from goaltui.guard.commands import quantities
from goaltui.guard.model.goal import Goal
from goaltui.guard.operations import checkpoint_history, checkpoint_upkeep, restoring
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.report.layout import change_line, changed
from goaltui.text import clock_time, counted, one_line, some_of


@click.command()
@id_argument
@click.option("--from", "first", type=int, default=0, metavar="N", help="The checkpoint to start from.")
@click.option("--to", "last", type=int, metavar="N", help="The checkpoint to end at.")
@click.option("--stat", is_flag=True, help="List the files instead.")
@click.option("--all", "whole", is_flag=True, help="Also show what changed while the goal was not working.")
def diff(wanted: str | None, first: int, last: int | None, stat: bool, whole: bool) -> None:
    """Print what a goal changed: up to its end or, while it is active or paused, up to now."""
    with existing_store() as store:
        goal = _with_checkpoints(store, wanted)
        history = checkpoint_history.history_of(store, goal)
    snapshots = history.snapshots
    if last is not None:
        old, new = history.own_changes_between(first, last)
    else:
        old, new = history.own_changes(snapshots.take() if goal.open else None, since=first)
        if history.missed_its_stop:
            say("What the goal did after its last checkpoint was not recorded.", err=True)
    everybodys_start = history.checkpoint(first).tree
    old = everybodys_start if whole else old
    if old == new:
        hint = "" if everybodys_start == new else " --all shows what others changed."
        say(f"The goal changed no file that a checkpoint holds.{hint}", err=True)
    elif stat:
        changes = snapshots.changes(old, new)
        say("\n".join([*map(change_line, changes), changed(changes)]))
    elif sys.stdout.isatty():
        say(snapshots.diff(old, new).removesuffix("\n"))
    else:
        click.echo(snapshots.objects.patch(old, new), nl=False)


@click.command()
@id_argument
def checkpoints(wanted: str | None) -> None:
    """List a goal's checkpoints, each with what changed since the one before."""
    now = time.time()
    with existing_store() as store:
        goal = _with_checkpoints(store, wanted)
        snapshots, known = checkpoint_history.snapshots_of(store, goal), store.checkpoints.of(goal.id)
    for before, each in zip([None, *known], known, strict=False):
        size = f": {changed(snapshots.changes(before.tree, each.tree))}" if before else ""
        say(f"{each.number:3}  {clock_time(each.time, now)}  {one_line(each.reason)}{size}")


@click.command()
@click.argument("wanted", metavar="ID")
@click.argument("number", metavar="N", type=int)
@yes_option
@click.option("--all", "whole", is_flag=True, help="Also undo what you and other goals have changed since.")
def restore(wanted: str, number: int, yes: bool, whole: bool) -> None:
    """Undo what a goal did to the project's files after checkpoint N.

    It previews first, and checkpoints the present so that it can be undone. A restore to 0 also brings back
    ignored data, credentials and what was staged. Commits, branches and the stash are left alone.
    """
    with existing_store() as store:
        control, goal = configured_control(store), choose(store, wanted)
        plan = restoring.preview_restore(control, goal, number, whole=whole)
        title = f"Checkpoint {number} of goal {goal.id}, in {goal.workspace.root}"
        sections = [
            views.section("Write", plan.write),
            views.section("Delete", plan.delete),
            views.section("Stage as it was", plan.restage),
            views.section("Leave alone", map(str, plan.left_alone)),
        ]
        say(views.paragraph(title, *sections, *plan.warnings))
        if plan.is_empty:
            say("There is nothing to restore.")
            return
        if not yes and not _confirmed():
            raise GoaltuiError("Nothing was restored. Answer y, or add --yes.")
        restored = restoring.restore_checkpoint(control, goal, number, whole=whole)
    done = restored.done
    tally = f"Wrote {counted(len(done.write), 'file')} and deleted {len(done.delete)}."
    say(views.paragraph(tally, *done.warnings))
    say(f"`goaltui restore {goal.id} {restored.undo}` undoes this.")
    if failed := [str(each) for each in done.left_alone if each not in plan.left_alone]:
        raise GoaltuiError(
            views.section("These were not restored. Mend the cause, and restore again", failed)
        )


@click.command()
@click.option("--older-than", required=True, metavar="AGE", help="How long ago they ended, such as 30d.")
@click.option("--dry-run", is_flag=True, help="List them, and remove nothing.")
def prune(older_than: str, dry_run: bool) -> None:
    """Remove ended goals, with their logs, checkpoints and worktrees. Open and queued goals always stay."""
    try:
        ended_before = time.time() - quantities.seconds(older_than, allow_zero=True)
    except ValueError as error:
        raise click.BadParameter(f"it needs {error}.", param_hint="--older-than") from None
    with existing_store() as store:
        gone = (checkpoint_upkeep.prunable if dry_run else checkpoint_upkeep.prune)(store, ended_before)
        spared = checkpoint_upkeep.spared(store, ended_before)
    for goal_id, obstacles in spared.items():
        say(f"Goal {goal_id} stays, since only its worktree has {some_of(obstacles)}.")
    gone = [goal for goal in gone if goal.id not in spared]
    verb = "Would remove" if dry_run else "Removed"
    say("\n".join([*map(goal_line, gone), f"{verb} {counted(len(gone), 'goal')}."]))


def _with_checkpoints(store: Store, wanted: str | None) -> Goal:
    goal = choose(store, wanted, lambda goal: goal.files.checkpoints > 0)
    if not goal.files.checkpoints:
        raise GoaltuiError(
            f"Goal {goal.id} has no checkpoints. `goaltui log {goal.id}` shows how far it came."
        )
    return goal


def _confirmed() -> bool:
    try:
        return click.confirm("Restore?")
    except click.Abort:  # There is nobody to ask.
        click.echo()
        return False
