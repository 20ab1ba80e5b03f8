"""The checks that the guard runs itself. These commands really run."""

import asyncio
import shlex
import sys
from contextlib import suppress

import psutil
import pytest

from goaltui.guard.execution import processes
from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.proof import GateState
from goaltui.guard.proof.examine import run_checks
from tests.guard.proof import projects as p
from tests.guard.proof.harness import REFUSED

PYTHON = shlex.quote(sys.executable)
LEAVES_A_DAEMON = (
    f'{PYTHON} -S -c "import subprocess; '
    "print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)\" > pid"
)


async def ended(pid_file):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(int(pid_file.read_text()))
        while process.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return True


async def test_a_failing_check_always_refuses_until_the_code_is_right(start):
    check = f"{PYTHON} -S -B -c 'import cart; assert cart.total([1, 2]) == 3, \"wrong total\"'"
    work = start(p.PYTHON, checks=(check,))
    for _ in range(2):
        answer = await work.claim()
        assert answer.outcome == REFUSED
    assert "AssertionError: wrong total" in answer.reason
    p.FIX_PY(work)
    work.run("pytest | tail", p.PY_BAD)  # With a check of the user's, the model's own runs don't count.
    assert (await work.claim()).outcome == "verified"


async def test_a_pass_is_reused_while_it_is_fresh(start):
    work = start(p.PYTHON, checks=("echo ran >> ../runs",))
    counts = []
    for step in (work.claim, work.claim, lambda: run_checks(work.goal, work.snapshots, work.shell())):
        await step()
        counts.append(work.text("../runs").count("ran"))
    p.FIX_PY(work)
    await work.claim()
    assert [*counts, work.text("../runs").count("ran")] == [1, 1, 2, 3]


async def test_checks_may_write_untracked_files(start):
    work = start(p.PYTHON | {"old.txt": ""}, checks=("echo a > new.txt", "echo b >> old.txt"))
    answer = await work.claim()
    assert answer.outcome == "verified", answer.reason


async def test_a_check_that_edits_the_source_is_stale(start):
    answer = await start(p.PYTHON, checks=("true", "echo '#' >> cart.py")).claim()
    assert answer.gate("checks").state is GateState.STALE
    assert "cart.py" in answer.reason


async def test_a_check_that_finds_no_test_verifies_nothing(start):
    answer = await start(p.PYTHON, checks=("echo 'no tests ran in 0.01s'",)).claim()
    assert answer.outcome == "reviewed"


async def test_the_script_behind_a_check_may_not_change(start):
    work = start({"check.sh": "exit 1\n"}, checks=("sh check.sh",))
    work.write("check.sh", "exit 0\n")
    assert "check.sh: a check runs this script" in (await work.claim()).reason
    assert (await work.claim()).outcome == "unverified"


async def test_a_missing_check_is_reported(start):
    answer = await start(p.PYTHON, checks=("no-such-program",)).claim()
    assert "exited 127" in answer.reason
    assert "not found" in answer.reason


async def test_a_check_that_hangs_is_ended_with_its_output_so_far(start):
    work = start(p.PYTHON, checks=("sleep 600 & echo $! > ../pid; echo so far; wait",))
    answer = await work.claim(check_timeout_sec=0.5)
    assert "timed out" in answer.reason
    assert answer.examination.runs[0].output == "so far\n"
    assert await ended(work.root.parent / "pid")


async def test_a_check_that_floods_is_ended_and_little_is_kept(start, monkeypatch):
    monkeypatch.setattr(processes, "MAX_OUTPUT_BYTES", 2**20)
    answer = await start(p.PYTHON, checks=("yes",)).claim()
    assert "printed more than 1 MB" in answer.reason
    assert len(answer.reason) < 3000


@pytest.mark.parametrize("command", ["sleep 600 & echo $! > pid", LEAVES_A_DAEMON])
async def test_no_child_outlives_a_command(tmp_path, command):
    assert (await Execution(tmp_path).run(command)).exit == 0
    assert await ended(tmp_path / "pid")


async def test_cancelling_ends_the_command(tmp_path):
    task = asyncio.create_task(Execution(tmp_path).run("echo $$ > new; mv new pid; sleep 600"))
    while not (tmp_path / "pid").exists():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await ended(tmp_path / "pid")


async def test_input_is_fed_and_both_outputs_are_kept(tmp_path):
    finished = await Execution(tmp_path).run(r"cat; printf '\377' >&2; exit 3", stdin=b"fed")
    assert (finished.exit, finished.output) == (3, "fed\ufffd")
    assert (await Execution(tmp_path).run("true", stdin=b"unread" * 100_000)).exit == 0


async def test_a_folder_that_is_gone_is_reported(tmp_path):
    assert (await Execution(tmp_path / "gone").run("true")).problem.startswith("could not start")
