"""The application: it keeps the board current, and tells the screen in front."""

import asyncio
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from textual.app import App, SystemCommand
from textual.screen import Screen

from goaltui.dashboard import themes
from goaltui.dashboard.overview import goal_actions
from goaltui.dashboard.overview.screen import Overview
from goaltui.dashboard.state.board import Board
from goaltui.dashboard.state.link import Reach
from goaltui.dashboard.widgets import keys
from goaltui.dashboard.widgets.feedback import spawn, tell
from goaltui.dashboard.widgets.view import HEIGHTS, WIDTHS, View
from goaltui.guard.model.goal import NEED_A_GUARD
from goaltui.guard.wording import views

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
QUIET_SECONDS = 6  # Longer than a guard's beat, which brings a refresh of its own.


class Dashboard(App[None]):
    TITLE = "goaltui"
    CSS_PATH = "dashboard.tcss"
    BINDINGS = [*keys.SET_UP, *keys.EVERYWHERE]
    HORIZONTAL_BREAKPOINTS, VERTICAL_BREAKPOINTS = WIDTHS, HEIGHTS

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.animation_level = "none"
        self.board = board
        self.board.load()
        self._needs = self._current_needs()
        self._closing_down = asyncio.Event()
        self._window_title = ""
        for theme in (themes.NIGHT, themes.MORNING):
            self.register_theme(theme)
        chosen = themes.recall(board.store.folder)
        self.theme = chosen if chosen in self.available_themes else themes.NIGHT.name

    def get_default_screen(self) -> Screen[Any]:
        return Overview(self.board)

    def on_ready(self) -> None:
        """Starts the slower things, now that the first frame is out."""
        self.board.on_change = self._show
        self._write(SAVE_TITLE)
        self._set_title()
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        for watcher in (self._keep_time, self._follow_store, self._follow_link):
            spawn(self, watcher, group=f"watch {watcher.__name__}")

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        """Offers the palette each key that would do something now."""
        for key in keys.applying(screen):
            if key.action not in keys.NOT_COMMANDS:
                press = partial(self.call_after_refresh, self.simulate_key, key.key)
                yield SystemCommand(f"{key.tooltip} · {keys.spelled(key)}", "", press)

    async def _keep_time(self) -> None:
        """Refreshes by the clock, since ages grow and a guard falls silent without a write to the store."""
        while True:
            await asyncio.sleep(1 - self.board.clock() % 1)
            if self.board.busy or self.board.clock() - self.board.now > QUIET_SECONDS:
                await self.board.refresh()

    async def _follow_store(self) -> None:
        watch = await asyncio.to_thread(import_module, "goaltui.guard.store.watch")
        data_version = partial(self.board.read, lambda store: store.database.data_version())
        async for _ in watch.commits(self.board.store.folder, data_version, self._closing_down):
            await self.board.refresh()

    async def _follow_link(self) -> None:
        board = self.board
        async for connection in board.link.connections():
            if connection == board.connection:
                continue
            first, board.connection = board.connection.reach is Reach.CONNECTING, connection
            await board.refresh()
            if connection.reach is Reach.CONNECTED:
                self._load_directories()
            if first and self.check_action("install", ()) and not board.goals and not board.live_guards:
                self._offer_install()

    def _load_directories(self) -> None:
        """Has OpenCode load each goal's directory, since a restarted service starts no guard by itself."""
        goals = self.board.goals.values()
        for directory in {goal.directory for goal in goals if goal.status in NEED_A_GUARD}:
            spawn(self, partial(self.board.link.load, directory))

    def _current_needs(self) -> set[tuple[str, str]]:
        return {
            (goal.id, goal.asks[0].id if goal.asks else views.needs_user(goal)) for goal in self.board.needing
        }

    def _show(self) -> None:
        if not self.is_running:
            return
        known, self._needs = self._needs, self._current_needs()
        if self._needs - known:
            self.bell()
        self._set_title()
        for view in [screen for screen in self.screen_stack if isinstance(screen, View)][-1:]:
            view.sync()

    def _set_title(self) -> None:
        """Puts the count in the terminal's own title, which Textual's title never reaches."""
        self.title = f"({len(self._needs)}) goaltui" if self._needs else "goaltui"
        if self.title != self._window_title:
            self._window_title = self.title
            self._write(f"\x1b]2;{self.title}\x07")

    def _write(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def on_unmount(self) -> None:
        self._closing_down.set()
        self.board.close()
        if self._window_title:
            self._write(RESTORE_TITLE)

    async def _remember_theme(self, _: object) -> None:
        await asyncio.to_thread(themes.remember, self.board.store.folder, self.theme)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        connection = self.board.connection
        if action == "start_service":
            return connection.reach is Reach.DOWN
        if action == "install":
            return not connection.bridged and connection.reach is not Reach.MISSING
        return True

    def action_start_service(self) -> None:
        tell(self, "Starting OpenCode's service…")
        spawn(self, self.board.link.start_service, done="OpenCode's service is running.")

    def action_install(self) -> None:
        spawn(self, self.board.link.install_bridge, done="The bridge is installed.")

    def _offer_install(self) -> None:
        from goaltui.dashboard.widgets.dialogs import Confirm

        offer = (
            "goaltui guards OpenCode through a small plugin, the bridge. Install it now?\n\n"
            "This adds files to OpenCode's config folder and edits none. goaltui uninstall removes them."
        )
        self.push_screen(Confirm("Welcome to goaltui", offer, "Install", self.action_install))

    def action_help(self) -> None:
        from goaltui.dashboard.help.screen import Help

        if isinstance(self.screen, Help):
            self.pop_screen()
        else:
            self.push_screen(Help(self.board, goal_actions.BINDINGS))
