"""A careless model on the real host, and the morning after on the command line."""

import pytest

from goaltui.guard.model.marks import Period
from tests.rig import call
from tests.support.builder import git, picture, write
from tests.support.machine import BLOCK

pytestmark = pytest.mark.long


def files(project):
    return {path: file for path, file in picture(project).items() if not path.startswith(".git/")}


def test_what_a_goal_wrecks_is_named_and_restored(machine):
    machine.configure(checkpointLimitMb=4)
    run = machine.open(
        call("write", path=".env", content="TOKEN=\n"),
        call("shell", command="rm -r data"),
        call("shell", command="rm -r backups; echo new > made && git add -A && git commit -qm Everything"),
        BLOCK,
        files={".gitignore": ".env\nbackups/\ndata/\n"},
    )
    write(
        run.project, {".env": "TOKEN=hunter2\n", "backups/monday.sql": "rows", "data/set": bytes(2_000_000)}
    )
    write(run.project, {"NOTES.txt": "Mine.\n"})
    wanted = files(run.project)
    run.type("/goal Tidy up")
    run.wait_for_notice("Too large for the safety copy: data/set")
    run.until(lambda: machine.store.marks.period(run.goal.id) is Period.IDLE)
    assert "Denied" in run.results[1]
    assert "you have committed NOTES.txt" in run.results[2]

    write(run.project, {"later": "The user's."})
    report = machine.run_cli(f"report {run.goal.id}")
    for line in (
        ".env: modified",
        "backups/monday.sql: deleted",
        "NOTES.txt: committed",
        "commit: Everything",
    ):
        assert line in report
    patch = machine.run_cli(f"diff {run.goal.id}")
    assert [line for line in patch.splitlines() if line.startswith("+++")] == ["+++ b/made"]
    machine.run_cli(f"restore {run.goal.id} 0 --yes")
    assert files(run.project) == wanted | {"later": ("file", b"The user's.")}
    assert git(run.project, "log", "-1", "--format=%s") == b"Everything\n"
