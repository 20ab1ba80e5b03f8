import json
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from goaltui import paths
from goaltui.cli import COMMANDS
from goaltui.guard.engine.actions import Block, Clear, Pause
from goaltui.guard.engine.events import Noted
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Decision, Kind, Signals
from goaltui.guard.model.proof import Gate, GateName, GateState, Verdict
from tests.support.builder import altered

PROGRAM = [sys.executable, "-m", "goaltui"]


def test_help_and_version(goaltui):
    assert "checkpoints" in goaltui("--help").stdout
    assert goaltui("--version").stdout.startswith("goaltui 0.")
    assert "No such command" in goaltui("stauts", exits=2).stderr
    for name in COMMANDS:
        assert goaltui(name, "--help").stdout.startswith(f"Usage: goaltui {name}")


@pytest.mark.parametrize(
    ("command", "heavy"),
    [
        ("--help", {"pydantic", "httpx", "textual", "bashlex"}),
        ("status", {"httpx", "textual", "bashlex", "asyncio", "goaltui.guard.control"}),
    ],
)
def test_quick_commands_import_nothing_heavy(command, heavy):
    result = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], command], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert "click" in imported
    assert not imported & heavy


def test_reading_leaves_no_state_behind(goaltui):
    assert goaltui("status", "--json").stdout == goaltui("report", "--json").stdout == "[]\n"
    assert "goaltui start" in goaltui("status").stdout
    assert goaltui("log").stdout == ""
    assert "no goals" in goaltui("diff", exits=1).stderr
    assert not paths.state_folder().exists()


def test_a_damaged_store_is_named_and_left_alone(goaltui):
    file = paths.state_folder() / paths.STORE_FILE
    file.parent.mkdir(parents=True)
    file.write_text("not a database " * 100)
    assert "is damaged" in goaltui("status", exits=1).stderr
    assert file.read_text() == "not a database " * 100


def test_status_leaves_out_old_goals(goaltui, builder):
    builder.now -= 2 * 86400
    old, paused = (
        builder.apply(builder.start("Old"), Clear()),
        builder.apply(builder.start("Paused"), Pause()),
    )
    builder.now += 2 * 86400
    done = builder.complete(builder.start("Done"))
    shown = json.loads(goaltui("status", "--json").stdout)
    assert [(each["id"], each["status"], each["verified"]) for each in shown] == [
        (paused.id, "paused", False),
        (done.id, "completed", True),
    ]
    assert shown[0].keys() >= {"session", "directory", "objective", "turns", "tokens", "cost"}
    assert old.id in goaltui("status", "--all").stdout


def test_status_shows_gates_and_verdicts_as_plain_text(goaltui, builder):
    verdict = Verdict(reviewer="auditor", passed=False, reason="\x1b]0;title\x07no test", tree=None, time=0)
    gates = (Gate(GateName.CHECKS, GateState.FAIL, "pytest: exit 1"),)
    builder.store.goals.save(altered(builder.start(), gates=gates, verdicts=(verdict,)))
    shown = goaltui("status").stdout
    assert "checks: fail, pytest: exit 1" in shown
    assert "auditor failed it: no test" in shown


def test_status_never_lets_a_dead_guard_look_healthy(goaltui, builder):
    def unattended():
        [record] = json.loads(goaltui("status", "--json").stdout)
        assert ("NOT RUNNING" in goaltui("status").stdout) == record["unattended"]
        return record["unattended"]

    goal = builder.start()
    assert unattended()
    builder.guard()
    assert not unattended()
    builder.guard(age=60)
    assert unattended()
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        gone.wait()
    builder.guard(pid=gone.pid)
    assert unattended() or sys.platform == "win32"
    builder.guard()
    builder.store.goals.save(replace(goal, deadline=builder.now - 600))
    assert unattended()


def test_status_tells_a_locked_store_from_a_missing_guard(goaltui, builder):
    builder.start()
    with builder.store.transaction():
        assert "no guard is running" in goaltui("status").stdout
    builder.guard(age=60)
    with builder.store.transaction():
        shown = goaltui("status").stdout
    assert "another program has locked the store" in shown
    assert "Open OpenCode" not in shown
    assert "no guard is running" in goaltui("status").stdout


