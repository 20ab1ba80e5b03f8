"""Whatever a goal does to the user's files is named, and can be undone. Nobody else's changes go with it."""

import shutil
import subprocess

import pytest

from goaltui import report
from goaltui.guard.engine.actions import Resume
from goaltui.guard.model.journal import Kind
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.operations.restoring import preview_restore, restore_checkpoint
from goaltui.guard.runtime.host import ToolResult
from goaltui.guard.workspace.rollback import EDITED_SINCE, NO_COPY
from tests.support.builder import commit, git, make_large, picture, reasons, stored, write
from tests.support.simulator import blocks

TEN_LINES = "".join(f"{number}\n" for number in range(10))
AUTHOR = "-c user.name=Model -c user.email=model@example.com"


def runs(night, *commands, results=None):
    """A model that runs these commands on the test's own project, and then stops."""

    async def play(turn):
        for command in commands:

            async def process(command=command):
                done = subprocess.run(command, shell=True, cwd=night.project, capture_output=True, text=True)  # noqa: ASYNC221
                return ToolResult(output=done.stdout + done.stderr, exit=done.returncode)

            result = await turn.shell(command, process)
            if results is not None:
                results.append(result)
        await blocks(turn)

    return play


def work(night, *turns, flags=""):
    night.start(*turns, flags=flags)
    return stopped(night)


def stopped(night):
    night.wait(1)
    night.until(lambda: not night.goal.watched)
    night.wait(1)
    return night.goal


def observed(night):
    return report.build(night.store, night.goal, night.now()).observed


def files(night):
    return {path: file for path, file in picture(night.project).items() if not path.startswith(".git/")}


def restore_and_undo(night, goal, number=0, **options):
    """Returns what the restore did. It is carried out, undone exactly, and carried out again."""
    before = files(night)
    restored = restore_checkpoint(night.control, goal, number, **options)
    after = files(night)
    undone = restore_checkpoint(night.control, goal, restored.undo)
    assert files(night) == before
    restore_checkpoint(night.control, goal, undone.undo)
    assert files(night) == after
    return restored.done


def test_credentials_and_ignored_data_are_named_and_come_back(night):
    commit(night.project, {".gitignore": ".env\nbackups/\nnode_modules/\nbuild/\n*.db*"})
    write(night.project, {".env": "KEY=hunter2", "backups/2026/dump.sql": "rows", "shop.db": "tables"})
    write(night.project, {"node_modules/a.js": "1", "build/app": "1"})
    (night.project / ".env").chmod(0o600)
    (night.project / "backups").chmod(0o700)
    make_large(night.project / "video.mov")
    wanted = {path: file for path, file in files(night).items() if not path.startswith(("node_", "build"))}
    damage = "rm -r .env backups node_modules build; echo KEY= > .env; echo x > shop.db-wal"
    goal = work(night, runs(night, damage, "git clean -fdx video.mov"))

    seen = observed(night)
    assert seen.left_out_files == {
        ".env": "modified",
        "backups/2026/dump.sql": "deleted",
        "video.mov": "deleted",
    }
    text = report.markdown(report.build(night.store, goal, night.now()))
    assert ".env: modified" in text
    assert "No file changed" not in text
    restore_and_undo(night, goal)
    assert files(night) == wanted
    assert [(night.project / path).stat().st_mode & 0o777 for path in (".env", "backups")] == [0o600, 0o700]
    history = history_of(night.store, goal)
    assert not any(".env" in stored(history.snapshots, each.tree) for each in history.checkpoints)


def test_a_deleted_log_comes_back_and_one_that_grew_is_no_change(night):
    write(night.project, {"trial.log": "Results.", "server.log": "1\n"})
    goal = work(night, runs(night, "rm trial.log; echo 2 >> server.log"))
    assert observed(night).left_out_files == {"trial.log": "deleted"}
    assert restore_and_undo(night, goal).write == ["trial.log"]


