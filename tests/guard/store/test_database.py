import sqlite3
import stat
import subprocess
import sys
from contextlib import suppress

import pytest

from goaltui.guard.control import Control
from goaltui.guard.engine.actions import AddTask
from goaltui.guard.model.request import Request
from goaltui.guard.store.database import StoreError
from goaltui.guard.store.store import Store
from goaltui.paths import STORE_FILE

WRITER = """
import sys, time
from pathlib import Path
from goaltui.guard.control import Control
from goaltui.guard.engine.actions import AddTask
from goaltui.guard.store.store import Store

control = Control(Store(Path(sys.argv[1]), wal_checkpoints=True))
for number in range(10**6):
    control.apply(sys.argv[2], AddTask(f"{sys.argv[3]} {number}"))
    print(f"{sys.argv[3]} {number}", flush=True)
    time.sleep(0.002)  # SQLite has no queue for its lock, so a writer that never rests can starve the other.
"""


@pytest.fixture
def goal(tmp_path):
    with Store(tmp_path / "state") as store:
        return Control(store).start(Request(objective="Work"), str(tmp_path), "ses_1").goal


def run_sql(statement):
    def spoil(file):
        connection = sqlite3.connect(file, isolation_level=None)
        connection.execute(statement)
        connection.close()

    return spoil


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_the_files_are_private(tmp_path, goal):
    with Store(tmp_path / "state") as store:
        Control(store).apply(goal.id, AddTask("One"))
        assert {
            stat.S_IMODE(path.stat().st_mode) & 0o77 for path in [store.folder, *store.folder.iterdir()]
        } == {0}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (run_sql("PRAGMA user_version = 99"), "written by a newer goaltui"),
        (run_sql("PRAGMA user_version = 0"), "is not a goaltui store"),
        (run_sql("UPDATE goals SET state = '{\"id\":'"), "is damaged: goal .* can't be read"),
        (lambda file: file.write_bytes(b"Not a database at all. " * 400), "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "is damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_named_and_left_alone(tmp_path, goal, spoil, cause):
    file = tmp_path / "state" / STORE_FILE
    spoil(file)
    before = file.read_bytes()
    with pytest.raises(StoreError, match=cause), Store(file.parent) as store:
        Control(store).apply(goal.id, AddTask("One"))
    assert file.read_bytes() == before


def test_bookkeeping_is_all_or_nothing_and_leaves_later_commits_durable(tmp_path, goal):
    with Store(tmp_path / "state") as store:
        durability = store.database.run("PRAGMA synchronous")
        with suppress(KeyError), store.bookkeeping():
            assert store.database.run("PRAGMA synchronous") < durability
            store.remove(goal.id)
            raise KeyError
        assert store.goals.ids() == {goal.id}
        assert store.database.run("PRAGMA synchronous") == durability


def test_writers_that_race_and_are_killed_lose_nothing_that_they_reported(tmp_path, goal):
    command = [sys.executable, "-c", WRITER, tmp_path / "state", goal.id]
    writers = [subprocess.Popen([*command, name], stdout=subprocess.PIPE, text=True) for name in "ab"]
    reported = []
    for writer in writers:
        with writer:
            reported += [writer.stdout.readline().strip() for _ in range(20)]
            writer.kill()
    with Store(tmp_path / "state") as store:
        tasks = store.goals.get(goal.id).tasks
        assert set(reported) <= {task.title for task in tasks}
        assert len(tasks) == len({task.id for task in tasks}) == len(store.log.after()) - 1
