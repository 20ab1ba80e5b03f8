"""Stores that released versions wrote. A sample is never changed: a new format adds one of its own."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from goaltui.guard.control import Control
from goaltui.guard.engine.actions import Resume
from goaltui.guard.model.goal import Status
from goaltui.guard.model.states import Sealed
from goaltui.guard.operations import checkpoint_history
from goaltui.guard.store.store import Store
from tests.support.builder import stored

RENAMED = {
    "root": "project",
    "base": "base_tree",
    "protected": "base_census",
    "latest": "tree",
    "running": "work",
    "last_turn_end": "settled",
    "next_turn_free": "free_turn",
    "told_of_plan": "plan_told",
    "made": "progressed",
    "edited": "files_changed",
    "sleep_intervals": "naps",
}
# Format 1 spelled out what the states of the loop and the claim now imply.
IMPLIED = {"activity", "doing", "since", "until", "turn", "claim", "reviewing", "wake_id", "wake_text"}
# These only served to judge the model's own test runs.
UNUSED = {"warned", "excusable", "tree_before", "tree_after"}


def as_in_format_1(goal):
    flat = {}
    for name, value in to_jsonable_python(goal).items():
        is_part = isinstance(value, dict) and name not in ("rules", "origin", "claim", "stop")
        flat |= value if is_part else {name: value}
    return (
        {"failures": 0, "fault": None, "retry_at": None}
        | {RENAMED.get(name, name): value for name, value in flat.items()}
        | {
            "model_from": goal.origin.session,
            "search_path": goal.origin.search_path,
            "label": goal.label,
            "prepared": goal.prepared,
            "replaced": goal.replaced,
            "sealed": goal.guarded and not goal.active,
            "escaped": goal.stop == Sealed(by_esc=True),
        }
    )


def contents(store, flat=False):
    """All that a store holds, with every default spelled out."""
    goals = store.goals.all()
    return to_jsonable_python(
        {
            "goals": [as_in_format_1(goal) if flat else goal for goal in goals],
            "log": store.log.after(),
            "outbox": [
                [pending.goal, type(pending.effect).__name__, pending.effect]
                for owner in sorted({store.goals.owner(goal.id) for goal in goals})
                for pending in store.outbox.pending(owner)
            ],
            "ledger": [store.ledger.calls(goal.id) for goal in goals],
            "checkpoints": [store.checkpoints.of(goal.id) for goal in goals],
            "timeline": [store.timeline.of(goal.id) for goal in goals],
        }
    )


def shaped_like(found, frozen):
    """Less the fields that have been added since, or are no longer read."""
    if isinstance(frozen, dict) and isinstance(found, dict):
        return {key: shaped_like(found.get(key), value) for key, value in frozen.items() if key not in UNUSED}
    if isinstance(frozen, list) and isinstance(found, list):
        return [shaped_like(*pair) for pair in zip(found, frozen, strict=True)]
    return found


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*.zip")), ids=lambda path: path.stem)
def store(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    with Store(tmp_path) as store:
        yield store


def test_it_opens_whole(store):
    frozen = json.loads((store.folder / "contents.json").read_bytes())
    assert {goal["status"] for goal in frozen["goals"]} == set(Status)
    if flat := "project" in frozen["goals"][0]:
        for goal, old in zip(store.goals.all(), frozen["goals"], strict=True):
            assert (bool(goal.turn), bool(goal.open_claim)) == (bool(old["turn"]), bool(old["claim"]))
        frozen["goals"] = [{name: old[name] for name in old.keys() - IMPLIED} for old in frozen["goals"]]
    assert shaped_like(contents(store, flat), frozen) == shaped_like(frozen, frozen)
    assert [file.name for file in store.folder.glob("*migration*")] == []


def test_a_migrated_store_has_the_schema_of_a_new_one(store, tmp_path):
    def schema(store):
        columns = "SELECT m.name, c.name, c.type FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c"
        return sorted(store.database.run(columns), key=str)

    with Store(tmp_path / "new") as new:
        assert schema(store) == schema(new)


KILLED_AT = """
import os, sqlite3, sys
from pathlib import Path
from goaltui.guard.store.store import Store

def connect(*arguments, connect=sqlite3.connect, **settings):
    def watch(statement):
        if sys.argv[2] in statement:
            os._exit(9)
    connection = connect(*arguments, **settings)
    connection.set_trace_callback(watch)
    return connection

sqlite3.connect = connect
Store(Path(sys.argv[1]))
"""


@pytest.mark.parametrize("statement", ["ALTER TABLE goals", "UPDATE goals", "COMMIT", "journal_mode"])
def test_a_kill_during_the_migration_loses_nothing(tmp_path, statement):
    for name in ("killed", "spared"):
        shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / name)
    assert subprocess.run([sys.executable, "-c", KILLED_AT, tmp_path / "killed", statement]).returncode == 9
    with closing(sqlite3.connect(tmp_path / "killed/goals.before-migration")) as copy:
        assert copy.execute("SELECT user_version, count(*) FROM pragma_user_version, goals").fetchone() == (
            1,
            8,
        )
    with Store(tmp_path / "killed") as killed, Store(tmp_path / "spared") as spared:
        assert contents(killed) == contents(spared)


def test_its_checkpoints_can_be_read_and_its_goals_go_on(store):
    [done], [paused] = store.goals.with_status(Status.COMPLETED), store.goals.with_status(Status.PAUSED)
    files = stored(checkpoint_history.snapshots_of(store, done), done.files.latest)
    assert files["notes.md"] == "Résumé 完了\n".encode()
    assert Control(store).apply(paused.id, Resume()).goal.active
