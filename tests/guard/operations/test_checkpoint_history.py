from dataclasses import replace

import pytest

from goaltui import report
from goaltui.guard.engine.actions import Clear, Pause
from goaltui.guard.model.goal import Turn
from goaltui.guard.model.request import Request
from goaltui.guard.operations import checkpoint_history
from goaltui.guard.store.store import Store
from goaltui.guard.workspace.snapshots import SnapshotError
from tests.cli.nights import night_in


@pytest.fixture
def night(tmp_path):
    with Store() as store:
        yield night_in(tmp_path, store)


def test_restoring_an_earlier_goal_can_be_undone_and_leaves_its_story(night):
    first = night.complete(night.write(night.start(), app="two\n"))
    night.complete(night.write(night.start(), app="three\n", later="later\n"))
    plan = checkpoint_history.preview_restore(night.control, first, 1)
    assert (plan.write, plan.delete) == (["app"], ["later"])
    assert checkpoint_history.restore_checkpoint(night.control, first, 1) == plan
    assert night.files() == {"app": "two\n"}
    told = report.build(night.store, night.control.goal(first.id), night.now)
    assert told.verified
    assert [change.path for change in told.observed.files] == ["app"]
    checkpoint_history.restore_checkpoint(
        night.control, first, checkpoint_history.undo_number(night.store, first)
    )
    assert night.files() == {"app": "three\n", "later": "later\n"}


def test_what_a_goal_ignores_is_left_alone(night):
    goal = night.apply(night.write(night.start(ignore=("data",)), app="two\n", data="kept"), Pause())
    checkpoint_history.restore_checkpoint(night.control, goal, 0)
    assert night.files() == {"app": "one\n", "data": "kept"}


def test_no_restore_while_anything_works_in_the_project(night):
    goal = night.complete(night.write(night.start(), app="two\n"))
    other = night.start()
    with pytest.raises(checkpoint_history.HistoryError, match=f"{other.id} is active"):
        checkpoint_history.restore_checkpoint(night.control, goal, 0)
    night.store.goals.save(replace(night.apply(other, Pause()), turn=Turn(started=night.now, free=True)))
    with pytest.raises(checkpoint_history.HistoryError, match="still running"):
        checkpoint_history.restore_checkpoint(night.control, goal, 0)
    with pytest.raises(checkpoint_history.HistoryError, match="no checkpoint -1"):
        checkpoint_history.restore_checkpoint(night.control, goal, -1)
    assert night.files() == {"app": "two\n"}


def test_pruning_spares_what_other_goals_need(night):
    old = night.complete(night.write(night.start(), app="two\n"))
    paused = night.apply(night.write(night.start(), app="three\n"), Pause())
    queued = night.control.enqueue(Request(objective="Later"), str(night.project)).goal
    assert checkpoint_history.prune(night.store, night.now + 1) == [old]
    assert night.store.goals.ids() == {paused.id, queued.id}
    assert not night.store.checkpoints.of(old.id)
    snapshots = checkpoint_history.snapshots_of(night.store, old)
    snapshots.collect(grace_seconds=0)
    assert snapshots.read(old.tree, "app") == b"two\n"  # The paused goal began there.
    with pytest.raises(SnapshotError):
        snapshots.paths(old.base_tree)


def test_pruning_spares_an_inherited_first_checkpoint(night):
    old = night.complete(night.write(night.start(), app="two\n"))
    night.store.goals.save(replace(night.start(), base_tree=old.base_tree))
    checkpoint_history.prune(night.store, night.now + 1)
    snapshots = checkpoint_history.snapshots_of(night.store, old)
    snapshots.collect(grace_seconds=0)
    assert snapshots.read(old.base_tree, "app") == b"one\n"


def test_pruning_the_last_goal_frees_its_snapshots_even_if_the_project_is_gone(night):
    goal = night.apply(night.start(), Clear())
    (night.project / "app").unlink()
    night.project.rmdir()
    assert checkpoint_history.prune(night.store, night.now) == []
    assert checkpoint_history.prune(night.store, night.now + 1) == [goal]
    with pytest.raises(SnapshotError):
        checkpoint_history.snapshots_of(night.store, goal).paths(goal.tree)
