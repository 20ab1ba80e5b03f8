import os
import time

import pytest

from goaltui.guard.model.proof import CallState, GateState
from tests.guard.proof import projects as p
from tests.guard.proof.harness import REFUSED

FILES = p.PYTHON | {"prices.json": "[]", ".gitignore": "tmp/\n"}


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize("path", ["cart.py", "prices.json", "new.py"])
async def test_an_edit_by_the_user_during_a_long_run_makes_it_stale(start, path, git):
    work = start(FILES, git=git)
    work.run("pytest", state=CallState.RUNNING)
    work.put({path: "edited"})
    work.finish(p.PY_OK)
    for _ in range(2):
        answer = await work.claim()
        assert (answer.outcome, answer.gate("checks").state) == (REFUSED, GateState.STALE)
    assert path in answer.reason


async def test_commits_logs_caches_and_ignored_paths_leave_a_run_fresh(start):
    work = start(FILES, git=True, ignore=("notes/",))
    work.run("pytest", p.PY_OK)
    work.put(dict.fromkeys(["server.log", ".pytest_cache/v", ".env", "tmp/a.py", "notes/today.md"], "x"))
    work.git("commit", "-m", "Done")
    assert (await work.claim()).outcome == "verified"


async def test_what_a_run_wrote_may_be_removed_but_not_edited(start):
    work = start(FILES)
    work.run("pytest", p.PY_OK, writes={"result.txt": "1"})
    work.write("result.txt", "2")
    assert (await work.claim()).gate("checks").state is GateState.STALE
    work.run("pytest", p.PY_OK, writes={"other.txt": "1"})
    work.delete("other.txt")
    assert (await work.claim()).outcome == "verified"


async def test_a_tracked_file_that_a_run_rewrites_makes_it_stale(start):
    work = start(FILES | {"dist/cart.js": "old"}, git=True)
    work.run("pytest", p.PY_OK, writes={"dist/cart.js": "new"})
    assert (await work.claim()).gate("checks").state is GateState.STALE


async def test_a_formatter_before_the_run_excuses_only_formatting(start):
    work = start(FILES)
    work.run("ruff format . && pytest", p.PY_OK, writes={"cart.py": "total = min\n"})
    assert (await work.claim()).gate("checks").state is GateState.STALE


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"api/v1.json": "changed"}, "api/v1.json was modified"),
        ({"api/v1.json": None}, "api/v1.json was deleted"),
        ({"api/v2.json": "{}"}, "api/v2.json was added"),
    ],
)
async def test_a_changed_protected_path_always_refuses(start, changes, words):
    work = start(FILES | {"api/v1.json": "{}"}, checks=("true",), protect=("api/**",))
    work.put(changes)
    for _ in range(2):
        answer = await work.claim()
        assert answer.outcome == REFUSED
    assert words in answer.reason


async def test_a_protected_file_outside_the_fingerprint_is_watched_by_its_time(start):
    work = start(FILES | {".env": "A=1"}, checks=("true",), protect=(".env", "tests"))
    work.put({"tests/__pycache__/test_cart.pyc": "cache"})
    assert (await work.claim()).outcome == "verified"
    os.utime(work.root / ".env", (time.time() + 5,) * 2)
    assert ".env was written after the goal began" in (await work.claim()).reason


@pytest.mark.parametrize(
    ("gone", "words"), [(".env", ".env was deleted"), ("data/gold/a.csv", "files in data were deleted")]
)
async def test_a_protected_file_outside_the_fingerprint_is_missed(start, gone, words):
    ignored = {".gitignore": "data/", ".env": "A=1", "data/gold/a.csv": "1", "data/gold/b.csv": "2"}
    work = start(FILES | ignored, checks=("true",), protect=(".env", "data/"))
    assert (await work.claim()).outcome == "verified"
    work.put({gone: None})
    assert words in (await work.claim()).reason
