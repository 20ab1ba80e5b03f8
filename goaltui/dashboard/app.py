"""Opens the dashboard on the user's own store and OpenCode."""

import gc


def run() -> None:
    # Starting up leaves little garbage. Searching for it would delay the first frame, and later keystrokes.
    gc.disable()
    try:
        from goaltui.config import Config
        from goaltui.dashboard.board import Board
        from goaltui.dashboard.dashboard import Dashboard
        from goaltui.dashboard.service_link import ServiceLink
        from goaltui.guard.store.store import Store

        store = Store()
        config = Config(store)
        dashboard = Dashboard(Board(store, ServiceLink(), config.options, config.problems))
    finally:
        gc.freeze()
        gc.enable()
    with store:
        dashboard.run()
