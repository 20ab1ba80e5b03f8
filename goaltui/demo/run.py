"""Starts the demo's guard and goals in a temporary folder, and opens the dashboard on them."""

import asyncio
import contextlib
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from goaltui.dashboard.app import Dashboard
from goaltui.dashboard.state.board import Board
from goaltui.demo import guide, projects, story
from goaltui.demo.link import SimulatedLink
from goaltui.demo.transcripts import Transcripts
from goaltui.guard.commands import flags
from goaltui.guard.control import Control
from goaltui.guard.model.budget import Spend
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.options import Options
from goaltui.guard.model.request import Request
from goaltui.guard.simulation.host import SimulatedHost
from goaltui.guard.simulation.turn import Model
from goaltui.guard.store.store import Store

ANSWER_SECONDS = 15


def _start_goals(
    host: SimulatedHost, control: Control, folder: Path, second: float, transcripts: Transcripts
) -> Goal:
    """Starts the demo's goals, and returns the one that the story is about."""

    def start(project: str, files: dict[str, str], model: Model, text: str) -> Goal:
        directory = projects.create(folder / project, files)
        request = flags.parse_request(text, control.clock(), Path(directory))
        session = host.open(directory, transcripts.recording(model)).place.session
        return control.start(request, directory, session).goal

    totals = f'Fix invoice rounding --check "{story.TESTS}" --turns 10 --cost 2'
    main = start("shop", projects.SHOP, story.mend_totals(second), totals)
    start("site", projects.SITE, story.skip_the_test(), "Fix the flaky login test")
    rebuild = "Rebuild the index --for 8h --no-check"
    start("search", projects.SEARCH, story.rebuild_index(folder / "reindex.out"), rebuild)
    fewer = f'Cut the order queries --minimize "{story.PYTHON} queries.py" --target 6'
    start("admin", projects.ADMIN, story.cut_queries(), fewer)
    control.enqueue(Request(objective=story.QUEUED), main.directory)
    return main


@contextlib.asynccontextmanager
async def staged(
    folder: Path, second: float = 1, patience: float = ANSWER_SECONDS
) -> AsyncIterator[Dashboard]:
    """Yields a dashboard on goals that have just started. All that they write is in `folder`.

    One second of the story lasts `second` real seconds. Its question waits for `patience` real seconds.
    """
    options = Options(ask_timeout_sec=patience, checks=(story.TESTS,))
    with Store(folder / "state", wal_checkpoints=True) as guards, Store(guards.folder) as dashboards:
        control = Control(guards, lambda directory: options)
        host = SimulatedHost(control)
        host.step_seconds, host.step_spend = 0.8 * second, Spend(7_400, 21_000, 0.04)
        transcripts = Transcripts()
        host.reviewer, host.newcomer = map(transcripts.recording, (story.review, story.newcomers()))
        main = _start_goals(host, control, folder, second, transcripts)
        board = Board(dashboards, SimulatedLink(host, transcripts))
        board.read_caption = partial(guide.read_caption, main.id)
        guard = asyncio.create_task(host.supervisor.run())
        try:
            yield Dashboard(board)
        finally:
            await host.go_down()
            guard.cancel()
            await asyncio.wait([guard])


def run() -> None:
    async def show(folder: Path) -> None:
        async with staged(folder) as app:
            await app.run_async()

    # The models call this Python by its short name.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    with tempfile.TemporaryDirectory(prefix="goaltui-demo-", ignore_cleanup_errors=True) as folder:
        os.environ["XDG_CACHE_HOME"] = folder  # Scratch views are made there.
        asyncio.run(show(Path(folder)))