def test_an_id_is_a_prefix_a_session_or_the_only_goal_that_fits(goaltui, builder):
    first, second, third = builder.start("First"), builder.start("Second"), builder.start("Third")
    assert "3 goals fit" in goaltui("pause", exits=1).stderr
    for nothing in ("", "nonesuch", "%"):
        assert "There is no goal" in goaltui("clear", nothing, exits=1).stderr
    goaltui("pause", first.id[:7].upper())
    goaltui("pause", second.session)
    assert goaltui("pause").stdout.startswith(third.id)
    assert len(builder.store.goals.with_status(Status.PAUSED)) == 3
    assert "No goal is in a state" in goaltui("pause", exits=1).stderr


def test_resume_grants_caps_and_says_that_nothing_runs(goaltui, builder):
    goal = builder.apply(builder.start(caps=Caps(turns=2)), Block("no key"))
    assert "Did you mean --turns" in goaltui("resume", "--trns", "5", exits=2).stderr
    assert "There is no goal" in goaltui("resume", "", exits=1).stderr
    result = goaltui("resume", goal.id, "--turns", "5", "--tokens=1.5M")
    assert "Nothing is running" in result.stderr
    assert builder.control.goal(goal.id).active
    assert builder.control.goal(goal.id).caps == Caps(turns=7, tokens=1_500_000)


def test_retry_and_clear(goaltui, builder):
    goal = builder.start()
    builder.store.goals.save(replace(goal, status=Status.STALLED))
    assert f"`goaltui retry {goal.id}` opens" in goaltui("resume", exits=1).stderr
    goaltui("retry", "--hint", "use the other parser")
    assert "use the other parser" in builder.control.goal(goal.id).conversation.notes[-1]
    goaltui("clear")
    assert builder.control.goal(goal.id).status is Status.CLEARED


def fill_log(builder, goal, lines):
    with builder.store.transaction():
        for number in range(lines):
            seen = Signals(own=1, other=2, own_known=True)
            builder.store.log.append(
                Decision(
                    time=5, goal=goal.id, session="s", kind=Kind.HOLD, reason=f"{number}\n", signals=seen
                )
            )


def test_the_log_is_one_decision_a_line(goaltui, builder):
    goal, other = builder.start(), builder.start()
    fill_log(builder, goal, 4500)
    first, *rest = map(json.loads, goaltui("log", goal.id, "--json").stdout.splitlines())
    assert first.keys() == {"time", "goal", "session", "decision", "reason", "actor"}
    assert [each["reason"] for each in rest] == [f"{number}\n" for number in range(4500)]
    assert rest[0].items() >= {"own": 1, "fg": 0, "other": 2, "queued": 0, "ownKnown": True}.items()
    everything = goaltui("log").stdout
    assert (everything.count("\n"), everything.count(other.id)) == (4502, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_following_the_log_until_ctrl_c(builder):
    goal = builder.start()
    with subprocess.Popen(
        [*PROGRAM, "log", "--follow"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        assert b"active" in process.stdout.readline()
        builder.apply(goal, Noted(Kind.NOTE, "something new"))
        assert b"something new" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_a_closed_pipe_is_no_error_message(builder):
    fill_log(builder, builder.start(), 10_000)
    with subprocess.Popen([*PROGRAM, "log"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("arguments", "message", "exits"),
    [
        ([], "needs an objective", 2),
        (["fix it", "--wiat"], "mean --wait", 2),
        (["fix it --turns many"], "--turns needs", 2),
        (["fix it", "--dry-run"], "no option --dry-run", 2),
        (["fix", "--port=x"], "no option --port", 2),
        (["--version"], "no option --version", 2),
        (["x" * 60_000], "the limit is", 1),
        (["fix it"], "not on PATH", 1),
    ],
)
def test_a_start_that_fails_leaves_no_goal(goaltui, monkeypatch, arguments, message, exits):
    monkeypatch.setenv("PATH", "")
    assert message in goaltui("start", *arguments, exits=exits).stderr
    assert goaltui("status", "--json").stdout == "[]\n"


def test_setting_a_goal_going_tells_of_its_neighbours_and_of_ignored_options(goaltui, builder):
    builder.apply(builder.start("First"), Pause())
    other = builder.start("Second")
    paths.config_file().parent.mkdir(parents=True)
    paths.config_file().write_text("defaultCapTurns = 20\nnot toml")
    shown = goaltui("resume").stdout
    assert f"Also active in this project: {other.id}, Second" in shown
    assert "All its options are ignored" in shown


def test_a_deleted_folder_is_named(goaltui, tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert "has been deleted" in goaltui("install", "--project", exits=1).stderr


def test_uninstalling_names_the_goals_that_it_strands(goaltui, builder):
    goal = builder.start()
    goaltui("install")
    assert goal.id in goaltui("uninstall").stderr
