import pytest

from goaltui import report
from goaltui.guard.engine.actions import Clear, Pause
from goaltui.guard.model.request import Request
from goaltui.guard.model.states import InTurn
from goaltui.guard.operations import checkpoint_history, checkpoint_upkeep
from goaltui.guard.workspace.snapshots import SnapshotError
from tests.support.builder import altered, stored


def test_restoring_an_earlier_goal_can_be_undone_and_leaves_its_story(builder):
    first = builder.complete(builder.write(builder.start(), app="two\n"))
    builder.complete(builder.write(builder.start(), app="three\n", later="later\n"))
    assert checkpoint_history.preview_restore(builder.control, first, 1).is_empty
    plan = checkpoint_history.preview_restore(builder.control, first, 1, whole=True)
    assert (plan.write, plan.delete) == (["app"], ["later"])
    restored = checkpoint_history.restore_checkpoint(builder.control, first, 1, whole=True)
    assert restored.done == plan
    assert builder.files() == {"app": "two\n"}
    told = report.build(builder.store, builder.control.goal(first.id), builder.now)
    assert told.verified
    assert [change.path for change in told.observed.files] == ["app"]
    checkpoint_history.restore_checkpoint(builder.control, first, restored.undo)
    assert builder.files() == {"app": "three\n", "later": "later\n"}


def test_what_a_goal_ignores_is_left_alone(builder):
    goal = builder.apply(builder.write(builder.start(ignore=("data",)), app="two\n", data="kept"), Pause())
    checkpoint_history.restore_checkpoint(builder.control, goal, 0)
    assert builder.files() == {"app": "one\n", "data": "kept"}


def test_no_restore_while_anything_works_in_the_project(builder):
    goal = builder.complete(builder.write(builder.start(), app="two\n"))
    other = builder.start()
    with pytest.raises(checkpoint_history.RestoreRefusedError, match=f"{other.id} is active"):
        checkpoint_history.restore_checkpoint(builder.control, goal, 0)
    builder.store.goals.save(
        altered(builder.apply(other, Pause()), state=InTurn(started=builder.now, free=True))
    )
    with pytest.raises(checkpoint_history.RestoreRefusedError, match="still running"):
        checkpoint_history.restore_checkpoint(builder.control, goal, 0)
    with pytest.raises(SnapshotError, match="no checkpoint -1"):
        checkpoint_history.restore_checkpoint(builder.control, goal, -1)
    assert builder.files() == {"app": "two\n"}


def test_pruning_spares_what_other_goals_need(builder):
    old = builder.complete(builder.write(builder.start(), app="two\n"))
    paused = builder.apply(builder.write(builder.start(), app="three\n"), Pause())
    queued = builder.control.enqueue(Request(objective="Later"), str(builder.project)).goal
    assert checkpoint_upkeep.prune(builder.store, builder.now + 1) == [old]
    assert builder.store.goals.ids() == {paused.id, queued.id}
    assert not builder.store.checkpoints.of(old.id)
    snapshots = checkpoint_history.snapshots_of(builder.store, old)
    snapshots.collect(grace_seconds=0)
    assert stored(snapshots, old.files.latest)["app"] == b"two\n"  # The paused goal began there.
    with pytest.raises(SnapshotError):
        stored(snapshots, old.files.base)


def test_pruning_spares_an_inherited_first_checkpoint(builder):
    old = builder.complete(builder.write(builder.start(), app="two\n"))
    builder.store.goals.save(altered(builder.start(), base=old.files.base))
    checkpoint_upkeep.prune(builder.store, builder.now + 1)
    snapshots = checkpoint_history.snapshots_of(builder.store, old)
    snapshots.collect(grace_seconds=0)
    assert stored(snapshots, old.files.base)["app"] == b"one\n"


def test_pruning_the_last_goal_frees_its_snapshots_even_if_the_project_is_gone(builder):
    goal = builder.apply(builder.start(), Clear())
    (builder.project / "app").unlink()
    builder.project.rmdir()
    assert checkpoint_upkeep.prune(builder.store, builder.now) == []
    assert checkpoint_upkeep.prune(builder.store, builder.now + 1) == [goal]
    with pytest.raises(SnapshotError):
        stored(checkpoint_history.snapshots_of(builder.store, goal), goal.files.latest)
