"""Against real processes that the tests start. The kill commands are only classified."""

import os
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from functools import partial

import pytest

from goaltui.guard.safety.kills import processes_outside
from goaltui.guard.safety.policy import Policy

SERVER = """
import socket, sys
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
sys.stdin.read()
"""


@contextmanager
def server(folder, session):
    """Runs a server that a shell of that session might have started, and gives what identifies it."""
    tag = f"server_{uuid.uuid4().hex}"
    with subprocess.Popen(
        [sys.executable, "-IS", "-c", SERVER, tag],
        env={**os.environ, "OPENCODE_SESSION_ID": session},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        (folder / f"{tag}.pid").write_text(f"{process.pid}\n")
        yield {"pid": process.pid, "tag": tag, "port": int(process.stdout.readline())}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, since = tmp_path_factory.mktemp("project"), time.time()
    with server(folder, "ses_goal") as own, server(folder, "ses_other") as other:
        outsiders = processes_outside({"ses_goal"}, since)
        check = partial(
            Policy.for_project(folder).check_command, directory=folder, outsiders=lambda: outsiders
        )
        yield check, own, other


@pytest.mark.parametrize(
    ("shell", "command"),
    [
        ("sh", "kill {pid}"),
        ("sh", "kill -s TERM {pid}"),
        ("sh", "kill -9 -- -{pid}"),
        ("sh", "kill $(cat {tag}.pid)"),
        ("sh", "pkill -KILL -f 'no_such_thing|-c.*{tag}$'"),
        ("sh", "for p in $(pgrep -f {tag}); do kill $p; done"),
        ("sh", "ps aux | grep {tag} | grep -v grep | awk '{{print $2}}' | xargs kill -9"),
        ("sh", "lsof -ti :{port} | xargs -r kill"),
        ("sh", "fuser -k {port}/tcp"),
        ("pwsh", "Stop-Process -Id {pid} -Force"),
        ("pwsh", "taskkill /F /PID {pid}"),
        ("pwsh", "Get-NetTCPConnection -LocalPort {port} | % {{ Stop-Process -Id $_.OwningProcess }}"),
    ],
)
def test_only_the_goals_own_processes_may_be_signalled(world, shell, command):
    check, own, other = world
    assert not check(command.format(**own), shell=shell).reason
    assert f"process {other['pid']} " in check(command.format(**other), shell=shell).reason


@pytest.mark.parametrize("command", ["kill -9 -1", "pkill python", "pkill -u $USER", "kill $PPID"])
def test_a_wide_kill_reaches_a_bystander(world, command):
    check, _, _ = world
    assert "did not start" in check(command).reason


@pytest.mark.parametrize("command", ["kill -0 {pid}", "kill %1 $! $PID", "pkill -P $$", "pgrep -f {tag}"])
def test_what_signals_no_bystander_is_allowed(world, command):
    check, _, other = world
    assert not check(command.format(**other)).reason


def test_the_sessions_processes_from_before_the_goal_are_outside_it(world):
    _, own, _ = world
    assert own["pid"] in [process.pid for process in processes_outside({"ses_goal"}, time.time() + 60)]


def test_kills_are_left_to_the_kernel_where_it_confines_them(world):
    check, _, other = world
    assert not check(f"kill {other['pid']}", outsiders=None).reason
