"""Drives the dashboard as a user would, and reads the screen as text."""

import asyncio
import contextlib

from textual.events import Key, Paste
from textual.keys import _character_to_key

from goaltui.dashboard.app import Dashboard
from goaltui.dashboard.state.board import Board
from tests.support.builder import NOW

WIDE, NARROW, TINY = (120, 36), (60, 24), (40, 12)


def dashboard(store, link):
    return recording(Dashboard(Board(store, link, clock=lambda: NOW)))


def recording(app):
    notify, app.told = app.notify, []

    def record(message, **options):
        app.told.append(message)
        notify(message, **options)

    app.notify = record
    return app


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def rows(self):
        return self.text.split("\n")

    @property
    def toasts(self):
        """All so far, since on a busy machine one could expire before it is looked for."""
        return "\n".join(self.app.told)

    @property
    def selected(self):
        return self.app.screen_stack[0].goals.cursor

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(Key(_character_to_key(key), key) if len(key) == 1 else Key(key, None))
            await self.settle()

    async def paste(self, text):
        self.app.post_message(Paste(text))
        await self.settle()

    async def submit(self, text):
        await self.paste(text)
        await self.press("enter")

    async def select(self, goal_id):
        self.app.screen.goals.select(goal_id)
        await self.settle()

    async def settle(self):
        """Until no message, layout or repaint is outstanding. `Pilot.pause` guesses that from CPU use."""
        quiet = 0
        while quiet < 3 and self.app.is_running:
            await self.pilot.pause(0)
            quiet = 0 if self._is_busy() else quiet + 1

    def _is_busy(self):
        screen = self.app.screen
        nodes = [self.app, *screen.walk_children(with_self=True)]
        unfinished = screen._callbacks or screen._layout_required or screen._dirty_widgets
        working = any(not (job.is_finished or job.group.startswith("watch")) for job in self.app.workers)
        return (
            working or unfinished or not screen.is_mounted or any(node.message_queue_size for node in nodes)
        )

    async def until(self, condition):
        """The time-out only bounds a failure."""
        try:
            async with asyncio.timeout(40):
                while not condition():  # noqa: ASYNC110 - a screen announces nothing
                    await asyncio.sleep(0.01)
        except TimeoutError:
            raise AssertionError(f"It never happened. Toasts: {self.toasts}\n{self.text}") from None
        await self.settle()

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text + self.toasts for text in texts))

    async def loses(self, text):
        await self.until(lambda: text not in self.text)

    async def connected(self):
        await self.until(lambda: self.app.board.connection.reach != "connecting")
        await self.app.board.refresh()  # The dashboard's own may still be under way.
        await self.settle()


@contextlib.asynccontextmanager
async def driving(app, size=WIDE, notifications=False):
    async with app.run_test(size=size, notifications=notifications) as pilot:
        driver = Driver(pilot)
        await driver.connected()
        yield driver