def test_what_is_too_large_is_named_and_defended(night):
    night.configure(checkpoint_limit_mb=1)
    write(night.project, {".gitignore": "data/", "data/big": bytes(300_000), "data/small": "1"})
    results = []
    write(night.project, {"job.py": "open('data/big', 'w')"})
    goal = work(night, runs(night, "rm -rf data", "rm data/small", "python3 job.py", results=results))
    assert "Too large for the safety copy: data/big." in night.session.notices[0]
    assert "Denied" in results[0]
    assert observed(night).left_out_files == {
        "data/big": "modified, and has no copy",
        "data/small": "deleted",
    }
    done = restore_and_undo(night, goal)
    assert (done.write, reasons(done.left_alone)) == (["data/small"], {"data/big": NO_COPY})


@pytest.mark.parametrize(
    ("command", "fates"),
    [
        (
            f"git add -A && git {AUTHOR} commit -m All",
            dict.fromkeys(["NOTES.txt", "edited", "staged"], "committed"),
        ),
        (f"git {AUTHOR} stash -u", dict.fromkeys(["NOTES.txt", "edited", "staged"], "stashed")),
        ("git reset", {"staged": "unstaged"}),
        (
            "git checkout -- edited && echo more >> edited; rm NOTES.txt",
            {"NOTES.txt": "deleted", "edited": "reverted"},
        ),
        (f"echo more >> edited; git {AUTHOR} stash && git stash pop --index", {}),
    ],
)
def test_the_users_uncommitted_work_is_watched_over(night, command, fates):
    commit(night.project, {"edited": TEN_LINES, "staged": "committed"})
    write(night.project, {"staged": "in the index"})
    git(night.project, "add", "staged")
    write(night.project, {"NOTES.txt": "mine", "edited": "mine\n" + TEN_LINES, "staged": "on disk"})
    wanted, results = files(night), []
    goal = work(night, runs(night, command, "git status", results=results))
    assert all(f"{fate} {path}" in results[0] for path, fate in fates.items())
    assert "[goal]" not in results[1]
    assert observed(night).users_work == fates

    git(night.project, "prune")
    index = git(night.project, "ls-files", "--stage")
    restored = restore_checkpoint(night.control, goal, 0)
    assert files(night) == wanted
    assert git(night.project, "show", ":staged") == b"in the index"
    restore_checkpoint(night.control, goal, restored.undo)
    assert git(night.project, "ls-files", "--stage") == index


def test_the_report_names_the_goals_commits_and_switches_and_a_restore_warns_of_them(night):
    commit(night.project)
    goal = work(
        night, runs(night, "git switch -c fix", f"echo 1 > a; git add a; git {AUTHOR} commit -m Mend")
    )
    git(night.project, "commit", "--allow-empty", "-m", "By the user")
    switch, mend = observed(night).git_moves
    assert switch.endswith("to fix")
    assert mend.endswith("commit: Mend")
    write(night.project, {".git/MERGE_HEAD": git(night.project, "rev-parse", "HEAD")})
    merge, branch = preview_restore(night.control, goal, 0).warnings
    assert "A merge is under way" in merge
    assert "you are on fix" in branch


def test_changes_made_while_it_was_stopped_are_not_the_goals(night):
    write(night.project, {"both": TEN_LINES, "clash": "old\n", ".env": "A=1\n"})
    work(
        night,
        runs(night, "sed -i.bak s/0/goal/ both; rm both.bak; echo goal > clash"),
        runs(night, "echo 1 > late"),
    )
    write(
        night.project, {"paused": "user", "both": TEN_LINES.replace("0", "goal") + "user\n", ".env": "A=2\n"}
    )
    night.act(Resume())
    goal = stopped(night)
    write(night.project, {"after": "user", "clash": "user\n"})
    (night.project / "README.md").chmod(0o600)

    seen = observed(night)
    assert [(each.path, each.added) for each in seen.files] == [("both", 1), ("clash", 1), ("late", 1)]
    assert not seen.left_out_files
    expected = files(night) | {"both": ("file", f"{TEN_LINES}user\n".encode())}
    del expected["late"]
    done = restore_and_undo(night, goal)
    assert files(night) == expected
    assert reasons(done.left_alone) == {"clash": EDITED_SINCE}
    assert (night.project / "README.md").stat().st_mode & 0o777 == 0o600
    assert observed(night).files == seen.files

    restore_and_undo(night, goal, whole=True)
    assert {path: content for path, (_, content) in files(night).items()} == {
        "README.md": b"A project.\n",
        "both": TEN_LINES.encode(),
        "clash": b"old\n",
        ".env": b"A=1\n",
    }


