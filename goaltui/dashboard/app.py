"""The dashboard's application."""

from textual.app import App

from goaltui.dashboard.link import Link
from goaltui.guard.control import Control


class Dashboard(App[None]):
    """Tells the time by `control.clock`, and uses `control.store` on its own thread only."""

    def __init__(self, control: Control, link: Link) -> None:
        super().__init__()
        self.control = control
        self.link = link


def run() -> None:
    """Open the dashboard on the user's own store and OpenCode."""
    from goaltui.config import Config
    from goaltui.dashboard.service_link import ServiceLink
    from goaltui.guard.store.store import Store

    with Store() as store:
        Dashboard(Control(store, Config(store).options), ServiceLink()).run()
