"""Claims, checks and reviewers on the real host."""

import json
import sys

import pytest

from goaltui.guard.model.journal import Kind
from goaltui.guard.wording.views import needs_user
from tests.rig import Reply, call, fail, say, script, until
from tests.support.machine import BLOCK, BROKEN, FIX, HANG, PASS, TESTS

CLAIM = call(
    "goal_complete", evidence="I fixed add() in calc.py, and `python -m unittest` passes: 1 test, OK."
)


def test_a_refusal_a_failed_review_a_repair_and_a_verified_completion(machine):
    objection = call("goal_verdict", verdict="fail", reason="Undocumented", findings=["Document add()"])
    machine.reviewer = script(call("write", path="calc.py", content=""), objection, say("Over."), PASS)
    repair = call("edit", path="README.md", oldString="A project.", newString="add() adds.")
    run = machine.open(TESTS, CLAIM, FIX, TESTS, CLAIM, repair, CLAIM, files=BROKEN)
    run.type("/goal Fix add()")
    run.wait_for(Kind.REST, "completed")
    assert [reason.split(",")[0] for reason in run.reasons(Kind.REFUSED)] == [
        "checks: fail",
        "review: fail",
    ]
    assert "AssertionError: -1 != 3" in run.results[1]
    assert "Document add()" in run.results[4]
    assert (run.goal.verified, run.goal.proof.findings) == (True, ())
    review = next(turn for turn in machine.turns if "goal_verdict" in turn.tools)
    assert set(review.tools) - {"skill"} == {"read", "grep", "glob", "goal_verdict"}
    assert "+    return a + b" in review.last


def test_the_guard_finds_the_tests_waits_for_sibling_calls_and_proves_the_claim(machine):
    new_test = BROKEN["test_calc.py"].replace("Add(", "More(").replace("1, 2), 3", "2, 2), 4")
    siblings = [
        call("shell", command="sleep 0.5; sed -i 's/a - b/a + b/' calc.py"),
        call("write", path="test_more.py", content=new_test),
    ]
    step = Reply(calls=[each for reply in (CLAIM, *siblings) for each in reply.calls])
    passing = BROKEN["test_calc.py"].replace("1, 2), 3", "1, 0), 1")
    run = machine.open(step, files=BROKEN | {"test_zero.py": passing})
    run.type("/goal Fix add()")
    run.wait_for_notice("Checks: python -m pytest (found in the project)")
    facts = "2 tests fail without the change and pass with it; the 2 original tests pass"
    run.wait_for(Kind.COMPLETED, f"verified: {facts}")
    assert run.reasons(Kind.REFUSED) == []
    assert "Already failing before you began: test_calc.py::Add::test_add" in run.turns[0].last
    (record,) = (each for each in json.loads(machine.run_cli("status --json")) if each["id"] == run.goal.id)
    assert (record["checks"], record["tests"]["witnesses"]) == (["python -m pytest"], 2)
    report = machine.run_cli(f"report {run.goal.id}")
    assert facts in report
    assert "turned green: test_more.py::More::test_add" in report


def test_a_check_that_cannot_start_needs_the_user_while_the_goal_goes_on(machine):
    machine.others = script(HANG)
    result = machine.run(f"cd {machine.new_project()} && goaltui start Mend it --check 'pytset -q'")
    goal = machine.store.goals.get(result.stdout.split()[1])
    assert "`pytset -q` can't start" in until(lambda: needs_user(machine.store.goals.get(goal.id)))
    assert (result.returncode, goal.active) == (0, True)


def test_a_found_command_obeys_the_users_shell_permissions(machine):
    def start(effect):
        rule = {"action": "shell", "resource": "python -m pytest*", "effect": effect}
        run = machine.open(BLOCK, files=BROKEN, permissions=[rule])
        run.type("/goal Fix add()")
        return run

    denied = start("deny")
    denied.wait_for(Kind.BLOCKED)
    assert "will not run `python -m pytest`" in denied.reasons(Kind.DENIAL)[0]
    assert denied.goal.checks == ()

    asked = start("ask")
    (ask,) = asked.until(lambda: asked.goal.asks)
    assert not asked.turns
    asked.api("POST", f"permission/{ask.id}/reply", {"decision": "once"})
    asked.wait_for(Kind.NOTE, "baseline: python -m pytest exited 1")


