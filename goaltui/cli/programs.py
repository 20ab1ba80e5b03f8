"""Commands that hand over to a program of their own."""

import click


@click.command()
def demo() -> None:
    """Open the dashboard on a scripted night in a temporary project. Needs no OpenCode and no key."""
    from goaltui.demo.run import run

    run()


@click.command()
def guard() -> None:
    """Serve the bridge on standard input and output. OpenCode starts this by itself."""
    from goaltui.serve import serve
    from goaltui.setup.install import refresh

    serve(refresh)
