"""Kills, restarts, reloads and eviction on the real host."""

import json
import signal
import threading

import pytest

from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from tests.rig import LATEST, call, fail, say, script, until
from tests.support.machine import BLOCK, BROKEN, FIX, HANG, PASS, Machine, gated

OPENING_AND_ONE = ["the opening turn", "the goal is open"]


@pytest.fixture
def machine(version):
    with Machine(version) as machine:
        machine.start()
        yield machine


def test_a_turn_that_ends_while_the_guard_is_dead_gets_one_wake(machine):
    go = threading.Event()
    run = machine.open(gated(go, call("shell", command="git reset --hard"), say("Soon."), BLOCK))
    (run.project / "README.md").write_text("Unsaved work")
    run.type("/goal Make it work")
    run.until(lambda: run.turns)
    [guard] = machine.guards()
    guard.kill()
    go.set()
    run.wait_for(Kind.REST)
    assert run.reasons(Kind.RECOVERY) == ["the guard restarted"]
    assert (run.reasons(Kind.WAKE), len(run.reasons(Kind.DENIAL)), len(run.turns)) == (OPENING_AND_ONE, 1, 4)


def test_without_a_guard_only_a_session_with_a_goal_is_refused(machine):
    go = threading.Event()
    guarded = machine.open(gated(go, call("shell", command="touch made"), HANG))
    free = machine.open(call("shell", command="touch made"))
    guarded.type("/goal Make it work")
    guarded.until(lambda: guarded.turns)
    notified = machine.root / "notified"
    machine.configure(notifyCommand=f"cat >> {notified}")
    machine.store.database.run("PRAGMA user_version = 99")
    machine.guards()[0].kill()
    go.set()
    free.type("Make it")
    guarded.until(lambda: "written by a newer goaltui" in str(guarded.api("GET", "message")))
    free.until(lambda: free.results)
    assert len(guarded.turns) == 1
    until(lambda: notified.exists() and "written by a newer goaltui" in notified.read_text())
    assert [(run.project / "made").exists() for run in (guarded, free)] == [False, True]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "ended"])
def test_each_goal_goes_on_once_after_the_host_restarts(machine, how):
    mid_turn = machine.open(HANG, say("Back."), BLOCK)
    on_shell = machine.open(call("shell", command="sleep 600", background=True), say("Waiting."), BLOCK)
    paused = machine.open(call("goal_wait", minutes=60))
    for run in (mid_turn, on_shell, paused):
        run.type("/goal Make it work")
    on_shell.wait_for(Kind.HOLD)
    paused.wait_for(Kind.WAIT)
    paused.type("/goal pause")
    mid_turn.until(lambda: mid_turn.turns)
    [old_guard] = machine.guards()

    machine.stop(how)
    on_shell.wait_for(Kind.PROBLEM, "OpenCode's service has stopped")
    machine.start()

    for run in (mid_turn, on_shell):
        run.wait_for(Kind.REST)
        assert run.reasons(Kind.RECOVERY) == ["OpenCode restarted, or another took over"]
        assert (run.reasons(Kind.WAKE), len(run.turns)) == (OPENING_AND_ONE, 4)
    assert "no longer tracks this background work:\n  shell" in on_shell.turns[2].text
    assert (paused.goal.status, len(paused.turns)) == (Status.PAUSED, 2)
    until(lambda: old_guard not in machine.guards())


def test_the_guard_that_stays_behind_tells_the_user_and_loads_idle_directories(machine):
    inbox = machine.root / "notified"
    machine.configure(notifyCommand=f"cat >> {inbox}", providerPauseMs=3000, providerFailLimit=1)
    run = machine.open(fail(402, "insufficient quota"), BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.BACK_OFF)
    machine.stop(signal.SIGKILL)
    run.until(lambda: inbox.exists() and inbox.read_text())
    assert json.loads(inbox.read_text())["status"] == "needs_you"
    machine.start()
    run.wait_for(Kind.BLOCKED)


