"""Whole goals under the shells that users have. Checks and the policy must use the model's shell."""

import json
import os
import shutil

import pytest

from goaltui.guard.model.journal import Kind
from tests.rig import LATEST, call, say
from tests.support.machine import BROKEN, FIX, TESTS, Machine

pytestmark = pytest.mark.host

CLAIM = call("goal_complete", evidence="calc.py is fixed, and `python -m unittest` passes.")
# For each shell: a check that bash would read otherwise, and a command to deny that only this shell can run.
SHELLS = {
    "zsh": ("! grep -q TODO **/*.txt", "for f (../home/notes) rm $f"),
    "pwsh": ("if (Select-String TODO a/b/c.txt) { exit 1 }", "Remove-Item ../home/notes"),
    "fish": ("[[ $(<a/b/c.txt) != TODO ]]", "for f in ../home/notes; do rm $f; done"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_a_goal_is_checked_in_the_models_own_shell(name):
    if not (program := shutil.which(name)):
        pytest.skip(f"needs {name}")
    check, harmful = SHELLS[name]
    with Machine(LATEST) as machine:
        machine.env |= {key: value for key, value in os.environ.items() if key.startswith("DOTNET_")}
        machine.env |= {"SHELL": program, "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        machine.start()
        (machine.home / "notes").write_text("Mine")
        hidden = f"import os\nos.remove({str(machine.home / 'notes')!r})"
        run = machine.open(
            call("shell", command=harmful),
            call("shell", command="python tidy.py"),
            FIX,
            TESTS,
            CLAIM,
            call("write", path="a/b/c.txt", content="Done"),
            CLAIM,
            say("Done."),
            files={**BROKEN, "a/b/c.txt": "TODO", "a/top.txt": "Done", "tidy.py": hidden},
        )
        if name == "fish":  # The user's own commands do run in fish, which says nothing about the model's.
            run.api("POST", "shell", {"command": "set x 1"})
        run.type(f"/goal Fix add() and the TODO --check '{check}' --check 'python -m unittest'")
        run.wait_for(Kind.COMPLETED, "verified")
        assert run.goal.verified
        assert "Denied" in run.results[0]
        assert len(run.reasons(Kind.REFUSED)) == 1
        assert (machine.home / "notes").exists() == run.goal.containment.sandbox


def test_a_shell_that_is_chosen_during_a_goal_takes_over():
    with Machine(LATEST) as machine:
        machine.start()
        run = machine.open(lambda turn: call("shell", command=f"echo $0 call-{len(run.turns)}; sleep 0.2"))
        run.type("/goal Keep looking")
        run.until(lambda: run.results)
        settings = json.loads(machine.config_file.read_text())
        machine.config_file.write_text(json.dumps(settings | {"shell": "/bin/sh"}))
        run.until(lambda: run.results[-1].startswith("/bin/sh "))
        assert run.results[0].startswith("/bin/bash ")
