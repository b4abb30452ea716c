"""`chemobench report`."""

from pathlib import Path
from typing import Annotated

import typer

from chemobench.cli.options import StoreLocation
from chemobench.errors import InputError


def report(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Experiments to combine. Default: the most recent.", show_default=False
        ),
    ] = None,
    store: StoreLocation = None,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("report"),
    metric: Annotated[
        str | None, typer.Option(help="What to rank by. Default: balanced_accuracy, rmse or efficiency.")
    ] = None,
) -> None:
    """Compare the stored methods, and write a page, tables, figures and a methods paragraph."""
    from chemobench.report.build import report_files, write_report
    from chemobench.report.findings import newest
    from chemobench.tracking.store import Store

    source = Store(store, create=False)
    stored = source.names()
    for name in names or ():
        source.experiment(name)  # refuses an unknown one
    chosen = [name for name in stored if name in names] if names else stored[-1:]
    cells = newest([cell for name in chosen for cell in source.load(name)])
    if not cells:
        raise InputError(f"The store at {source.location} has no results to report. Run a sweep first.")
    sweeps = [sweep for name in chosen for sweep in source.sweeps(name)]
    write_report(report_files(cells, sweeps, metric), out)
    typer.echo(f"Report: {out / 'report.html'}")
