"""As a user meets it: the installed wheel, OpenCode's own interface, and the dashboard beside it."""

import threading

from goaltui.guard.model.journal import Kind
from tests.rig import call, needs_tmux, say, script, until
from tests.support.machine import BLOCK, BROKEN, FIX, TESTS, Machine, Run, gated

pytestmark = needs_tmux
CLAIM = call("goal_complete", evidence="I fixed add() in calc.py, and `python -m unittest` passes.")


def first_run(machine):
    goal = until(lambda: next((each for each in machine.store.goals.all() if each.session), None))
    return Run(machine, goal.session, machine.project)


def test_a_goal_from_the_wheel_to_its_proof_with_the_dashboard_beside_it(version, wheel_scripts):
    go = threading.Event()
    with Machine(version, scripts=wheel_scripts) as machine:
        for name, text in BROKEN.items():
            (machine.project / name).write_text(text)
        early = [TESTS, say("I will stop here."), call("goal_complete", evidence=""), say("And here.")]
        machine.others = gated(go, say("Paused."), *early, FIX, TESTS, CLAIM, say("All done."))
        machine.start()
        machine.load("goal-view")
        opencode, dashboard = machine.tui(), machine.terminal("goaltui")

        opencode.submit("/goal set Fix the failing test --turns=15")
        opencode.wait_for("Caps: 15 turns")
        run = first_run(machine)
        dashboard.wait_for("Fix the failing test")
        run.until(lambda: run.turns)
        dashboard.press("p")
        run.wait_for(Kind.PAUSED, "paused by the user")
        go.set()
        run.wait_for(Kind.REST)
        dashboard.wait_for("paused")
        dashboard.press("r")

        run.wait_for(Kind.REST, "completed")
        opencode.wait_for("Goal completed, verified")
        dashboard.wait_for("VERIFIED")
        assert (len(run.reasons(Kind.WAKE)), len(run.turns)) == (4, 9)
        assert run.reasons(Kind.REFUSED)[0].startswith("evidence: fail")
        assert str(wheel_scripts) in machine.guards()[0].cmdline()[0]

        opencode.submit("/goal-view now")
        opencode.wait_for("Failed to run command")
        opencode.press(*["BSpace"] * 3, "Enter")
        opencode.wait_for("review: pass")


def test_a_standalone_host_goes_by_events_alone(version):
    with Machine(version) as machine:
        machine.configure(foregroundShellBackgroundMs=1500, askTimeoutSec=1, livenessCheckMs=200)
        (machine.project / ".env").write_text("MODE=hidden-value\n")
        machine.others = script(
            call("shell", command="until [ -e go ]; do sleep 0.1; done", background=True),
            say("Waiting."),
            call("shell", command="sleep 600", timeout=0),
            call("read", path=".env"),
            BLOCK,
        )
        opencode = machine.tui("--standalone")
        until(machine.store.hosts.directories)
        opencode.submit("/goal Make it work")
        run = first_run(machine)
        assert not run.wait_for(Kind.HOLD, "until [ -e go ]").signals.own_known
        machine.guards()[0].kill()
        run.wait_for(Kind.RECOVERY, "the guard restarted")
        (machine.project / "go").touch()
        opencode.wait_for("Goal blocked: The test is over.")
        assert "and was ended. Run long commands in the background." in run.turns[3].last
        assert "The user is away" in run.turns[4].last
        assert (len(run.reasons(Kind.WAKE)), run.reasons(Kind.PAUSED)) == (3, [])


def test_the_service_takes_over_a_goal_only_once_its_own_host_is_gone(version):
    with Machine(version) as machine:
        machine.configure(providerFailLimit=1, providerPauseMs=1000)
        machine.others = script(call("goal_wait", minutes=60), say("Waiting."), BLOCK)
        opencode = machine.tui("--standalone")
        until(machine.store.hosts.directories)
        opencode.submit("/goal Make it work")
        run = first_run(machine)
        run.wait_for(Kind.WAIT)
        owner = machine.store.goals.owner(run.goal.id)
        machine.start()
        machine.load("goal-view")
        until(lambda: len(machine.store.hosts.guards()) == 2)
        assert machine.store.goals.owner(run.goal.id) == owner
        opencode.close()
        run.wait_for(Kind.RECOVERY, "another took over")
        machine.bring_forward(run.goal)
        run.wait_for(Kind.REST)
        assert run.reasons(Kind.WAKE) == ["the opening turn", "the wait is over"]
