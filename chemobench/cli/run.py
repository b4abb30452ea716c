"""`chemobench run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from chemobench.cli import interrupt
from chemobench.cli.data_flags import with_data_flags
from chemobench.cli.options import ConfigDirs, StoreLocation


@with_data_flags
def run(
    overrides: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KEY=VALUE]...",
            help="Axes, parameters and settings: experiment=quickstart, classifier=lda,svm, reducer.n_components=2,3.",
            show_default=False,
        ),
    ] = None,
    data: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Your table, or folder of spectra.", rich_help_panel="Data")
    ] = None,
    split_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of leave_value_out or predefined validation.")
    ] = None,
    target_class: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The one class that a class model describes.")
    ] = None,
    store: StoreLocation = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write results.csv and predictions.csv.")] = None,
    config_dirs: ConfigDirs = None,
    force: Annotated[bool, typer.Option("--force", help="Compute again what is already stored.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the cells, and run nothing.")] = False,
    multirun: Annotated[bool, typer.Option("-m", "--multirun", hidden=True)] = False,
    *,
    data_options: dict[str, Any],
) -> None:
    """Run every combination of the given methods on the same splits, and store each in MLflow."""
    again = "without --force" if force else "again"
    interrupt.advise(f"The finished cells are stored: run the same command {again} to go on.")

    from chemobench import api
    from chemobench.cli import terminal
    from chemobench.data.builtin import CATALOGUE
    from chemobench.report.files import write_files

    flags = {"validation.column": split_by, "classifier.target_class": target_class}
    values: dict[str, Any] = {key: value for key, value in flags.items() if value is not None}
    values |= {f"dataset.{name}": value for name, value in data_options.items()}
    if data:
        values["dataset"] = [
            path if path in CATALOGUE and not Path(path).exists() else {"source": Path(path)} for path in data
        ]
    sweep = api.checked_plan(values, overrides or (), config_dirs or ())
    terminal.print_notices(sweep)
    if dry_run:
        terminal.print_cells(sweep)
        return
    if out:
        write_files({}, out)  # better to learn now that it cannot be written
    opened = api.open_store(store)
    with terminal.progress_bar(len(sweep.cells)) as progress:
        results = api.execute(sweep, opened, force, progress)
    if out:
        results.write(out)
    terminal.print_results(results, sweep.labels)
    terminal.print_closing(results, opened.location if store else None, out)
    statuses = {cell.status for cell in results.cells}
    if "failed" in statuses or "ok" not in statuses:
        raise typer.Exit(1)
