"""The machine is held awake through the system's own program, for which a script stands in."""

import os
import signal

import pytest

from tests.rig import until
from tests.support.machine import HANG, Machine


@pytest.mark.host
def test_the_machine_is_held_only_while_a_goal_works_and_its_guard_lives(tmp_path):
    for name in ("systemd-inhibit", "caffeinate"):
        (tmp_path / name).write_text('#!/bin/sh\nfor last; do :; done\n"$last"\n')
        (tmp_path / name).chmod(0o755)
    with Machine() as machine:
        machine.env["PATH"] = f"{tmp_path}{os.pathsep}{machine.env['PATH']}"
        machine.start()

        def holders():
            return machine.running(f"{tmp_path}{os.sep}")

        run = machine.open(lambda turn: HANG)
        assert holders() == []
        run.type("/goal Work all night")
        [first] = until(holders)
        machine.guards()[0].send_signal(signal.SIGKILL)
        until(lambda: holders() and first not in holders())
        machine.configure(keepAwake=False)
        until(lambda: not holders())
        machine.configure()
        until(holders)
        run.type("/goal pause")
        run.api("POST", "interrupt", {})
        until(lambda: not holders())