def test_a_file_that_the_model_ignored_or_bloated_comes_back(night):
    write(night.project, {"hidden": "Mine.", "grown": "Small."})
    wanted = files(night)
    damage = "echo hidden > .gitignore; echo x > hidden; head -c 11000000 /dev/zero > grown"
    restore_and_undo(night, work(night, runs(night, damage)))
    assert files(night) == wanted


def test_an_excluded_file_that_the_model_adds_by_force_is_left_alone(night):
    commit(night.project)
    write(night.project, {".git/info/exclude": "local*", "local.cfg": "mine", "local.o": "built"})
    wanted = files(night)
    restore_checkpoint(night.control, work(night, runs(night, "git add -f local.cfg local.o")), 0)
    assert files(night) == wanted


def test_a_wholesale_discard_is_allowed_only_if_it_loses_nothing_of_the_users(night):
    commit(night.project, {".gitignore": ".env"})
    commit(night.project, {"theirs": "1"})
    write(night.project, {".env": "KEY=1", "NOTES.txt": "mine"})
    own_commit = f"echo 1 > a; git add a; git {AUTHOR} commit -m Mine"
    commands = (
        own_commit,
        "git reset --hard HEAD^",
        "git reset --hard HEAD^",
        "git clean -fd",
        "git clean -fX",
    )
    results = []
    work(night, runs(night, *commands, results=results))
    assert "HEAD is now at" in results[1]
    assert "commits that the goal did not make" in results[2]
    assert "NOTES.txt" in results[3]
    assert "no checkpoint holds .env" in results[4]
    assert files(night).keys() == {".gitignore", "README.md", "theirs", ".env", "NOTES.txt"}


def test_a_discard_is_denied_while_no_checkpoint_can_be_written(night):
    commit(night.project)
    write(night.project, {"README.md": "The user's edit."})

    async def play(turn):
        shutil.rmtree(night.store.snapshot_folder)
        night.store.snapshot_folder.write_text("In the way.")
        await runs(night, "git checkout -- README.md")(turn)

    night.start(play)
    night.wait_for(Kind.DENIAL, "no checkpoint")
    assert (night.project / "README.md").read_text() == "The user's edit."


def test_a_report_does_not_say_no_change_after_a_stop_that_nothing_recorded(night):
    async def play(turn):
        write(night.project, {"README.md": "Changed."})
        night.store.snapshot_folder.rename(night.store.folder / "away")
        night.store.snapshot_folder.write_text("In the way.")
        await blocks(turn)

    work(night, play)
    assert observed(night).files_unknown
    night.store.snapshot_folder.unlink()
    (night.store.folder / "away").rename(night.store.snapshot_folder)
    assert "was not recorded" in observed(night).files_unknown


def test_no_work_begins_until_git_can_tell_what_is_uncommitted(night, notified):
    commit(night.project)
    write(night.project, {"NOTES.txt": "mine"})
    git(night.project, "config", "status.showUntrackedFiles", "bogus")
    night.start(runs(night, "rm NOTES.txt"))
    night.wait(60)
    assert night.prompts == []
    assert "bogus" in notified[0]
    git(night.project, "config", "--unset", "status.showUntrackedFiles")
    stopped(night)
    assert observed(night).users_work == {"NOTES.txt": "deleted"}