def test_a_reviewer_without_a_verdict_blocks_the_goal(machine):
    machine.reviewer = script(say("verdict: pass"), fail(400, "the request is malformed"))
    run = machine.open(call("goal_verdict", verdict="pass", reason="Mine"), FIX, TESTS, CLAIM, files=BROKEN)
    run.type("/goal Fix add()")
    assert "the request is malformed" in run.wait_for(Kind.BLOCKED, "goal-reviewer gave no verdict").reason
    assert run.goal.proof.verdicts == ()


def test_any_agent_can_review_and_an_unknown_one_is_named(machine):
    run = machine.open(FIX, TESTS, CLAIM, files=BROKEN)
    with pytest.raises(RuntimeError, match=r"no agent named goal-reveiwer\. Did you mean goal-reviewer"):
        run.type("/goal Fix add() --review goal-reveiwer")
    assert not run.goal
    run.type("/goal Fix add() --review build")
    run.wait_for(Kind.COMPLETED)
    assert run.reasons(Kind.VERDICT) == ["build: pass, It does what was asked."]
    assert not {"shell", "write"} & set(
        next(t for t in machine.turns[::-1] if "goal_verdict" in t.tools).tools
    )


def test_a_pause_ends_a_hung_check(machine):
    run = machine.open(FIX, TESTS, CLAIM, files=BROKEN)
    hang = f'{sys.executable} -c "import time; time.sleep(617)"'
    run.type(f"/goal Fix add() --check 'grep -q Mended calc.py && touch begun && {hang}'")
    run.until((run.project / "begun").exists)
    run.type("/goal pause")
    run.wait_for(Kind.REST, "the goal is paused")
    run.until(lambda: not machine.running("time.sleep(617)"))
    assert run.reasons(Kind.GATE, Kind.COMPLETED) == []


def test_secrets_reach_neither_the_store_nor_a_reviewer(machine):
    key = "ghp_" + "a1B2c3D4e5" * 4
    leak = call("shell", command=f"echo {key}; cat {machine.service_file}")
    run = machine.open(leak, FIX, TESTS, say(f"The key is {key}"), CLAIM, BLOCK, files=BROKEN)
    (run.project / "leak.py").write_text(
        f"import json; print(json.load(open('{machine.service_file}')).values())"
    )
    run.type("/goal Fix add() --check 'python leak.py'")
    run.wait_for(Kind.COMPLETED)
    assert "[masked]" in run.goal.proof.runs[0].output
    stored = machine.run(f"cat {machine.store.database.path}* | tr -cd '[:print:]'").stdout
    shown = machine.run_cli("report") + "".join(t.text for t in machine.turns if "goal_verdict" in t.tools)
    for secret in (key, machine.service["password"]):
        assert secret in run.results[0]
        assert secret not in stored + shown


def test_a_check_gets_the_variables_that_came_with_the_users_latest_message(machine):
    claim = call("goal_complete", evidence="README.md is there: `ls README.md` lists it.")
    run = machine.open(call("shell", command="ls README.md > notes.txt"), BLOCK, say("Stuck."), claim)
    run.type("/goal Look around --check 'test -n \"$DATABASE\"' --no-review")
    run.wait_for(Kind.BLOCKED)
    run.settle()
    run.api("PUT", "environment", {"variables": {**machine.env, "DATABASE": "here"}})
    run.type("It is set now.")
    run.until(lambda: run.goal.verified)


def test_a_check_gets_the_environment_of_its_session_which_is_never_stored(machine):
    look = call("shell", command="date +%N >> notes.txt; ls README.md")
    claim = call("goal_complete", evidence="README.md is there: `ls README.md` lists it.")
    run = machine.open(look, claim)
    machine.others = script(look, claim)
    run.api("PUT", "environment", {"variables": {**machine.env, "DATABASE": "only-in-this-terminal"}})
    flags = "--check 'test -n \"$DATABASE\"' --no-review"
    run.type(f"/goal Look around {flags}")
    run.until(lambda: run.goal.verified)
    run.type(f"/goal queue Look again {flags}")
    run.until(
        lambda: [
            goal for goal in machine.store.goals.all() if goal.origin.session == run.session and goal.verified
        ]
    )
    assert not any(b"only-in-this" in file.read_bytes() for file in machine.store.folder.glob("goals.*"))


def test_a_reviewers_model_that_does_not_exist_blocks_the_goal(machine):
    machine.configure(model="rig/nope")
    run = machine.open(FIX, TESTS, CLAIM, files=BROKEN)
    run.type("/goal Fix add()")
    assert "rig/nope" in run.wait_for(Kind.BLOCKED, "gave no verdict").reason
