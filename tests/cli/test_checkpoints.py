import errno
import json
import subprocess
from unittest.mock import Mock

from goaltui.guard.engine.actions import Pause
from goaltui.guard.engine.events import Metered, SessionJoined
from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.request import Request
from goaltui.guard.store.database import StoreError
from goaltui.guard.store.marks import Marks
from goaltui.guard.workspace import restore


def test_the_report_of_a_night_and_of_one_goal(goaltui, builder):
    first = builder.complete(builder.write(builder.start("First"), app="two\n"))
    builder.now += 1
    second = builder.apply(builder.start("Second"), Pause())
    text = goaltui("report").stdout
    assert text.startswith(f"# 2 goals\n\n- `{first.id}` **completed, verified**: First\n- `{second.id}`")
    assert [each["id"] for each in json.loads(goaltui("report", "--json").stdout)] == [first.id, second.id]
    files = json.loads(goaltui("report", first.id, "--json").stdout)["observed"]["files"]
    assert files == [{"path": "app", "kind": "modified", "added": 1, "removed": 1}]


def test_the_diff_runs_to_now_only_while_the_goal_is_open(goaltui, builder):
    goal = builder.write(builder.start(), app="two\n")
    (builder.project / "late").write_text("late\n")
    assert "+late" in goaltui("diff").stdout
    assert "late" not in goaltui("diff", "--to", "1").stdout
    builder.complete(goal)
    assert goaltui("diff", "--stat").stdout == "app: modified, +1 -1\n1 file changed, +1 -1\n"
    assert "Its last is 1" in goaltui("diff", "--from", "7", exits=1).stderr
    assert goaltui("checkpoints").stdout.splitlines()[1].endswith("end of a turn: 1 file changed, +1 -1")


def test_a_piped_diff_applies(goaltui, builder):
    goal = builder.start()
    (builder.project / "app").write_bytes(b"caf\xe9 \x1b[0m\r\n")
    (builder.project / "picture").write_bytes(bytes(range(256)))
    builder.complete(builder.write(goal))
    patch = goaltui("diff").stdout_bytes
    subprocess.run(["git", "apply", "--reverse"], input=patch, check=True, capture_output=True)
    assert builder.files() == {"app": "one\n"}


def test_a_restore_asks_first_and_names_its_undoing(goaltui, builder):
    goal = builder.write(builder.start(), app="two\n", new="new\n")
    assert f"goaltui pause {goal.id}" in goaltui("restore", goal.id, "0", "--yes", exits=1).stderr
    builder.apply(goal, Pause())
    (builder.project / "app").write_text("by hand\n")
    before = builder.files()
    assert "app: it was edited since" in goaltui("restore", goal.id, "0", answer="n\n", exits=1).stdout
    for answer in ("n\n", ""):
        refused = goaltui("restore", goal.id, "0", "--all", answer=answer, exits=1)
        assert "Write:\n  app\nDelete:\n  new" in refused.stdout
        assert builder.files() == before
    assert (
        f"`goaltui restore {goal.id} 2` undoes"
        in goaltui("restore", goal.id, "0", "--all", answer="y\n").stdout
    )
    assert builder.files() == {"app": "one\n"}
    assert "nothing to restore" in goaltui("restore", goal.id, "0").stdout
    goaltui("restore", goal.id, "2", "--yes")
    assert builder.files() == before


def test_prune(goaltui, builder):
    builder.now -= 31 * 86400
    goal = builder.complete(builder.start())
    assert "its unit" in goaltui("prune", "--older-than", "30", exits=2).stderr
    assert "Removed 0 goals" in goaltui("prune", "--older-than", "5w").stdout
    assert goal.id in goaltui("prune", "--older-than", "30d", "--dry-run").stdout
    assert "Removed 1 goal." in goaltui("prune", "--older-than", "30d").stdout
    assert not builder.store.goals.ids()


def test_a_restore_spares_a_goal_at_work_in_a_folder_within(goaltui, builder):
    goal = builder.complete(builder.write(builder.start(), app="two\n"))
    (builder.project / "inner").mkdir()
    inner = builder.control.start(Request(objective="Work within"), str(builder.project / "inner")).goal
    assert f"goaltui pause {inner.id}" in goaltui("restore", goal.id, "0", "--yes", exits=1).stderr


def test_the_way_on_grants_more_of_the_cap_that_ran_out(goaltui, builder):
    goal = builder.start(caps=Caps(tokens=500))
    builder.apply(goal, SessionJoined(goal.session), Metered(goal.session, Spend(tokens=600)))
    assert f"`goaltui resume {goal.id} --tokens 500k`" in goaltui("report", goal.id).stdout
    assert "such as --tokens 500k" in goaltui("retry", exits=1).stderr


def test_a_restore_that_fills_the_disk_says_what_was_done_and_how_to_undo_it(goaltui, builder, monkeypatch):
    (builder.project / "second").write_text("one\n")
    goal = builder.complete(builder.write(builder.start(), app="two\n", second="two\n"))
    write_file = restore.write_file

    def write_one_file(*arguments):
        write_file(*arguments)
        filling.setattr(
            restore, "write_file", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device"))
        )
        filling.setattr(Marks, "add", Mock(side_effect=StoreError("The disk is full.")))

    with monkeypatch.context() as filling:
        filling.setattr(restore, "write_file", write_one_file)
        failed = goaltui("restore", goal.id, "0", "--yes", exits=1)
    assert "Wrote 1 file" in failed.stdout
    assert f"`goaltui restore {goal.id} 2` undoes" in failed.stdout
    assert "second: could not be changed: No space left" in failed.stderr
    goaltui("restore", goal.id, "0", "--yes")
    assert builder.files() == {"app": "one\n", "second": "one\n"}
    goaltui("restore", goal.id, "2", "--yes")
    assert builder.files() == {"app": "two\n", "second": "two\n"}
