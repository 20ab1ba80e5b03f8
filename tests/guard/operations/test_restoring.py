import pytest

from goaltui import report
from goaltui.guard.engine.actions import Pause
from goaltui.guard.model.states import InTurn
from goaltui.guard.operations import restoring
from goaltui.guard.workspace.snapshots import SnapshotError
from tests.support.builder import altered


def test_restoring_an_earlier_goal_can_be_undone_and_leaves_its_story(builder):
    first = builder.complete(builder.write(builder.start(), app="two\n"))
    builder.complete(builder.write(builder.start(), app="three\n", later="later\n"))
    assert restoring.preview_restore(builder.control, first, 1).is_empty
    plan = restoring.preview_restore(builder.control, first, 1, whole=True)
    assert (plan.write, plan.delete) == (["app"], ["later"])
    restored = restoring.restore_checkpoint(builder.control, first, 1, whole=True)
    assert restored.done == plan
    assert builder.files() == {"app": "two\n"}
    told = report.build(builder.store, builder.control.goal(first.id), builder.now)
    assert told.verified
    assert [change.path for change in told.observed.files] == ["app"]
    restoring.restore_checkpoint(builder.control, first, restored.undo)
    assert builder.files() == {"app": "three\n", "later": "later\n"}


def test_what_a_goal_ignores_is_left_alone(builder):
    goal = builder.apply(builder.write(builder.start(ignore=("data",)), app="two\n", data="kept"), Pause())
    restoring.restore_checkpoint(builder.control, goal, 0)
    assert builder.files() == {"app": "one\n", "data": "kept"}


def test_no_restore_while_anything_works_in_the_project(builder):
    goal = builder.complete(builder.write(builder.start(), app="two\n"))
    other = builder.start()
    with pytest.raises(restoring.RestoreRefusedError, match=f"{other.id} is active"):
        restoring.restore_checkpoint(builder.control, goal, 0)
    builder.store.goals.save(
        altered(builder.apply(other, Pause()), state=InTurn(started=builder.now, free=True))
    )
    with pytest.raises(restoring.RestoreRefusedError, match="still running"):
        restoring.restore_checkpoint(builder.control, goal, 0)
    with pytest.raises(SnapshotError, match="no checkpoint -1"):
        restoring.restore_checkpoint(builder.control, goal, -1)
    assert builder.files() == {"app": "two\n"}
