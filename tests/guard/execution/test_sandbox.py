"""Real shells in the real sandbox. All that they aim at is made by the test."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from goaltui.guard.execution import linux
from goaltui.guard.execution import sandbox as sandbox_module
from goaltui.guard.execution.linux import CANNOT_RUN
from goaltui.guard.execution.processes import Execution
from goaltui.guard.execution.sandbox import Sandbox, probe
from goaltui.guard.execution.writable import tool_places
from tests.rig import until
from tests.rig.processes import is_alive
from tests.support.sandboxing import needs_sandbox, needs_signal_scope

pytestmark = needs_sandbox


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture(params=["pipe", "socket"])
def sandbox(request, monkeypatch, tmp_path, project):
    if request.param == "socket":  # The guard reads a command's output from a pipe, and OpenCode from this.
        monkeypatch.setattr(os, "pipe", lambda: [end.detach() for end in socket.socketpair()])
    folder = tmp_path / "it's é $HOME"
    yield Sandbox(folder, (project, Path(os.devnull)))
    shutil.rmtree(folder, ignore_errors=True)


def start(sandbox, command, shell=None, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    words = [shell or sandbox.launcher("/bin/bash"), "-c", command]
    return subprocess.Popen(words, cwd=sandbox.places[0], start_new_session=True, **pipes, **settings)


def run(sandbox, command, **settings):
    with start(sandbox, command, **settings) as shell:
        return shell.communicate()[0], shell.returncode


def announced(shell):
    return psutil.Process(int(shell.stdout.readline()))


@pytest.mark.parametrize(
    "command",
    [
        "env -u _ -u SPAWN_WRAP_SHIM_ROOT | sort; pwd; umask; ls /dev/fd/",
        "yes | head -1; exit 7",
        "kill -SEGV $$",
        "pgrep -f z9z9",
        "seq 200000; echo failed >&2; exit 1",
        "exec > >(sleep 0.05; cat); echo failed; exit 1",
    ],
)
def test_a_command_sees_no_difference(sandbox, command):
    variables = {"PATH": os.environ["PATH"], "odd.name": "a=b\nc", "BIG": "x" * 100_000}
    assert run(sandbox, command, env=variables) == run(sandbox, command, env=variables, shell="/bin/bash")


def test_shells_that_start_at_once_share_one_keeper(sandbox):
    shells = [start(sandbox, "echo $PPID") for _ in range(5)]
    assert len({shell.communicate()[0] for shell in shells}) == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_launcher_reaches_the_shells_children(sandbox, how):
    with start(sandbox, "sleep 600 & echo $!; wait") as shell:
        child = announced(shell)
        os.killpg(shell.pid, how)
        assert shell.wait() == -how
    until(lambda: not is_alive(child))


def test_a_shell_that_is_told_to_stop_may_tidy_up_until_it_is_killed(sandbox):
    stubborn = "trap 'echo tidying' TERM; echo $BASHPID; while true; do sleep 600 & wait; done"
    with start(sandbox, f"({stubborn}) & wait") as shell:
        child = announced(shell)
        os.killpg(shell.pid, signal.SIGTERM)
        assert shell.stdout.readline() == "tidying\n"
        assert shell.poll() is None
        os.killpg(shell.pid, signal.SIGKILL)
    until(lambda: not is_alive(child))


def test_a_background_process_goes_on_printing_after_its_shell(sandbox, project):
    os.mkfifo(project / "go")
    with start(sandbox, "cat go > /dev/stderr &") as shell:
        assert shell.wait() == 0
        (project / "go").write_text("later\n")
        assert shell.stdout.read() == "later\n"


@pytest.mark.parametrize("rest", ["sleep 600 >/dev/null 2>&1", "trap '' TERM; sleep 600"])
def test_what_a_failed_shell_leaves_in_its_group_is_ended(sandbox, rest):
    with start(sandbox, f"{rest} & echo $!; exit 1") as shell:
        pid = int(shell.stdout.readline())
        until(lambda: not psutil.pid_exists(pid))


def test_a_signal_that_comes_before_the_shell_still_reaches_it(sandbox):
    keeper = psutil.Process(int(run(sandbox, "echo $PPID")[0]))
    early = sandbox.folder / "early"
    # This launcher is told to stop in the moment before it asks for the start.
    halves = Path(linux.__file__).parent
    text = (halves / "follow.sh").read_text().replace('echo "$$ start"', 'kill $$; echo "$$ start"')
    early.write_text(text)
    launcher = sandbox.launcher("/bin/bash")
    launcher.write_text(launcher.read_text().replace("\n. ", f"\nfollow={shlex.quote(str(early))}\n. "))
    assert run(sandbox, "exec sleep 20") == ("", -signal.SIGTERM)
    assert keeper.children() == []


def test_a_launcher_that_dies_unheard_leaves_the_keeper_alive(sandbox):
    keeper = run(sandbox, "echo $PPID")
    with start(sandbox, "true") as dead:
        until(lambda: psutil.Process(dead.pid).status() == psutil.STATUS_ZOMBIE)
        (sandbox.folder / "requests").write_text(f"{dead.pid} read\n")
        assert run(sandbox, "echo $PPID") == keeper


def test_a_shell_that_is_missing_is_a_failure_of_the_sandbox(sandbox):
    printed, code = run(sandbox, "true", shell=sandbox.launcher("/no/such/bash"))
    assert code == CANNOT_RUN
    assert "No such file or directory: '/no/such/bash'" in printed


def test_a_keeper_ends_with_its_folder(sandbox):
    keeper = psutil.Process(int(run(sandbox, "echo $PPID")[0]))
    assert keeper.cmdline()[0].startswith("goaltui")
    shutil.rmtree(sandbox.folder, ignore_errors=True)  # The keeper may remove its link meanwhile.
    until(lambda: not is_alive(keeper))


def test_a_keeper_that_dies_ends_its_shell_aloud_and_is_replaced(sandbox):
    with start(sandbox, "echo $$; sleep 600") as shell:
        real = announced(shell)
        run(sandbox, "true")  # Now the keeper has also told the first launcher of its shell.
        real.parent().kill()
        assert "The next command gets a new one" in shell.communicate()[0]
    until(lambda: not is_alive(real))
    assert run(sandbox, "echo > ../out || echo held")[0].endswith("held\n")


@needs_signal_scope
def test_new_places_apply_at_once_and_earlier_processes_can_still_be_stopped(sandbox, tmp_path):
    (tmp_path / "more").mkdir()
    pid, _ = run(sandbox, "setsid sleep 600 >/dev/null 2>&1 & echo $!")
    server = psutil.Process(int(pid))
    wider = replace(sandbox, places=(*sandbox.places, tmp_path / "more"))
    assert run(wider, f"echo > a && ln a ../more/a && kill {server.pid}") == ("", 0)
    until(lambda: not is_alive(server))
    assert run(sandbox, "echo > ../more/b")[1] == 1


async def test_the_guards_own_runs_are_held_and_leave_nothing(sandbox, project, tmp_path):
    execution = Execution(project, sandbox=sandbox)
    finished = await execution.run("env -i sleep 600 & echo $!; echo > ../out")
    assert f"blocked a write to {tmp_path / 'out'}" in finished.output
    pid = int(finished.output.split()[0])
    until(lambda: not psutil.pid_exists(pid))
    (tmp_path / "view").mkdir()
    in_view = replace(execution, entry=("env", "ENTERED=yes"), writable=(tmp_path / "view",))
    assert (await in_view.run("echo $ENTERED > ../view/a; echo > ../out")).exit == 1
    assert ((tmp_path / "view/a").read_text(), (tmp_path / "out").exists()) == ("yes\n", False)


def test_a_python_whose_path_has_a_space_can_launch(sandbox, tmp_path, monkeypatch):
    (tmp_path / "my python").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setattr(sys, "executable", str(tmp_path / "my python"))
    assert run(sandbox, "echo ran") == ("ran\n", 0)


def test_the_probe_trusts_only_what_it_sees(tmp_path, monkeypatch):
    assert probe(tmp_path).sandbox
    stand_in = tmp_path / "sandbox-exec"
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(sandbox_module, "_SANDBOX_EXEC", str(stand_in))
    assert "a shell could not work in the sandbox" in probe(tmp_path).why_not
    stand_in.write_text('#!/bin/sh\nshift 3\nexec "$@"\n')
    stand_in.chmod(0o700)
    assert probe(tmp_path).why_not == "the sandbox let a forbidden write through"
    assert list(tmp_path.iterdir()) == [stand_in]


def test_only_installed_tools_get_folders_made_and_their_programs_stay_closed(tmp_path, home):
    (tmp_path / "cargo").touch(mode=0o700)
    places = tool_places({"HOME": str(home), "PATH": str(tmp_path), "CARGO_HOME": str(home / "rust")})
    assert [place for place in places if place.is_relative_to(home)] == [
        home / "rust/git",
        home / "rust/registry",
    ]
