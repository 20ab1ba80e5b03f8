"""Stores that released versions wrote. A sample is never changed: a new format adds one of its own."""

import json
import shutil
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from goaltui.guard.control import Control
from goaltui.guard.engine.actions import Resume
from goaltui.guard.model.goal import Status
from goaltui.guard.operations import checkpoint_history
from goaltui.guard.store.store import Store
from tests.support.builder import stored


def contents(store):
    """All that a store holds, with every default spelled out."""
    goals = store.goals.all()
    return to_jsonable_python(
        {
            "goals": goals,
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
    """Less the fields that have been added since."""
    if isinstance(frozen, dict) and isinstance(found, dict):
        return {key: shaped_like(found.get(key), value) for key, value in frozen.items()}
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
    assert shaped_like(contents(store), frozen) == frozen


def test_its_checkpoints_can_be_read_and_its_goals_go_on(store):
    [done], [paused] = store.goals.with_status(Status.COMPLETED), store.goals.with_status(Status.PAUSED)
    files = stored(checkpoint_history.snapshots_of(store, done), done.tree)
    assert files["notes.md"] == "Résumé 完了\n".encode()
    assert Control(store).apply(paused.id, Resume()).goal.active
