"""When the store, the checkpoints or the project's folder fail, the work stops, aloud, and goes on later."""

import shutil
import sqlite3

import pytest

from goaltui import disk_space
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from goaltui.guard.store.store import Store
from goaltui.guard.wording import views
from goaltui.guard.workspace.objects import Objects
from goaltui.guard.workspace.snapshots import SnapshotError
from tests.support.simulator import HOUR, MINUTE, works


async def edits(turn):
    await turn.write("notes.txt", f"Version {turn.session.spend.tokens}")
    await works(turn)


def at_work(night):
    session = night.start(edits, flags="--tokens 15k")
    night.until(lambda: len(session.prompts) == 2)
    return session


def stands_still(night, seconds=2 * MINUTE):
    """Let time pass, and insist that the model takes no more than the step in hand."""
    before = night.session.spend.tokens
    night.wait(seconds)
    assert night.session.spend.tokens <= before + night.host.step_spend.tokens


def ends_at_its_cap(night):
    night.wait(3 * MINUTE)
    assert night.goal.status is Status.BUDGET_LIMITED
    assert night.session.spend.tokens == night.goal.spend.tokens == 15_000


def lock(night):
    night.store.database.run("PRAGMA busy_timeout = 0")
    other = sqlite3.connect(night.store.database.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    return other


def test_a_locked_store_is_named_and_waited_out(night, notified):
    session = at_work(night)
    other = lock(night)
    stands_still(night)
    [told] = notified
    assert "database is locked" in told
    assert told in session.notices
    other.close()
    ends_at_its_cap(night)
    assert "locked" in night.reasons(Kind.PROBLEM)[0]
    assert night.reasons(Kind.RECOVERY)[0].startswith("the store works again, after 2m")
    assert not any("slept" in reason for reason in night.reasons())


def test_a_store_that_fails_again_is_reported_again_but_not_at_once(night, notified):
    session = night.start(lambda turn: turn.think(HOUR))
    night.until(lambda: session.call_heard)
    for _ in range(3):
        other = lock(night)
        night.wait(20)
        other.close()
        night.wait(20)
    assert len(notified) == 1
    other = lock(night)
    stands_still(night, 20 * MINUTE)
    assert len(notified) == 2
    other.close()
    night.wait(5)


def test_an_esc_while_the_store_is_down_still_pauses(night):
    session = night.start(lambda turn: turn.think(HOUR))
    night.until(lambda: session.call_heard)
    other = lock(night)
    night.wait(MINUTE)
    session.interrupt()
    night.wait(MINUTE)
    other.close()
    night.wait(MINUTE)
    assert night.goal.status is Status.PAUSED


@pytest.mark.parametrize("made_anew", [False, True])
def test_a_deleted_store_is_written_back(night, notified, made_anew):
    at_work(night)
    for file in night.store.folder.glob("goals.sqlite3*"):
        file.unlink()
    if made_anew:  # As by a dashboard that starts.
        Store(night.store.folder).close()
    ends_at_its_cap(night)
    assert "has been moved, deleted or replaced" in notified[0]
    with Store(night.store.folder) as reader:
        assert reader.goals.all() == [night.goal]
        assert reader.log.after(0)[0].reason == "Make it work"


def test_a_deleted_state_folder_stops_the_goal_aloud_and_keeps_its_record(night, notified):
    at_work(night)
    shutil.rmtree(night.store.folder)
    night.wait(3 * MINUTE)
    assert night.session.spend.tokens <= 15_000
    assert night.goal.ended
    assert "has been moved, deleted or replaced" in " ".join(notified)
    with Store(night.store.folder) as reader:
        assert reader.goals.all() == [night.goal]


def test_a_damaged_store_is_left_as_it_is_and_the_goal_outlives_it(night, notified):
    at_work(night)
    path = night.store.database.path
    night.store.database.run("PRAGMA wal_checkpoint(TRUNCATE)")
    rubbish = path.read_bytes()[:4096].ljust(path.stat().st_size, b"?")
    path.write_bytes(rubbish)
    night.store.database.run("PRAGMA shrink_memory")
    stands_still(night)
    assert "is damaged" in notified[0]
    assert path.rename(path.with_name("damaged")).read_bytes() == rubbish
    night.wait(5)
    assert night.goal.caps.tokens == 15_000
    night.wait(3 * MINUTE)
    assert night.goal.ended
    assert night.session.spend.tokens <= 15_000


def test_a_moved_project_is_not_made_anew(night, notified):
    at_work(night)
    elsewhere = night.project.rename(night.project.with_name("elsewhere"))
    stands_still(night)
    assert not night.project.exists()
    [told] = notified
    assert f"{night.project} has been moved or deleted" in told
    assert "moved or deleted" in views.needs_user(night.goal)
    elsewhere.rename(night.project)
    ends_at_its_cap(night)


def test_a_disk_that_is_nearly_full_stops_the_work_before_a_write_fails(night, notified, monkeypatch):
    at_work(night)
    with monkeypatch.context() as full:
        full.setattr(disk_space, "free_bytes", lambda path: 3_000_000)
        stands_still(night)
        assert "has only 3 MB free" in notified[0]
        night.type("Why did you stop?")
        stands_still(night)
    assert len(notified) == 1
    ends_at_its_cap(night)


def test_without_checkpoints_the_work_stops_and_a_time_cap_still_falls(night, notified, monkeypatch):
    def fail(*_, **__):
        raise SnapshotError("No space left on device.")

    session = night.start(edits, flags="--for 2m")
    night.until(lambda: session.prompts)
    monkeypatch.setattr(Objects, "write", fail)
    night.wait_for(Kind.PROBLEM, "no checkpoint can be taken: No space left")
    stands_still(night)
    assert (night.goal.status, views.needs_user(night.goal)) == (Status.BUDGET_LIMITED, night.goal.reason)
    assert ["No space left" in notified[0], "time limit" in notified[1]] == [True, True]