def test_a_wait_outlives_a_reload_and_an_upgrade_of_the_plugin(machine):
    machine.configure(providerPauseMs=5000, providerFailLimit=1)
    run = machine.open(fail(402, "insufficient quota"), BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.BACK_OFF)
    plugin, [guard] = machine.config_file.with_name("plugins") / "goaltui", machine.guards()
    machine.api("POST", f"/api/location/reload?location[directory]={run.project}")
    (plugin / "manifest.json").write_text((plugin / "manifest.json").read_text() + "\n")
    (plugin / "index.js").touch()
    run.wait_for(Kind.RECOVERY, "the guard restarted")
    run.wait_for(Kind.REST)
    assert (len(run.reasons(Kind.WAKE)), len(run.turns)) == (2, 3)
    assert [each == guard for each in machine.guards()] == [False]


def test_options_in_opencodes_config_override_the_file(machine):
    machine.configure(wakeText="From the file", stallLimt=2)
    entry = {
        "package": str(machine.config_file.with_name("plugins") / "goaltui"),
        "options": {"wakeText": "Mine"},
    }
    run = machine.open(BLOCK, files={"opencode.json": json.dumps({"plugins": [entry]})})
    run.type("/goal Make it work")
    run.wait_for(Kind.BLOCKED)
    assert "Extra instruction: Mine" in run.turns[0].last
    run.until(lambda: "stallLimt" in machine.run_cli("log"))


@pytest.mark.host
def test_the_retry_comes_after_the_directory_was_evicted():
    with Machine(experimental={"location_idle_timeout": "1 second"}) as machine:
        machine.start()
        machine.configure(providerFailLimit=1)
        events = machine.events()
        spent = fail(402, "insufficient quota")
        spent.headers["retry-after"] = "3600"
        run = machine.open(spent, call("shell", command="git reset --hard"), BLOCK)
        (run.project / "README.md").write_text("Unsaved work")
        run.type("/goal Make it work")
        run.wait_for(Kind.BACK_OFF)
        run.until(lambda: any(event["type"] == "location.shutdown" for event in events), 150)
        machine.bring_forward(run.goal)
        run.wait_for(Kind.WAKE, "trying the provider again after quota")
        run.wait_for(Kind.REST)
        assert len(run.reasons(Kind.DENIAL)) == 1


@pytest.mark.host
def test_ours_does_not_start_beside_the_built_in_goal():
    with Machine(LATEST) as machine:
        machine.run_cli("uninstall")
        machine.others = script(HANG)
        machine.start()
        machine.load("goal")
        session = machine.session()
        machine.command(session, "goal", "Theirs")
        until(lambda: machine.turns)
        machine.run_cli("install")
        machine.load("goal-view")
        machine.command(session, "goal", "Ours")
        machine.api("POST", f"/api/session/{session}/interrupt")
        until(lambda: "built-in goal is active" in str(machine.api("GET", f"/api/session/{session}/inbox")))
        assert machine.store.goals.all() == []


def test_a_claim_outlives_kills_in_its_check_and_in_its_review(machine):
    machine.reviewer = script(HANG, PASS)
    claim = call("goal_complete", evidence="I fixed add() in calc.py, so that it adds.")
    run = machine.open(FIX, claim, files=BROKEN)
    once = machine.root / "tmp/once"
    first_time_hangs = f"{{ test -e {once} || {{ touch {once}; sleep 4321; }}; }}"
    run.type(f"/goal Fix add() --check 'grep -q Mended calc.py && {first_time_hangs}'")
    run.until(once.exists)
    machine.guards()[0].kill()
    run.until(lambda: any("goal_verdict" in turn.tools for turn in machine.turns))
    assert machine.running("sleep 4321") == []
    machine.guards()[0].kill()
    run.wait_for(Kind.COMPLETED, "verified")
    assert run.reasons(Kind.REFUSED) == []
