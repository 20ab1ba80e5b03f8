"""One night is played again and again, each time with a failure at the next of its writes."""

import contextlib
import errno
import itertools
import json
import random
import re
import shutil
import sqlite3

import pytest

from goaltui.guard.model.goal import Status
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.runtime import notifier
from goaltui.guard.store.database import StoreError
from goaltui.guard.workspace import catalog
from goaltui.guard.workspace.objects import Objects
from goaltui.guard.workspace.snapshots import SnapshotError
from tests.support.builder import commit, stored
from tests.support.simulator import HOUR, Night

CAP, STEP = 5000, 1000


class Disk:
    """Fails the nth write, and all others for a while after it."""

    def __init__(self, night, number, seconds):
        self.night, self.left, self.seconds = night, number, seconds
        self.failing = False
        self.spent = []  # At the start and at the end of the failure.

    def refuses(self):
        self.left -= 1
        if self.left == 0:
            self._switch()
            self.night.loop.call_later(self.seconds, self._switch)
        return self.failing

    def _switch(self):
        self.failing = not self.failing
        self.spent.append(self.night.session.spend.tokens)


class FailingConnection:
    """A write is a commit, or a change outside a transaction. Any statement's failure undoes as much."""

    def __init__(self, connection, disk):
        self._connection, self._disk = connection, disk

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def execute(self, statement, values=()):
        alone = not self.in_transaction and statement.startswith(("INSERT", "UPDATE", "DELETE"))
        if (alone or statement == "COMMIT") and self._disk.refuses():
            raise sqlite3.OperationalError("database or disk is full")
        return self._connection.execute(statement, values)


def fail_store(night, disk, patch):
    patch.setattr(
        night.store.database, "_connection", FailingConnection(night.store.database._connection, disk)
    )


def fail_checkpoints(night, disk, patch):
    def failing(original, error):
        def write(*arguments, **settings):
            if disk.refuses():
                raise error
            return original(*arguments, **settings)

        return write

    patch.setattr(Objects, "write", failing(Objects.write, SnapshotError("No space left on device.")))
    patch.setattr(
        catalog, "locked", failing(catalog.locked, OSError(errno.ENOSPC, "No space left on device"))
    )


def play(night, disk, notified):
    """The model edits a file, discards the edit, and then edits on until its cap."""
    discarded = []

    async def discards(turn):
        await turn.write("README.md", "A draft.\n")
        before = (night.project / "README.md").read_bytes()
        await turn.shell("git checkout -- README.md")
        if (night.project / "README.md").read_bytes() != before:
            discarded.append(before)

    async def edits(turn):
        await turn.write("notes.txt", f"Version {turn.session.spend.tokens}")
        await turn.say("More to do.")

    night.open(discards, edits)
    try:
        night.type(f"/goal Make it work --tokens {CAP}")
    except StoreError:  # The user sees that at once.
        night.wait(disk.seconds + 5)
        notified.append("the command failed")
        if not night.goal:
            night.type(f"/goal Make it work --tokens {CAP}")
    night.until(lambda: not night.store.database.failure and night.goal.deadline is None, within=HOUR)
    night.wait(5)
    disk.left = -1
    night.until(lambda: not (disk.failing or night.store.database.failure))
    night.wait(disk.seconds + 5)
    return discarded


@pytest.mark.parametrize("fail", [fail_store, fail_checkpoints])
def test_no_failed_write_loses_a_file_passes_a_cap_or_goes_untold(fail, tmp_path, monkeypatch):
    lengths, notified, ends = random.Random(13), [], set()
    commit(tmp_path / "template", {"README.md": "A project.\n"})

    async def receive(command, body):
        notified.append(json.loads(body)["reason"])
        return ""

    monkeypatch.setattr(notifier, "_run", receive)
    for number in itertools.count(1):
        notified.clear()
        (tmp_path / str(number)).mkdir()
        with contextlib.closing(Night(tmp_path / str(number))) as night, monkeypatch.context() as patch:
            shutil.copytree(tmp_path / "template", night.project, dirs_exist_ok=True)
            night.configure(notify_command="receive")
            disk = Disk(night, number, lengths.choice([0, 10]))
            fail(night, disk, patch)
            discarded = play(night, disk, notified)
            if not disk.spent:
                break
            goal, story = night.goal, (number, disk.seconds, notified, night.reasons())
            ends.add(goal.status)
            assert night.session.spend.tokens <= CAP, story
            assert disk.spent[1] <= disk.spent[0] + STEP, story
            assert goal.reason in notified, story
            if disk.spent[0] < CAP:
                assert any(
                    re.search("stopped the goal's work|can't start|command failed", each) for each in notified
                ), story
            if goal.prepared:
                assert goal.status is Status.BUDGET_LIMITED, story
                snapshots = snapshots_of(night.store, goal)
                kept = [stored(snapshots, each.tree) for each in night.store.checkpoints.of(goal.id)]
                assert set(discarded) <= {files["README.md"] for files in kept}, story
                assert goal.files.latest == snapshots.take(), story
    assert number > 8
    assert Status.BUDGET_LIMITED in ends
