"""`goaltui demo`."""

import click

from goaltui.demo.run import run


@click.command()
def demo() -> None:
    """Open the dashboard on a scripted night in a temporary project. Needs no OpenCode and no key."""
    run()
