"""Drives the dashboard as a user would, and reads the screen as text."""

import asyncio
import contextlib

from textual.events import Paste

from goaltui.dashboard.app import Dashboard
from goaltui.guard.control import Control
from tests.dashboard.night import NOW

WIDE, NARROW = (120, 36), (60, 24)


def dashboard(store, link, problems=tuple):
    return Dashboard(Control(store, clock=lambda: NOW), link, problems)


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
        return "\n".join(notification.message for notification in self.app._notifications)

    @property
    def selected(self):
        return self.app.screen_stack[0].goals.cursor

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def paste(self, text):
        self.app.post_message(Paste(text))
        await self.pilot.pause()

    async def select(self, goal_id):
        self.app.screen.goals.select(goal_id)
        await self.pilot.pause()

    async def until(self, condition):
        """The time-out only bounds a failure."""
        try:
            async with asyncio.timeout(20):
                while not condition():
                    await self.pilot.pause(0.01)
        except TimeoutError:
            raise AssertionError(f"It never happened. Toasts: {self.toasts}\n{self.text}") from None

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text + self.toasts for text in texts))

    async def loses(self, text):
        await self.until(lambda: text not in self.text)


@contextlib.asynccontextmanager
async def driving(app, size=WIDE, notifications=False):
    async with app.run_test(size=size, notifications=notifications) as pilot:
        driver = Driver(pilot)
        await driver.until(app.board.link.changes.empty)
        await pilot.pause()
        yield driver
