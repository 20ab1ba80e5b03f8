"""`goaltui guard`."""

import click

from goaltui.serve import serve


@click.command()
def guard() -> None:
    """Serve the bridge on standard input and output. OpenCode starts this by itself."""
    serve()
