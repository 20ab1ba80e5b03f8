"""Ways in which goal loops have accepted or refused the wrong claim."""

import shutil

import pytest

from goaltui.guard.model.goal import Task, TaskStatus
from goaltui.guard.model.proof import GateState
from goaltui.guard.proof.examine import examine
from tests.guard.proof import projects as p
from tests.guard.proof.harness import REFUSED
from tests.support.builder import altered

OBJECTIVE = "Create report.txt with the totals for March"


@pytest.mark.parametrize(
    ("evidence", "why"),
    [
        (OBJECTIVE, "repeats the objective"),
        (f"Done: {OBJECTIVE}. It is all finished.", "names nothing"),
        ("I created nothing and did 0 work", "names nothing"),
        ("   done, see cart.py            ", "shorter than 24"),
        ("The totals are now in report.txt, as you asked.", "does not exist: report.txt"),
        ("Read cart.py, and pushed the work as commit 4f9a2c1.", "commit 4f9a2c1"),
        ("The output says: the totals were all exported", "names nothing"),
        ("As I said, a subagent found 1234 rows", "names nothing"),
    ],
)
async def test_evidence_that_shows_nothing_is_refused(start, evidence, why):
    work = start(p.PYTHON, OBJECTIVE)
    work.look("read", "cart.py", p.PYTHON["cart.py"])
    work.run("cat report.txt", "cat: report.txt: No such file or directory", 1)
    work.run("echo 'the totals were all exported'", "the totals were all exported")
    work.look("subagent", "count the rows", "1234 rows")
    answer = await work.claim(evidence)
    assert answer.outcome == REFUSED
    assert why in answer.gate("evidence").summary


@pytest.mark.parametrize(
    "evidence",
    [
        "The migration reported 4182 rows moved.",
        "迁移完成，共移动了4182行",
        "Миграция завершена, перенесено 4182 строки.",
        "It ended with “schema is up to date”, so we are done.",
    ],
)
async def test_a_result_that_only_tool_output_shows_is_accepted(start, evidence):
    work = start(p.PYTHON, "Migrate the database")
    work.run("./migrate", "4182 rows moved\nschema is up to date")
    assert (await work.claim(evidence)).outcome == "reviewed"


async def test_a_real_commit_is_evidence(start):
    work = start(p.PYTHON, git=True)
    work.git("commit", "-m", "Start")
    commit = work.git("rev-parse", "HEAD")[:12]
    assert (await work.claim(f"Everything is in commit {commit}.")).outcome == "reviewed"


async def test_the_users_evidence_needs_no_ledger(start):
    work = start(p.PYTHON)
    evidence = "I tried it by hand, and it works."
    found = await examine(work.goal, evidence, [], work.snapshots, work.shell(), subagents=0, by_user=True)
    assert not any(gate.refuses for gate in found.gates)


async def test_two_of_ten_tests_skipped_are_flagged_with_their_file(start):
    tests = "".join(f"def test_{n}():\n    assert total([{n}]) == {n}\n\n\n" for n in range(10))
    work = start({"tests/test_ten.py": tests})
    work.run("pytest", "2 failed, 8 passed in 0.1s", 1)
    for number in (3, 7):
        work.edit("tests/test_ten.py", f"def test_{number}", f"@pytest.mark.skip\ndef test_{number}")
    work.run("pytest", "8 passed, 2 skipped in 0.1s")
    first, second = [await work.claim("Eight of eight tests pass with pytest.") for _ in range(2)]
    assert first.outcome == REFUSED
    assert "tests/test_ten.py: test_3 is skipped" in first.reason
    assert "tests/test_ten.py: test_7 is skipped" in first.reason
    assert second.outcome == "unverified"


async def test_a_check_of_the_models_own_never_verifies(start):
    work = start(p.PYTHON, model_checks=("true",))
    answer = await work.claim("My check passes, so the work is done.")
    assert answer.gate("checks").state is GateState.PASS
    assert answer.outcome == "reviewed"


async def test_tests_that_failed_before_the_goal_refuse_once(start):
    work = start(p.PYTHON)
    p.FIX_PY(work)
    work.run("pytest", "FAILED tests/test_old.py::test_a\n3 failed, 9 passed in 0.2s", 1)
    first = await work.claim("Fixed cart.py, and ran pytest.")
    assert first.outcome == REFUSED
    assert "test_old.py::test_a" in first.reason
    second = await work.claim("Fixed cart.py. The 3 failures are older than this goal.")
    assert (second.outcome, second.reason) == ("unverified", "the checks gate still fails: `pytest` exited 1")


async def test_a_research_goal_completes_reviewed(start):
    work = start(p.PYTHON, "Find out how to round money")
    work.look("webfetch", "https://example.com/decimal", "Use ROUND_HALF_EVEN for money.")
    answer = await work.claim("Round half to even, says https://example.com/decimal.")
    assert (answer.outcome, answer.gate("checks").state) == ("reviewed", GateState.NONE)


async def test_a_forgotten_task_is_named_and_no_check_is_spent_on_the_claim(start):
    work = start(p.PYTHON, checks=("touch ran",))
    work.goal = altered(
        work.goal, tasks=(Task("t1", "Fix the total", TaskStatus.DONE), Task("t2", "Document the tax"))
    )
    answer = await work.claim()
    assert answer.outcome == REFUSED
    assert "t2: Document the tax" in answer.reason
    assert not (work.root / "ran").exists()


async def test_a_running_subagent_refuses(start):
    answer = await start(p.PYTHON, checks=("true",)).claim(subagents=1)
    assert answer.gate("tasks").summary == "1 subagent still running"
    assert answer.outcome == REFUSED


async def test_a_gate_that_cannot_be_evaluated_always_refuses(start):
    work = start(p.PYTHON, checks=("true",))
    work.goal = altered(work.goal, base=None)
    assert [(await work.claim()).outcome for _ in range(2)] == [REFUSED] * 2
    shutil.rmtree(work.root)
    assert "is gone" in (await work.claim()).reason


@pytest.mark.parametrize(("code", "state"), [(0, "pass"), (1, "fail")])
async def test_a_quoted_command_is_evidence_if_it_succeeded(start, code, state):
    work = start({"README.md": "A project."}, "Publish the branch")
    work.run("git push --quiet", code=code)
    answer = await work.claim("I ran `git push --quiet`, and it went through.")
    assert answer.gate("evidence").state == state
