"""Tells the user how something went, also when it ran beside the screen."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.worker import WorkType

from goaltui.dashboard.widgets.styles import printable
from goaltui.errors import GoaltuiError
from goaltui.text import clip


def tell(node: DOMNode, message: str, severity: SeverityLevel = "information") -> None:
    seconds = 10 if severity == "error" or len(message) > 120 else 4
    node.app.clear_notifications()  # A pile of them would hide a small terminal.
    node.app.notify(printable(clip(message, 600)), severity=severity, timeout=seconds, markup=False)


@contextmanager
def explaining(node: DOMNode) -> Iterator[None]:
    """Shows a refusal or a failure as a toast, and carries on."""
    try:
        yield
    except (GoaltuiError, OSError) as error:
        tell(node, str(error), "error")


def spawn(node: DOMNode, job: Callable[[], Awaitable[object]], group: str = "", done: str = "") -> None:
    """Runs a job for as long as the node lives, and then says `done`. A job replaces others of its group."""

    async def run() -> None:
        with explaining(node):
            await job()
            if done:
                tell(node, done)

    work: WorkType[None] = run
    node.run_worker(work, group=group or "default", exclusive=bool(group))
