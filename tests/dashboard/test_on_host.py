"""The real dashboard in tmux, beside a real OpenCode."""

import re
import signal
import textwrap
import threading

import pytest

from goaltui.guard.model.journal import CheckpointKind
from tests.rig import Reply, call, needs_tmux, say, script, until
from tests.support.machine import BROKEN, FIX, TESTS, Machine, gated

pytestmark = [pytest.mark.host, needs_tmux]

TICKING = 'for n in $(seq 9999); do echo "tick $n."; sleep 0.1; done'
COLOURS = [{"label": colour, "description": f"Paint it {colour}"} for colour in ("red", "green")]
QUESTION = {"question": "Which colour?", "header": "Colour", "options": COLOURS}
PONDER = Reply(calls=[("shell", {"command": "sleep 0.3; echo $RANDOM$RANDOM"})])  # Keeps its turn going.
# What the model does, once each, when it reads these words.
REPLIES = {
    "I ended the shell": call("read", path=".env"),
    "COLOUR=unset": call("question", questions=[QUESTION]),
    "Try the porch": call("shell", command="echo porch is done"),
    "Paint the shed": call("shell", command=TICKING, timeout=0),
}


def last_tick(screen):
    return max(map(int, re.findall(r"tick (\d+)", screen)))


def test_a_goal_is_watched_and_steered():
    left = dict(REPLIES)

    def model(turn):
        words = next((words for words in left if words in turn.text), None)
        return left.pop(words) if words else PONDER

    with Machine() as machine:
        machine.start()
        run = machine.open(model, files={".env": "COLOUR=unset\n"})
        ui = machine.terminal("goaltui")
        ui.wait_for("No goals yet")
        run.type("/goal Paint the shed")
        ui.wait_for("1 running")

        ui.wait_for("s shells")
        ui.press("s")
        ui.wait_for("foreground")
        first = ui.wait_for("│ tick")
        until(lambda: last_tick(ui.capture()) > last_tick(first))
        ui.press("b")
        until(lambda: "b background" not in ui.capture())
        assert machine.running("tick $n")
        ui.press("x")
        ui.wait_for("End this shell?")
        ui.press("y")
        ui.wait_for("ended")
        until(lambda: not machine.running("tick $n"))
        ui.press("Escape")

        ui.wait_for("a answers the request")
        ui.press("a")
        ui.wait_for("Allow once")
        ui.press("j", "Enter")
        ui.wait_for("a answers the question")
        ui.press("a")
        assert "Paint it green" in ui.wait_for("Type my own answer")
        ui.press("j", "Enter")
        run.until(lambda: any("green" in result for result in run.results))
        until(lambda: "NEEDS YOU" not in ui.capture())

        ui.press("m")
        ui.wait_for("your own words")
        ui.submit("Try the porch")
        run.until(lambda: any("porch is done" in result for result in run.results))

        ui.press("p")
        ui.wait_for("1 paused")
        run.settle()

        machine.stop(signal.SIGKILL)
        ui.wait_for("OPENCODE IS DOWN")
        ui.press("r")
        run.until(lambda: run.goal.active)
        asked = len(run.turns)
        machine.start()
        ui.wait_for("connected")
        ui.wait_for("guard live")
        run.until(lambda: len(run.turns) > asked)
        assert machine.service["password"] not in ui.capture()

        ui.press("q")
        until(ui.has_ended)
        assert run.goal.active


def test_the_work_is_seen_as_it_happens(version):
    go = threading.Event()
    summary = "Mended.\n\n| Test | Result |\n|------|--------|\n| add  | [green](http://example.com) |"
    first = script(Reply(text="The sum subtracts.", calls=FIX.calls), TESTS)
    rest = gated(
        go,
        call("subagent", agent="general", description="Survey the callers", prompt="Who calls add?"),
        call("goal_complete", evidence="python -m unittest passes its one test"),
        say(summary),
    )
    with Machine(version) as machine:
        machine.start()
        run = machine.open(lambda turn: first(turn) if len(run.turns) <= 2 else rest(turn), files=BROKEN)
        ui = machine.terminal("goaltui")
        run.type("/goal Fix the sum")
        ui.wait_for("w watch")
        run.until(lambda: len(run.turns) == 3)
        # FIRST
        assert re.search(r"M calc.py +\+1 -1", ui.wait_for("FILES · 1 file"))
        ui.wait_for("thinking, after shell python")
        ui.wait_for("3 steps")
        checkpoint = machine.store.checkpoints.of(run.goal.id)[-1]
        assert (checkpoint.number, checkpoint.kind) == (1, CheckpointKind.IN_TURN)
        ui.press("w")
        assert "+     return a + b" in ui.wait_for("✓ $ python -m unittest")

        ui.press("O")
        ui.wait_for("goal running · 3 steps")
        # FOOTER
        go.set()
        run.until(lambda: run.goal.verified)
        run.settle()
        # FOOTER2
        ui.wait_for("goal verified")
        ui.press("C-c")
        ui.wait_for("| add  | [green]")
        ui.wait_for("1 of 3")
        ui.press("]")
        ui.wait_for("Who calls add?")
        ui.press("]")
        ui.wait_for("goal_verdict")
        ui.press("/")
        ui.type("a coding agent\r")
        until(lambda: "▌" in ui.wait_for("/a coding agent"))
        ui.press("q")
        until(ui.has_ended)

        (run.project / "calc.py").write_text("# Edited in the morning.\n")
        ui = machine.terminal("goaltui")
        ui.wait_for("1 file changed since it finished: calc.py")
        report = machine.run_cli(f"report {run.goal.id}")
        assert "changed since it finished: calc.py" in report
        assert textwrap.indent(summary, "    ") in report
        # END
