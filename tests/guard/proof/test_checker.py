"""The guard's own runs: their reuse, their limits, and the files that change under them."""

import psutil
import pytest

from goaltui.guard.engine.actions import Recheck
from goaltui.guard.execution import processes
from goaltui.guard.model.checks import Counts, Standing
from goaltui.guard.model.journal import Kind
from goaltui.guard.runtime.checks import checker_for
from tests.guard.proof.conftest import FIX, SHOP, changes, claims, edited, with_test
from tests.support.builder import commit, write
from tests.support.simulator import blocks, prints, works


def test_a_pass_is_reused_on_the_same_files_unless_the_user_asks_again(night, play):
    async def doubts(turn):
        await turn.tool("goal_verdict", verdict="fail", reason="Not yet")

    night.host.reviewer, tally = doubts, night.project.parent / "runs"
    play(changes(FIX), claims(), claims(), flags=f"--check 'echo run >> {tally}'")
    assert tally.read_text().count("run") == 2  # The baseline, and the first claim.
    night.act(Recheck())
    night.wait_for(Kind.GATE, "run again for the user")
    assert tally.read_text().count("run") == 3


def test_a_pass_is_not_reused_once_the_model_has_done_more(night):
    async def builds(turn):
        write(night.project, {"build/app": "built", "app.c": "mended"})
        await turn.think(100)

    async def cleans(turn):
        await turn.shell("make clean", prints("cleaned app.c"))
        (night.project / "build/app").unlink()
        await turn.tool("goal_complete", evidence="app.c is mended, and make clean ran")

    commit(night.project, {".gitignore": "build/"})
    night.start(builds, cleans, blocks, flags="--check 'test -e build/app'")
    night.wait_for(Kind.REST)
    assert "turned green" in night.reasons(Kind.RESULT)[0]
    assert night.reasons(Kind.REFUSED)[0].startswith("checks: fail")


def test_checks_may_write_untracked_files(play):
    flags = "--check 'echo a > new.txt' --check 'echo b >> old.txt'"
    (answer,) = play(changes(FIX), claims(), files=SHOP | {"old.txt": ""}, flags=flags, git=False)
    assert answer.startswith("Goal completed, verified")


@pytest.mark.parametrize(("path", "git"), [("cart.py", False), ("README.md", True)])
def test_a_check_that_keeps_editing_the_project_is_stale(play, path, git):
    (answer,) = play(changes(FIX), claims(), flags=f"--check true --check 'echo >> {path}'", git=git)
    assert f"checks: stale, {path} kept changing" in answer


def test_a_check_that_finds_no_test_verifies_nothing(play):
    (answer,) = play(changes(FIX), claims(), flags="--check 'echo no tests ran in 0.01s'")
    assert answer.startswith("Goal completed, reviewed")


def test_a_check_that_hangs_is_ended_with_its_output_so_far(night, play):
    night.configure(check_timeout_sec=0.5)
    (answer,) = play(claims(), flags="--check 'sleep 600 & echo $! > ../pid; echo so far; wait'")
    assert "timed out" in answer
    assert night.goal.proof.runs[0].output == "so far\n"
    pid = int((night.project.parent / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_check_that_floods_is_ended_and_little_is_kept(play, monkeypatch):
    monkeypatch.setattr(processes, "MAX_OUTPUT_BYTES", 2**20)
    (answer,) = play(claims(), flags="--check yes")
    assert "printed more than 1 MB" in answer
    assert len(answer) < 3000


def test_no_secret_reaches_the_store_or_a_refusal(night, play):
    (answer,) = play(
        claims(), files=SHOP | {"key": "Hunter2Hunter2"}, flags="--check 'printf password=; cat key; false'"
    )
    assert "password=[masked]" in answer
    assert not any(b"Hunter2" in file.read_bytes() for file in night.store.folder.glob("goals.*"))


def test_progress_says_what_turned_green_and_what_broke_here_and_on_a_stored_tree(night, play):
    commit(night.project, SHOP | with_test())
    night.start(works)
    night.wait_for(Kind.WAKE)
    checker = night.do(checker_for(night.host.supervisor.context, night.goal))

    def standings(report):
        return {finding.test.rpartition(".")[2]: finding.standing for finding in report.findings}

    write(night.project, edited("cart.py", "len(prices)", "0", FIX))
    first = night.do(checker.progress())
    assert standings(first) == {"test_rounding": Standing.TURNED_GREEN, "test_count": Standing.BROKEN}
    write(night.project, FIX)
    second = night.do(checker.progress(since=first.tree))
    assert (standings(second), second.counts) == ({"test_count": Standing.TURNED_GREEN}, Counts(passed=4))
