"""What the dashboard is measured on."""

import contextlib
import json
import os
import random
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

from goaltui.guard.model.goal import Goal, Rules, Task
from goaltui.guard.model.journal import Decision, Kind, Moment, Signals, TimeCategory
from goaltui.guard.store.hosts import GuardRecord
from goaltui.guard.store.store import Store
from goaltui.setup import install
from tests.rig.folders import home_variables
from tests.support.builder import altered, invented_goal

NEWEST, RARE = "the-newest-line", "zebra beside a quagga"


@contextlib.contextmanager
def fresh_store(goals: int) -> Iterator[Store]:
    """In a home of its own, with the bridge installed, and a guard's beat in place of OpenCode."""
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, home_variables(Path(home))):
        # An installed package has its bytecode, which a checkout may lack.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(Path(home, "bytecode")))
        install.install()
        with Store(wal_checkpoints=True) as store:
            with store.transaction():
                for number in range(goals):
                    _add_goal(store, number, home)
            beat(store)
            yield store


def _add_goal(store: Store, number: int, project: str) -> None:
    start = time.time() - 8 * 3600 + number
    goal = invented_goal(
        f"g{number}",
        f"Objective {number:03}",
        project,
        next_step=f"step-of-{number:03}",
        rules=Rules(checks=("pytest -q",)),
        tasks=tuple(Task(f"t{task}", f"Task number {task}") for task in range(10)),
        seen=tuple(f"{digest:012x}" for digest in range(200)),
        created=start,
    )
    store.goals.save(goal)
    for minute in range(480):
        store.timeline.add(goal.id, Moment(start + minute * 60, TimeCategory.WORKING, minute * 2000))
    for turn in range(200):
        log(store, goal, f"the goal is open after turn {turn}")


def beat(store: Store) -> None:
    store.hosts.beat(GuardRecord("host", os.getpid(), False, "2.2.5", "bash", time.time()))


def log(store: Store, goal: Goal, reason: str) -> None:
    store.log.append(
        Decision(
            time=time.time(),
            goal=goal.id,
            session=goal.session,
            kind=Kind.WAKE,
            reason=reason,
            signals=Signals(),
        )
    )


def step(store: Store, goal_id: str, words: str) -> None:
    """What a guard commits for one model step."""
    with store.transaction():
        goal = store.goals.get(goal_id)
        assert goal
        spend = replace(goal.spend, tokens=goal.spend.tokens + 2000)
        store.goals.save(altered(goal, last_words=words, spend=spend))
        store.timeline.add(goal_id, Moment(time.time(), TimeCategory.WORKING, spend.tokens))
        log(store, goal, "the goal is open")


def long_log(store: Store, lines: int) -> Path:
    """The same decisions in the store and as JSON lines, with a rare one near the start."""
    [goal] = store.goals.all()
    chance, file = random.Random(0), store.folder.parent / "decisions.jsonl"
    with store.transaction(), file.open("w") as output:
        for number in range(1, lines + 1):
            usual = f"the model stopped with {chance.randrange(40)} tasks open after turn {number}"
            reason = {1000: RARE, lines: NEWEST}.get(number, usual)
            log(store, goal, reason)
            line = {"time": time.time(), "reason": reason, "decision": "wake", "goal": goal.id}
            print(
                json.dumps(line | {"session": goal.session, "actor": "guard", "own": 0, "fg": 0}), file=output
            )
    store.database.run("PRAGMA wal_checkpoint(TRUNCATE)")
    return file
