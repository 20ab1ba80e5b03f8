"""Failing disks, folders and providers, on the real host."""

import itertools
import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

from goaltui.guard.model.journal import Kind
from goaltui.guard.wording import views
from tests.rig import call, fail, say, until
from tests.support.machine import BLOCK, Machine

pytestmark = pytest.mark.long

STEP = 110  # The tokens of one scripted reply.


def listen(machine, **options):
    """Return a function that gives the reasons of the notifications from now on."""
    file = machine.root / "notified"
    file.write_text("")
    machine.configure(notifyCommand=f"cat >> {file}", **options)
    return lambda: [json.loads(line)["reason"] for line in file.read_text().split("\n")[:-1]]


def endless_work(at_step, happens):
    """A model that never ends its turn."""
    steps = itertools.count(1)

    def model(turn):
        if (step := next(steps)) == at_step:
            happens()
        return call("write", path="notes.txt", content=f"Step {step}")

    return model


def was_cut_short(run):
    return (
        "can't guard" in (messages := str(run.api("GET", "message?limit=200")))
        or "stopped the goal" in messages
    )


def test_a_full_disk_stops_the_work_aloud_and_the_caps_hold(version):
    mount = (
        'unshare --user --map-root-user --mount sh -c \'mount -t tmpfs -o size=40m tmpfs "$0" && exec "$@"\''
    )
    with Machine(version) as machine:
        state, wrapper = machine.store.folder, machine.root / "on-a-small-disk"
        if machine.run(f"{mount} {state} true").returncode:
            pytest.skip("this system lets no user mount a tmpfs")
        wrapper.write_text(f'#!/bin/sh\nexec {mount} {state} {machine.binary} "$@"\n')
        wrapper.chmod(0o755)
        machine.binary = wrapper
        machine.start()
        notified, filler = listen(machine), Path(f"/proc/{machine.process.pid}/root{state}/filler")
        inside = (
            f"nsenter --target {machine.process.pid} --user --mount --preserve-credentials --wd=/ goaltui"
        )

        def fill():
            with suppress(OSError), filler.open("wb") as stream:
                stream.write(bytes(50 * 10**6))

        run = machine.open(endless_work(3, fill))
        run.type(f"/goal Work on --tokens {10 * STEP}")
        assert "stopped the goal's work" in until(notified)[0]
        until(lambda: was_cut_short(run))
        assert len(run.turns) == 3
        assert "has only 0 MB free" in machine.run(f"{inside} doctor").stdout

        filler.unlink()
        until(lambda: any("tokens was reached" in reason for reason in notified()))
        [goal] = json.loads(machine.run(f"{inside} status --json").stdout)
        assert goal["status"] == "budget_limited"
        assert 3 < len(run.turns) <= 10


def test_a_moved_project_and_a_deleted_store_are_outlived(version):
    with Machine(version) as machine:
        machine.start()
        notified, run = listen(machine), machine.open()
        elsewhere = run.project.with_name("elsewhere")
        run.script(endless_work(2, lambda: run.project.rename(elsewhere)))
        run.type(f"/goal Work on --tokens {8 * STEP}")
        assert "has been moved or deleted" in run.until(notified)[0]
        run.settle()
        assert (len(run.turns), run.project.exists()) == (2, False)
        assert f"{run.project} has been moved or deleted" in machine.run("goaltui doctor").stdout

        for file in machine.store.folder.glob("goals.sqlite3*"):
            file.unlink()
        until(lambda: len(notified()) == 2)
        elsewhere.rename(run.project)
        until(lambda: any("tokens was reached" in reason for reason in notified()))
        assert 2 < len(run.turns) <= 8
        assert "Work on" in machine.run_cli("log").splitlines()[0]

        # With no goal at stake, the user's deletion stands.
        run.script(say("Gladly."))
        run.type("Thank you")
        until(lambda: "Thank you" in run.turns[-1].text)
        guards = set(machine.guards())
        machine.store.folder.rename(machine.root / "trash")
        until(lambda: guards.isdisjoint(machine.guards()))
        assert "No goals" in machine.run_cli("status")


def test_providers_that_fail_are_told_of(machine):
    notified = listen(machine)
    run = machine.open(lambda turn: fail(400, "Your credit balance is too low. Try again in 2 hours."))
    run.type("/goal Work")
    assert "credit balance is too low" in run.until(notified)[0]
    assert "next wake in 2h" in run.wait_for(Kind.BACK_OFF).reason

    run = machine.open(fail(429, "Slow down", retry_after="900"))
    run.type("/goal Work")
    assert "OpenCode tries again at" in run.until(lambda: notified()[1:])[0]
    assert views.situation(run.goal, run.goal.created).startswith("provider rate-limit, retry")


def test_a_goal_runs_on_its_own_model_and_agent_and_falls_back(machine):
    listen(machine, fallbackModels=["rig/gpt-5"])
    run = machine.open(
        lambda turn: fail(429, "Slow down", retry_after="900") if turn.body["model"] == "priced" else BLOCK
    )
    with pytest.raises(RuntimeError, match="no price for rig/scripted"):
        run.type("/goal Work --cost 5")
    assert "no main agent named explore" in machine.run("goaltui start Work --agent explore").stderr
    machine.api("POST", f"/api/session/{run.session}/agent", {"agent": "plan"})
    run.type("/goal Work --model rig/priced#high --agent build --cost 5 --turns 5")
    run.wait_for(Kind.BLOCKED, "The test is over")
    assert [turn.body["model"] for turn in run.turns[:2]] == ["priced", "gpt-5"]
    assert run.reasons(Kind.MODEL) == ["rig/gpt-5 takes over from rig/priced#high, which failed (Slow down)"]
    assert run.reasons(Kind.PROBLEM) == [views.no_price("rig/gpt-5")]


def test_a_cost_cap_warns_the_model_and_then_stops_it(machine):
    run = machine.open(endless_work(0, None))
    run.type("/goal Work --model rig/priced --cost 1.15")
    run.wait_for(Kind.BUDGET_LIMITED, "$1.21 used")
    assert run.turns[-1].text.count("in working order") == 1


def test_a_job_that_floods_the_disk_is_ended(machine):
    notified = listen(machine)
    run = machine.open(call("shell", command="sleep 601", background=True), say("Waiting."))
    run.type("/goal Work")
    [job] = run.until(lambda: run.goal and run.goal.work)
    run.wait_for(Kind.HOLD, "sleep 601")
    os.truncate(job.file, 1100 * 10**6)  # As if printed, but taking no room.
    assert "was ended before it could fill the disk" in run.until(notified)[0]
    run.until(lambda: not machine.running("sleep 601"))
    run.until(lambda: "was ended before" in run.turns[-1].text)
