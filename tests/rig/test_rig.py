"""What other tests take for granted about the rig."""

import signal

import pytest

from tests.rig import Rig, call, needs_tmux, say, script, until
from tests.rig.folders import CHECKOUT
from tests.rig.processes import is_alive


@pytest.mark.host
def test_neither_git_nor_the_host_notices_the_checkout():
    with Rig(script()) as rig:
        rig.start()
        plain = rig.root / "plain"
        plain.mkdir()

        assert rig.run("git -C ../plain rev-parse --show-toplevel").returncode != 0
        for folder in (rig.project, plain):
            location = rig.api("GET", f"/api/location?location[directory]={folder}")
            assert location["directory"] == str(folder)
            assert location["project"]["directory"] != str(CHECKOUT)


@pytest.mark.host
def test_what_a_killed_host_left_behind_is_ended():
    with Rig(script(call("shell", command="sleep 600", background=True))) as rig:
        rig.start()
        rig.prompt(rig.session(), "Go.")
        until(lambda: len(rig.turns) == 2)
        rig.stop(signal.SIGKILL)
        orphans = rig.processes()
        assert orphans

    assert not any(map(is_alive, orphans))
    assert not rig.root.exists()


def test_a_standalone_run_needs_no_service(version):
    with Rig(script(say("Forty-two.")), version) as rig:
        assert "Forty-two." in rig.run("opencode run --standalone question").stdout
        assert not rig.service_file.exists()


@needs_tmux
def test_the_standalone_interface_can_be_typed_into(version):
    with Rig(script(say("Forty-two.")), version) as rig:
        terminal = rig.tui("--standalone")
        terminal.submit("What is “it”;")
        terminal.wait_for("Forty-two.")
        assert rig.turns[0].last == "What is “it”;"
