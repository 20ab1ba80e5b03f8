"""Opens the dashboard on the user's own store and OpenCode."""

import gc
import sys


def run() -> None:
    # Starting up leaves little garbage. Searching for it would delay the first frame, and later keystrokes.
    gc.disable()
    try:
        from goaltui.dashboard.app import Dashboard
        from goaltui.dashboard.state.board import Board
        from goaltui.dashboard.state.service_link import ServiceLink
        from goaltui.guard.store.store import Store

        store = Store()
        dashboard = Dashboard(Board(store, ServiceLink()))
    finally:
        gc.freeze()
        gc.enable()
    with store:
        dashboard.run()
    sys.exit(dashboard.return_code)
