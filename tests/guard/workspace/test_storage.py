"""Disk use, company and kills."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from goaltui.guard.workspace import objects
from goaltui.guard.workspace.snapshots import SnapshotError, Snapshots
from tests.support.builder import stored, write


def size(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def test_storage_is_private(snapshots, storage):
    snapshots.take()
    assert {folder.stat().st_mode & 0o777 for folder in (storage, *storage.iterdir())} == {0o700}


def test_disk_follows_what_changed_and_what_is_pinned(project, snapshots, storage):
    empty = snapshots.take()
    write(project, {"bulk": Random(1).randbytes(1_000_000), "a": "1"})
    first = snapshots.take()
    before = size(storage)
    write(project, {"a": "2"})
    (project / "bulk").rename(project / "moved")
    second = snapshots.take()
    assert size(storage) - before < 5_000

    for owner, tree in [("one", empty), ("one", first), ("two", first)]:
        snapshots.keep(owner, tree)
    snapshots.collect()
    assert stored(snapshots, second)["a"] == b"2"
    snapshots.forget("two")
    snapshots.collect(grace_seconds=0)
    assert stored(snapshots, first)["a"] == b"1"
    with pytest.raises(SnapshotError, match="pruned"):
        stored(snapshots, second)["a"]
    snapshots.forget("one")
    snapshots.collect(grace_seconds=0)
    assert size(storage) < 100_000
    assert snapshots.take() == second
    assert len(stored(snapshots, second)["moved"]) == 1_000_000


def test_folders_with_one_key_share_their_objects(tmp_path, storage):
    one, two = (Snapshots(tmp_path / name, storage, key="shared") for name in ("one", "two"))
    for each in (one, two):
        write(each.root, {"bulk": Random(1).randbytes(1_000_000), "name": each.root.name})
    trees = [one.take(), two.take(), one.take()]
    assert [stored(two, tree)["name"] for tree in trees] == [b"one", b"two", b"one"]
    assert size(storage) < 1_200_000


def test_many_packs_are_merged_without_loss(project, snapshots, storage, monkeypatch):
    monkeypatch.setattr(objects, "_MAX_PACKS", 4)
    trees = []
    for number in range(12):
        write(project, {"a": str(number)})
        trees.append(snapshots.take())
    assert len(list(storage.rglob("*.pack"))) <= 4
    assert [stored(snapshots, tree)["a"] for tree in trees] == [b"%d" % number for number in range(12)]


def test_takes_reads_and_collections_run_side_by_side(project, storage):
    def work(name):
        snapshots = Snapshots(project, storage, ["other"] if name in "ab" else [])
        for number in range(6):
            write(project, {name: str(number)})
            tree = snapshots.take()
            snapshots.collect()
            assert stored(snapshots, tree)[name] == b"%d" % number

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, "abcd"))


STUCK_TAKE = """
import sys
from pathlib import Path
from goaltui.guard.workspace.disk import Disk
from goaltui.guard.workspace.snapshots import Snapshots

def read(self, path, status, read=Disk.read):
    if path == "c":
        print("halfway", flush=True)
        sys.stdin.read()
    return read(self, path, status)

Disk.read = read
Snapshots(Path(sys.argv[1]), Path(sys.argv[2])).take()
"""


def test_a_process_killed_in_a_take_holds_nobody_up(project, storage, snapshots):
    files = {"a": os.urandom(200_000), "b": b"2", "c": b"3"}
    write(project, files)
    command = [sys.executable, "-c", STUCK_TAKE, project, storage]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"halfway\n"
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(snapshots.take)
            process.kill()
    tree = waiting.result()
    snapshots.collect()
    assert stored(snapshots, tree) == files
