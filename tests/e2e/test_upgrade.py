"""The package is upgraded from the first release while that release's guard drives a goal."""

import shutil
import subprocess
import threading

import pytest

from goaltui.guard.model.journal import Kind
from tests.rig import call, say, script
from tests.rig.folders import CHECKOUT
from tests.rig.package import build_wheel, install_wheel
from tests.support.machine import BROKEN, FIX, TESTS, Machine, gated

RELEASE = "1baf44b"
CLAIM = call("goal_complete", evidence="I mended add in calc.py, and python -m unittest passes.")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = ["git", "archive", "--output", folder / "source.tar", RELEASE]
    if subprocess.run(archive, cwd=CHECKOUT, check=False).returncode:
        pytest.skip("this checkout has no history")
    shutil.unpack_archive(folder / "source.tar", folder / "checkout")
    return build_wheel(folder, folder / "checkout")


@pytest.mark.host
@pytest.mark.parametrize("next_command", ["", "install"])
def test_a_running_goal_goes_on(released, wheel, tmp_path, next_command):
    upgraded = threading.Event()
    with Machine(scripts=install_wheel(released, tmp_path)) as machine:
        machine.start()
        rest = gated(upgraded, say("Soon."), FIX, TESTS, CLAIM, say("Done."))
        first = script(call("goal_add_task", title="Mend"), call("goal_update_task", ref=1, status="done"))
        run = machine.open(lambda turn: (first if len(run.turns) <= 2 else rest)(turn), files=BROKEN)
        run.type('/goal Mend add --check "python -m unittest"')
        machine.until(lambda: len(run.turns) == 3)
        [old_guard] = machine.guards()

        install_wheel(wheel, tmp_path)
        if next_command:
            machine.run_cli(next_command)
            machine.until(lambda: old_guard not in machine.guards())
        upgraded.set()

        machine.until(lambda: len(run.turns) == 7, 60)
        assert "Goal completed, verified" in run.results[-1]
        run.settle()
        assert (run.goal.verified, [task.title for task in run.goal.tasks]) == (True, ["Mend"])
        assert run.reasons(Kind.PROBLEM) == []
