"""These commands really run."""

import asyncio
import shlex
import sys
from contextlib import suppress

import psutil
import pytest

from goaltui.guard.execution.processes import Execution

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
