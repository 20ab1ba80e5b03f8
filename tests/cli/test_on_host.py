import json
import signal

import pytest

from tests.rig import Rig, call, say, script, until

FINISH = (
    call("shell", command="echo done > result.txt && cat result.txt"),
    call("goal_complete", evidence="I wrote result.txt, and `cat result.txt` printed done."),
)


def goaltui(rig, arguments, exits=0):
    result = rig.run(f"goaltui {arguments}")
    assert result.returncode == exits, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout + result.stderr


def goals(rig):
    return json.loads(goaltui(rig, "status --json"))


def test_start_brings_up_the_service_and_waits_for_the_proof(version):
    with Rig(script(say("I will begin soon."), *FINISH), version) as rig:
        goaltui(rig, "install")
        shown = goaltui(rig, "start Write result.txt --check 'test -s result.txt' --no-review --wait")
        assert "wake" in shown
        assert "is completed, verified" in shown
        until(lambda: "+done" in goaltui(rig, "diff"))
        assert "result.txt: added" in goaltui(rig, "report")

        rig.script = script(call("goal_block", reason="The key is missing."))
        assert "is blocked: The key" in goaltui(rig, "start 'Deploy it --queue --wait'", exits=1)
        first, second = goals(rig)
        assert first["session"] != second["session"]
        assert rig.service["password"] not in shown + goaltui(rig, "doctor")


def test_doctor_and_resume_as_the_service_comes_and_goes(version):
    with Rig(script(call("goal_block", reason="The key is missing.")), version) as rig:
        rig.start()
        goaltui(rig, "install")
        assert "for the service" in goaltui(rig, "doctor")
        goaltui(rig, "start Write result.txt --no-review --wait", exits=1)
        until(lambda: not rig.api("GET", "/api/session/active")["data"])

        # A copy, because the service shuts down once it sees that its own file has changed.
        tampered = rig.root / "state/opencode/service.json"
        tampered.parent.mkdir(parents=True)
        tampered.write_text(json.dumps({**rig.service, "password": "wrong"}))
        refusal = rig.run(f"XDG_STATE_HOME={rig.root}/state goaltui doctor")
        assert (refusal.returncode, "refused the password" in refusal.stdout) == (1, True)

        rig.stop(signal.SIGKILL)
        assert "stale" in goaltui(rig, "doctor", exits=1)
        rig.script = script(*FINISH)
        rig.start()
        assert "Nothing is running" not in goaltui(rig, "resume")
        until(lambda: goals(rig)[0]["status"] == "completed")


@pytest.mark.host
def test_a_missing_bridge_and_a_hidden_command_are_named():
    with Rig(script(), commands={"goal-view": {"template": "Mine.", "description": "Mine"}}) as rig:
        assert "Run `goaltui install`" in goaltui(rig, "start Fix it", exits=1)
        assert (goals(rig), rig.api("GET", "/api/session")["data"]) == ([], [])
        goaltui(rig, "install")
        assert "hides goaltui's /goal-view." in goaltui(rig, "doctor", exits=1)


@pytest.mark.parametrize("flag", ["", "--queue"])
def test_the_model_and_the_checks_find_the_programs_of_the_terminal(version, flag):
    claim = call("goal_complete", evidence="I ran `own-tool`, and it printed fine-by-me.")
    with Rig(script(call("shell", command="own-tool | tee said.txt"), claim), version) as rig:
        tool = rig.root / "tools/own-tool"
        tool.parent.mkdir()
        tool.write_text("#!/bin/sh\necho fine-by-me\n")
        tool.chmod(0o755)
        goaltui(rig, "install")
        rig.start()
        result = rig.run(
            f"PATH={tool.parent}:$PATH goaltui start 'Try it' --check own-tool --no-review --wait {flag}"
        )
        assert "is completed, verified" in result.stdout
        assert "fine-by-me" in rig.turns[1].last


def test_waiting_covers_the_steps_after_the_completion(version):
    with Rig(script(*FINISH, call("shell", command="sleep 1; rm result.txt")), version) as rig:
        goaltui(rig, "install")
        shown = goaltui(
            rig, "start Write result.txt --check 'test -s result.txt' --no-review --wait", exits=1
        )
        assert "is completed, unverified: files changed" in shown
