import os
import shutil
from random import Random

import pytest

from goaltui.guard.engine.actions import Clear, Pause, Resume
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.request import Request
from goaltui.guard.operations import checkpoint_upkeep
from goaltui.guard.operations.checkpoint_history import history_of, snapshots_of
from goaltui.guard.operations.restoring import restore_checkpoint
from goaltui.guard.workspace.snapshots import SnapshotError
from tests.support.builder import altered, commit, stored, write
from tests.support.simulator import works


def writes(night, size):
    random = Random(1)

    def play(turn):
        write(night.project, {"output": random.randbytes(size)})
        return works(turn)

    return play


def test_middle_checkpoints_are_thinned_out_to_fit_the_limit(night):
    night.configure(checkpoint_limit_mb=1)
    night.start(writes(night, 100_000))
    sizes = []
    for count in range(2, 26):
        night.until(lambda count=count: night.goal.files.checkpoints >= count)
        sizes.append(history_of(night.store, night.goal).snapshots.objects.size())
    assert max(sizes) < 1_150_000
    history = history_of(night.store, night.goal)
    numbers = [each.number for each in history.checkpoints]
    assert (numbers[0], numbers[-1]) == (0, night.goal.files.checkpoints - 1)
    assert 3 < len(numbers) < 12
    assert all(stored(history.snapshots, each.tree) for each in history.checkpoints)


def test_a_restore_counts_as_use(builder):
    goal = builder.complete(builder.write(builder.start(), app="two\n"))
    builder.now += 31 * 86400
    restored = restore_checkpoint(builder.control, goal, 0)
    assert checkpoint_upkeep.prune(builder.store, builder.now - 30 * 86400) == []
    restore_checkpoint(builder.control, goal, restored.undo)
    assert builder.files() == {"app": "two\n"}


def each(pattern, damage):
    return lambda folder: [damage(file) for file in list(folder.glob(pattern))]


def garble(file):
    size = file.stat().st_size
    file.unlink()
    file.write_bytes(b"?" * size)
    os.utime(file, (1, 1))


DAMAGES = {
    "deleted": (shutil.rmtree, False),
    "packs garbled": (each("objects/pack/*.pack", garble), False),
    "indexes deleted": (each("objects/pack/*.idx", os.unlink), True),
    "catalog garbled": (each("catalog.sqlite", garble), True),
    "head garbled": (each("HEAD", garble), True),
}


@pytest.mark.parametrize(("damage", "loses_nothing"), DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_store_is_repaired_from_what_is_left(night, damage, loses_nothing):
    commit(night.project, {".gitignore": ".env"})
    write(night.project, {".env": "KEY=1"})
    night.start(writes(night, 10))
    night.until(lambda: night.goal.files.checkpoints == 3)
    damage(history_of(night.store, night.goal).snapshots.objects.folder)
    night.until(lambda: night.goal.files.checkpoints == 5)
    history = history_of(night.store, night.goal)
    assert all(stored(history.snapshots, each.tree) for each in history.checkpoints)
    assert (len(history.checkpoints) == 5) == (not night.log(Kind.PROBLEM)) == loses_nothing
    assert [change.path for change in history.snapshots.changes(*history.own_changes())] == ["output"]
    assert stored(history.snapshots, history.marks[0].safety_copy.tree) == {".env": b"KEY=1"}


def test_a_goal_whose_start_is_lost_is_blocked_and_can_start_anew(night):
    night.start(writes(night, 10))
    night.until(lambda: night.goal.files.checkpoints == 2)
    shutil.rmtree(night.store.snapshot_folder)
    night.until(lambda: night.goal.status is Status.BLOCKED and not night.goal.turn)
    assert "first checkpoint is lost" in night.goal.reason
    night.act(Resume())
    turns = night.goal.turns
    night.until(lambda: night.goal.turns > turns + 1)
    history = history_of(night.store, night.goal)
    before, _ = history.own_changes(since=history.number_of(night.goal.files.base))
    assert before == night.goal.files.base


def test_pruning_spares_what_other_goals_need(builder):
    old = builder.complete(builder.write(builder.start(), app="two\n"))
    paused = builder.apply(builder.write(builder.start(), app="three\n"), Pause())
    queued = builder.control.enqueue(Request(objective="Later"), str(builder.project)).goal
    assert checkpoint_upkeep.prune(builder.store, builder.now + 1) == [old]
    assert builder.store.goals.ids() == {paused.id, queued.id}
    assert not builder.store.checkpoints.of(old.id)
    snapshots = snapshots_of(builder.store, old)
    snapshots.collect(grace_seconds=0)
    assert stored(snapshots, old.files.latest)["app"] == b"two\n"  # The paused goal began there.
    with pytest.raises(SnapshotError):
        stored(snapshots, old.files.base)


def test_pruning_spares_an_inherited_first_checkpoint(builder):
    old = builder.complete(builder.write(builder.start(), app="two\n"))
    builder.store.goals.save(altered(builder.start(), base=old.files.base))
    checkpoint_upkeep.prune(builder.store, builder.now + 1)
    snapshots = snapshots_of(builder.store, old)
    snapshots.collect(grace_seconds=0)
    assert stored(snapshots, old.files.base)["app"] == b"one\n"


def test_pruning_the_last_goal_frees_its_snapshots_even_if_the_project_is_gone(builder):
    goal = builder.apply(builder.start(), Clear())
    (builder.project / "app").unlink()
    builder.project.rmdir()
    assert checkpoint_upkeep.prune(builder.store, builder.now) == []
    assert checkpoint_upkeep.prune(builder.store, builder.now + 1) == [goal]
    with pytest.raises(SnapshotError):
        stored(snapshots_of(builder.store, goal), goal.files.latest)
