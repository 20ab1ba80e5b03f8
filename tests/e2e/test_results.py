"""Measured goals and fresh starts, on the real host."""

import pytest

from goaltui.guard.model.journal import Kind
from tests.rig import call, fail, say, script
from tests.support.machine import BLOCK

pytestmark = pytest.mark.long

SLOW = "def distinct(items):\n    return [item for at, item in enumerate(items) if item not in items[:at]]\n"
PROJECT = {
    "lists.py": SLOW,
    "bench.py": "import time, lists\nbegan = time.process_time()\nlists.distinct(list(range(2500)))\n"
    "print(f'{(time.process_time() - began) * 1000:.3f} ms')\n",
    "test_lists.py": "import unittest, lists\nclass Lists(unittest.TestCase):\n"
    "    def test_order(self):\n        self.assertEqual(lists.distinct([3, 1, 3]), [3, 1])\n",
}


def test_a_noisy_benchmark_is_made_faster_and_ends_on_the_best(machine):
    slower = SLOW.replace(
        "return", "for _ in range(4):\n        [item in items for item in items]\n    return"
    )
    wrong = "def distinct(items):\n    return items\n"
    best = "def distinct(items):\n    return list(dict.fromkeys(items))\n"
    turns = [(call("write", path="lists.py", content=code), say("Tried.")) for code in (slower, wrong, best)]
    last = [
        call("write", path="lists.py", content=slower),
        call("goal_complete", evidence="lists.py now uses a dict, and is far faster."),
    ]
    run = machine.open(*(reply for turn in turns for reply in turn), *last, files=PROJECT)
    run.type('/goal Make distinct faster --minimize "python bench.py"')
    run.until(lambda: run.goal.label, 120)
    run.settle()
    assert run.goal.verified, run.reasons()
    fates = [attempt.rejection.partition(" test")[0] for attempt in run.goal.results.score.attempts]
    assert fates == ["it is no better", "it broke", "", "it is no better"]
    assert (run.project / "lists.py").read_text() == best
    assert "Attempts, the latest first" in machine.run_cli(f"report {run.goal.id}")


def test_a_fresh_start_cures_a_history_that_the_provider_rejects(machine):
    replies = script(call("shell", command="echo POI''SON"), call("shell", command="echo clean"), BLOCK)
    run = machine.open(lambda turn: fail(400, "bad image") if "POISON" in turn.text else replies(turn))
    run.type("/goal Tidy the gallery")
    run.wait_for(Kind.BLOCKED)
    run.settle()
    assert run.reasons(Kind.FRESH_START) == ["the provider rejected it"]
    assert "Tidy the gallery" in run.turns[-1].text
    assert "clean" in run.results[0]
