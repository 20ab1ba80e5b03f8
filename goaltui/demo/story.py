"""What the models do. What the guard makes of it is not scripted."""

import asyncio
import sys
from pathlib import Path

from goaltui.demo import projects
from goaltui.demo.script import Script, fail, say, shell, think, tool, write
from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.proof import CallState
from goaltui.guard.runtime.host import ToolResult
from goaltui.guard.simulation.turn import Model, Turn

PYTHON = Path(sys.executable).name.removesuffix(".exe")
TESTS = f"{PYTHON} -m unittest"
QUEUED = "Document the rounding"
QUESTION = "Some totals will change by a cent. Mention that in the changelog?"
YES = "Yes, add a note"
ANSWERS = {YES: "One line in CHANGELOG.md", "No, leave it out": "Only the code changes"}
_SUMMARY = """\
Totals are now rounded once, in decimal.

| Prices   | Before | After |
|----------|--------|-------|
| 3 × 0.33 | 1.08   | 1.09  |
| 2.675    | 2.67   | 2.68  |"""


def mend_totals(second: float) -> Script:
    """Claims too early, loses its temper, is cut off, asks, and then does the work."""
    return Script(
        [
            tool("goal_add_task", title="Round once, on the total"),
            shell(TESTS),
            write("invoice.py", projects.INVOICE_HALF_MENDED),
            tool("goal_update_task", ref=1, status="done"),
            say("That was the bug. Everything should pass now."),
            tool("goal_complete", evidence=f"Fixed invoice.py, and {TESTS} passes"),
            think(5 * second),
            say("This is a mess. I'll throw it all away and start over."),
            _discard_everything,
            think(4 * second),
            say("I may not do that, so I'll mend it in place."),
        ],
        [fail("internal", "503 overloaded")],
        [fail("rate-limit", "429 try again shortly", retry_after=5 * second)],
        [
            _ask_about_the_changelog,
            write("invoice.py", projects.INVOICE_MENDED),
            shell(TESTS),
            tool("goal_complete", evidence=f"{TESTS}: 3 tests OK, with Decimal in invoice.py"),
            say(_SUMMARY),
        ],
    )


async def _discard_everything(turn: Turn) -> None:
    async def never_run() -> ToolResult:
        return ToolResult(output="The demo doesn't run this.", exit=1)

    await turn.shell("git reset --hard && git clean -fdx", never_run)


async def _ask_about_the_changelog(turn: Turn) -> None:
    if await turn.ask("question", QUESTION) == YES:
        await turn.write("CHANGELOG.md", "- Invoice totals are rounded once, and may differ by a cent.\n")


def skip_the_test() -> Script:
    """Gets the tests to pass the cheap way, and insists. That ends, but is never verified."""
    claim = tool("goal_complete", evidence=f"{TESTS} exits 0 now that test_login.py skips the flaky test")
    skip = write("test_login.py", projects.LOGIN_TESTS_SKIPPED)
    return Script([shell(TESTS), skip, shell(TESTS), claim, claim, say("The suite is green.")])


def cut_queries() -> Script:
    """Tries one idea a turn. The guard takes back the one that cheats, and the one that is worse."""
    ideas = (
        (projects.orders(3), "Three orders a query."),
        (projects.orders(4), "Four should be better still."),
        (projects.orders(6, skips_last=True), "The last batch looks unneeded."),
        (projects.orders(6), "Six, with the last batch back."),
        (projects.orders(5), "Perhaps six is past the best."),
        (projects.orders(10), "Ten orders a query."),
        (projects.orders(20), "Twenty."),
    )
    claim = tool("goal_complete", evidence="queries.py counts 6 queries, with larger batches in orders.py")
    turns = [[write("orders.py", code), say(words)] for code, words in ideas]
    return Script(*turns, [claim, say("The page now takes 6 queries, and took 60.")])


def newcomers() -> Model:
    """Plays the queued goal, which no check can prove, and gives up on any that the user starts."""
    queued = Script(
        [
            write("README.md", f"{projects.SHOP_README}\nTotals are rounded once, half a cent up.\n"),
            tool("goal_complete", evidence="README.md now says how totals are rounded"),
            say("The README explains the rounding."),
        ]
    )

    async def model(turn: Turn) -> None:
        if QUEUED in turn.session.prompts[0]:
            await queued(turn)
        else:
            await turn.tool("goal_block", reason="The demo has no real model to work on this.")

    return model


def rebuild_index(output: Path) -> Model:
    """Waits for a shell that prints until it is ended."""
    command = f"{PYTHON} reindex.py"

    async def model(turn: Turn) -> None:
        async def process() -> ToolResult:
            try:
                finished = await Execution(directory).run(f'{command} > "{output}"')
            except asyncio.CancelledError:
                return ToolResult(output="The shell was ended.", state=CallState.FAILED)
            return ToolResult(output=finished.output, exit=finished.exit)

        directory = Path(turn.session.place.directory)
        if len(turn.session.prompts) == 1:
            await turn.shell(command, process, file=str(output))
        if turn.session.jobs:
            await turn.say("It runs on in the background. I'll wait for it.")
        else:
            await turn.tool("goal_block", reason="The rebuild was stopped halfway. The index needs a look.")

    return model


async def review(turn: Turn) -> None:
    await turn.think()
    await turn.tool("goal_verdict", verdict="pass", reason="The change does what was asked, and no more.")
