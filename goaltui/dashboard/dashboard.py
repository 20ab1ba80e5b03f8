"""The application: it keeps the board current, and tells the screen in front."""

import asyncio
from typing import Any, ClassVar

from textual.app import App
from textual.binding import BindingType
from textual.screen import Screen

from goaltui.dashboard import keys, themes
from goaltui.dashboard.board import Board
from goaltui.dashboard.link import Reach
from goaltui.dashboard.palette import KeyCommands
from goaltui.dashboard.screens.overview import Overview
from goaltui.dashboard.screens.view import HEIGHTS, WIDTHS, View
from goaltui.dashboard.widgets.feedback import explaining, spawn, tell
from goaltui.dashboard.window_title import WindowTitle
from goaltui.guard.model.goal import NEED_A_GUARD
from goaltui.guard.wording import views

QUIET_SECONDS = 6  # Longer than a guard's beat, which brings a refresh of its own.


class Dashboard(App[None]):
    TITLE = "goaltui"
    CSS_PATH = "dashboard.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [*keys.SET_UP, *keys.EVERYWHERE]
    COMMANDS = {KeyCommands}  # noqa: RUF012 - declared by Textual
    HORIZONTAL_BREAKPOINTS, VERTICAL_BREAKPOINTS = WIDTHS, HEIGHTS

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.animation_level = "none"
        self.board = board
        self.board.refresh()
        self._needs = self._current_needs()
        self._closing_down = asyncio.Event()
        self._window_title = WindowTitle(self._write)
        for theme in (themes.NIGHT, themes.MORNING):
            self.register_theme(theme)
        chosen = themes.recall(board.store.folder)
        self.theme = chosen if chosen in self.available_themes else themes.NIGHT.name

    def get_default_screen(self) -> Screen[Any]:
        return Overview(self.board)

    def on_ready(self) -> None:
        """The first frame is out, so the slower things can start."""
        self.board.on_change = self._show
        self._entitle()
        spawn(self, self._keep_time)
        self.theme_changed_signal.subscribe(self, self._theme_chosen)
        spawn(self, self._follow_store)
        spawn(self, self._follow_link)

    async def _keep_time(self) -> None:
        """Ages grow, and a guard falls silent, without any write to the store."""
        while True:
            await asyncio.sleep(1 - self.board.clock() % 1)
            if self.board.busy or self.board.clock() - self.board.now > QUIET_SECONDS:
                self.board.refresh()

    async def _follow_store(self) -> None:
        from goaltui.guard.store.watch import commits

        async for _ in commits(self.board.store, self._closing_down):
            self.board.refresh()

    async def _follow_link(self) -> None:
        board = self.board
        async for connection in board.link.connections():
            if connection == board.connection:
                continue
            first, board.connection = board.connection.reach is Reach.CONNECTING, connection
            board.refresh()
            if connection.reach is Reach.CONNECTED:
                spawn(self, self._load_directories, group="load")
            if first and self.check_action("install", ()) and not board.goals and not board.live_guards:
                self._offer_install()

    async def _load_directories(self) -> None:
        """A restarted service loads nothing by itself, and so starts no guard."""
        goals = self.board.goals.values()
        for directory in {goal.directory for goal in goals if goal.status in NEED_A_GUARD}:
            with explaining(self):
                await self.board.link.load(directory)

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
        self._entitle()
        for view in [screen for screen in self.screen_stack if isinstance(screen, View)][-1:]:
            view.sync()

    def _entitle(self) -> None:
        self.title = f"({len(self._needs)}) goaltui" if self._needs else "goaltui"
        self._window_title.set(self.title)

    def _write(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def on_unmount(self) -> None:
        self._closing_down.set()
        self._window_title.restore()

    def _theme_chosen(self, _: object) -> None:
        themes.remember(self.board.store.folder, self.theme)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        connection = self.board.connection
        if action == "start_service":
            return connection.reach is Reach.DOWN
        if action == "install":
            return not connection.bridged and connection.reach is not Reach.MISSING
        return True

    def action_start_service(self) -> None:
        async def start() -> None:
            await self.board.link.start_service()
            tell(self, "OpenCode's service is running.")

        tell(self, "Starting OpenCode's service…")
        spawn(self, start)

    def action_install(self) -> None:
        async def install() -> None:
            await self.board.link.install_bridge()
            tell(self, "The bridge is installed.")

        spawn(self, install)

    def _offer_install(self) -> None:
        from goaltui.dashboard.screens.dialogs import Confirm

        offer = (
            "goaltui guards OpenCode through a small plugin, the bridge. Install it now?\n\n"
            "This adds files to OpenCode's config folder and edits none. goaltui uninstall removes them."
        )
        self.push_screen(Confirm("Welcome to goaltui", offer, "Install", self.action_install))

    def action_help(self) -> None:
        from goaltui.dashboard.screens.help import Help

        if isinstance(self.screen, Help):
            self.pop_screen()
        else:
            self.push_screen(Help(self.board))
