"""A goal's course is changed on the real host, in the middle of a turn and after its end."""

import threading

import pytest

from goaltui.guard.model.journal import Kind
from tests.rig import call, say, script
from tests.support.machine import BROKEN, FIX, TESTS, Machine, gated

pytestmark = pytest.mark.long


def test_a_running_turn_follows_the_amended_terms_and_the_result_is_sent_back(version, tmp_path):
    go = threading.Event()
    claim = call("goal_complete", evidence="python -m unittest passes after the change to calc.py")
    with Machine(version) as machine:
        machine.start()
        outside = machine.root / "outside"
        outside.mkdir()
        touch = call(
            "shell", command=f"echo new > notes.txt; echo new > README.md; echo new > {outside}/file"
        )
        first, rest = script(call("shell", command="true")), gated(go, touch, FIX, TESTS, claim, say("Done."))
        files = {**BROKEN, "notes.txt": "old\n", "plan.md": "Fix the sum\n\n- [x] Find the bug\n"}
        run = machine.open(lambda turn: first(turn) if len(run.turns) == 1 else rest(turn), files=files)
        run.type("/goal --file plan.md --protect notes.txt")
        run.until(lambda: len(run.turns) == 2)

        flags = f"--remove-protect notes.txt --allow-write {outside} --check 'python -m unittest'"
        assert "amended" in machine.run_cli(f"amend {run.goal.id} 'Fix the sum, and take notes' {flags}")
        go.set()
        run.until(lambda: run.goal.verified)
        assert "Fix the sum, and take notes" in run.turns[2].text
        assert (run.project / "notes.txt").read_text() == (outside / "file").read_text() == "new\n"
        run.settle()

        run.script(
            call("write", path="calc.py", content=BROKEN["calc.py"]),
            claim,
            call("goal_block", reason="Over."),
        )
        machine.run_cli(f"retry {run.goal.id} --hint 'Name the arguments better'")
        run.wait_for(Kind.REFUSED)
        assert "Name the arguments better" in run.turns[-1].text
        assert not run.goal.verified

        run.wait_for(Kind.BLOCKED)
        run.settle()
        run.type("/goal amend --protect plan.md --model rig/gpt-5")
        run.wait_for_notice("amended")
        run.script(call("write", path="plan.md", content="Nothing"), call("goal_block", reason="Over."))
        run.type("/goal resume")
        run.wait_for(Kind.BLOCKED, times=2)
        assert (run.turns[-1].body["model"], len(run.log(Kind.DENIAL))) == ("gpt-5", 1)
