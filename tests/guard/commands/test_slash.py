from pathlib import Path

import pytest

from goaltui.guard.commands.slash import (
    COMMANDS,
    USAGE,
    QueueGoal,
    SetGoal,
    Show,
    objective_hint,
    parse_command,
)
from goaltui.guard.commands.tokenizer import UsageError
from goaltui.guard.engine.actions import AddTask, Block, Clear, Complete, Pause, Resume, Retry, UpdateTask
from goaltui.guard.model.amendment import Amendment
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.goal import TaskStatus
from goaltui.guard.model.request import Request

MEANINGS = [
    ("set fix it --turns 3", SetGoal(Request(objective="fix it", caps=Caps(turns=3)))),
    ("set clear the cache", SetGoal(Request(objective="clear the cache"))),
    ("queue\nwrite docs", QueueGoal(Request(objective="write docs"))),
    ("view", Show("view")),
    ("history", Show("history")),
    ("pause", Pause()),
    ("amend Faster --remove-cap for", Amendment(objective="Faster", lifted=("seconds",))),
    ("clear", Clear()),
    ("resume", Resume()),
    ("resume --turns 5", Resume(Caps(turns=5))),
    ("retry", Retry()),
    ("retry try the other parser", Retry("try the other parser")),
    ("block “no API key”", Block("no API key")),
    ("complete pytest: 12 passed", Complete("pytest: 12 passed")),
    ("complete ran ruff format --check src", Complete("ran ruff format --check src")),
    ("complete I looked —force", Complete("I looked", force=True)),
    ("complete --force", Complete("", force=True)),
    ("complete removed the --force option", Complete("removed the --force option")),
    ("task add Write Bob's docs", AddTask("Write Bob's docs")),
    ("task 2 Done", UpdateTask("2", TaskStatus.DONE)),
    ("task doing #3", UpdateTask("3", TaskStatus.DOING)),
]


def parse(text, name="goal"):
    return parse_command(name, text, 1_800_000_000, Path("/app"))


@pytest.mark.parametrize(("text", "meaning"), MEANINGS)
def test_a_subcommand_and_its_menu_entry_mean_the_same(text, meaning):
    word = text.split()[0]
    rest = text.removeprefix(word)
    assert parse(text) == parse(f" {word.title()}{rest} ") == parse(rest, f"goal-{word}") == meaning


def test_every_menu_entry_is_tried_and_in_the_usage():
    words = {text.split()[0] for text, _ in MEANINGS}
    assert {command.name for command in COMMANDS} == {"goal", *(f"goal-{word}" for word in words)}
    assert all(f"/goal {word}" in USAGE for word in words)
    assert parse("") == parse("help") == Show("usage")


@pytest.mark.parametrize("text", ["fix it", "refactor", "clean the cache", "set up CI", "stop the leak"])
def test_anything_else_is_an_objective(text):
    assert parse(text) == SetGoal(Request(objective=text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clear the cache folder", "takes nothing after it"),
        ("pause the video on blur", "takes nothing after it"),
        ("resume uploads after a crash", "takes only"),
        ("task runner must log", "task add"),
        ("complete the migration --turns 5", "takes no --turns"),
        ("block ads --for 2h", "takes no --for"),
        ("puase", "mean /goal pause"),
        ("resme --turns 5", "mean /goal resume"),
        ("status", "mean /goal view"),
        ("cancel this goal", "mean /goal clear"),
        ("qeueu write docs", "mean /goal queue"),
    ],
)
def test_what_may_be_an_objective_changes_nothing(text, message):
    with pytest.raises(UsageError, match=message) as refusal:
        parse(text)
    assert str(refusal.value).endswith(f"/goal set {text}")


@pytest.mark.parametrize(
    "text", ["set", "queue", "block", "complete", "task", "task add", "complete x --froce"]
)
def test_incomplete_commands_are_refused(text):
    with pytest.raises(UsageError, match=r"needs|Write|mean --force"):
        parse(text)


def test_the_hint_for_a_refusal_by_the_engine():
    assert objective_hint("goal", "complete the migration").endswith("/goal set complete the migration")
    assert not objective_hint("goal-complete", "the migration")
    assert not objective_hint("goal", "resume --turns 5")
