import shutil
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from goaltui.guard.engine.actions import AddTask, Block, Pause, Resume, UpdateTask
from goaltui.guard.engine.events import Noted
from goaltui.guard.model.goal import Task, TaskStatus
from goaltui.guard.model.host_state import Ask, Work
from goaltui.guard.model.journal import Kind, Moment, TimeCategory
from goaltui.guard.model.proof import Evidence, Gate, GateName, GateState, Verdict
from goaltui.report import build, markdown
from tests.support.builder import altered


def saying(builder, text):
    """A report with this text wherever someone else's words can stand."""
    goal = builder.apply(builder.start(), Noted(Kind.DENIAL, text), Noted(Kind.PROBLEM, text), Block("x"))
    goal = altered(
        goal,
        **dict.fromkeys(("objective", "reason", "next_step", "last_words", "stall_report"), text),
        tasks=(Task("t1", text),),
        gates=(Gate(GateName.CHECKS, GateState.FAIL, text, text),),
        verdicts=(Verdict(reviewer="r", passed=False, reason=text, findings=(text,), tree=None, time=0),),
        evidence=(Evidence(text=text, time=0, phase=1, accepted=False),),
        declined=(Ask(kind="question", id="q", session="s", text=text, time=0),),
        work=(Work(kind="shell", id="sh", session="s", label=text, started=builder.now),),
    )
    return build(builder.store, goal, builder.now)


def test_observed_and_claimed_are_kept_apart(builder):
    denial = Noted(Kind.DENIAL, "rm -rf /srv: outside the project")
    goal = builder.apply(builder.start(), AddTask("Parse"), UpdateTask("1", TaskStatus.DONE), denial, denial)
    builder.now += 600
    goal = builder.complete(builder.write(goal, app="two\n", test_app="a\nb\n"))
    text = markdown(build(builder.store, goal, builder.now + 3600))
    head, observed, claimed = text.split("\n## ")
    assert "**Completed, verified**" in head
    assert "; 10m working\n" in head
    assert "2 files changed, +3 -1" in observed
    assert "- test_app: added, +2 -0" in observed
    assert "outside the project (2 times)" in observed
    assert "Tasks, 1 of 1 done" in claimed
    assert "12 tests" in claimed
    assert "12 tests" not in head + observed


def test_where_the_time_went(builder):
    goal = builder.start()
    builder.store.timeline.add(goal.id, Moment(builder.now + 100, TimeCategory.WAITING, 0))
    builder.store.timeline.add(goal.id, Moment(builder.now + 120, TimeCategory.PROVIDER_DOWN, 0))
    for seconds, action in ((150, Pause()), (1000, Resume()), (5, Block("no key"))):
        builder.now += seconds
        goal = builder.apply(goal, action)
    told = build(builder.store, goal, builder.now + 9999)
    assert told.seconds == pytest.approx(
        {"working": 105, "waiting": 20, "provider down": 30, "stopped": 1000}
    )
    assert told.next_command == f"goaltui resume {goal.id}"


def test_a_night_without_a_guard_is_not_counted_as_work(builder):
    told = build(builder.store, builder.start(), builder.now + 8 * 3600)
    assert "no guard is running" in told.reason
    assert told.seconds[TimeCategory.WORKING] < 60


@pytest.mark.parametrize(
    "text",
    [
        "![x](http://localhost/a.png) <img src=x> **b** _i_ `c` ~~s~~ &amp; \\",
        "# Verified #",
        "1. one",
        "- > ---",
        "a\n\n## Observed\n```\n\x1b[2J",
    ],
)
def test_foreign_text_stays_text(builder, text):
    def shape(report):
        blocks = MarkdownIt().enable(["strikethrough", "table"]).parse(markdown(report))
        return [token.type for block in blocks for token in (block, *(block.children or ()))]

    told = saying(builder, text)
    assert shape(told) == shape(saying(builder, "plain\nwords" if "\n" in text else "words"))
    assert "\x1b" not in markdown(told)


def test_a_long_night_makes_a_short_report(builder):
    goal = builder.write(builder.start(), **{f"file{number}": "x\n" for number in range(100)})
    told = build(builder.store, replace(goal, tasks=(Task("t", "word " * 800),) * 1000), builder.now)
    assert len(told.observed.files) == 100
    assert "and 88 more" in markdown(told)
    assert len(markdown(told)) < 5000


def test_lost_snapshots_are_not_reported_as_no_change(builder):
    goal = builder.write(builder.start(), app="two\n")
    shutil.rmtree(builder.store.snapshot_folder)
    assert "Changed files are unknown" in markdown(build(builder.store, goal, builder.now))
