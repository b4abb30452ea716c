"""`chemobench ui`: MLflow's pages, opened on the leaderboard."""

from contextlib import suppress
from typing import Annotated

import typer

from chemobench.cli import interrupt
from chemobench.cli.options import StoreLocation


def ui(
    name: Annotated[
        str | None, typer.Argument(help="The experiment to open.", show_default="the one used last")
    ] = None,
    store: StoreLocation = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The port on this machine.", show_default="5000, or a free one")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the leaderboard in MLflow."""
    import threading
    import webbrowser

    from chemobench.tracking.server import serve
    from chemobench.tracking.store import Store

    opened = Store(store, create=False)

    def ready(url: str) -> None:
        typer.echo(f"Leaderboard: {url}")
        if not opened.backend.is_server:
            typer.echo("Press Ctrl-C to stop.")
        if not no_browser:
            # Some browsers return only when they are closed, and the server must start meanwhile.
            threading.Thread(target=webbrowser.open, args=[url], daemon=not opened.backend.is_server).start()

    with suppress(KeyboardInterrupt):
        interrupt.release()  # the server has to be shut down
        serve(opened, name, port, ready)
