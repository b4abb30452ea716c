"""`chemobench fit`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from chemobench.cli.options import ConfigDirs, StoreLocation


def fit(
    run_id: Annotated[
        str, typer.Argument(metavar="RUN_ID", help="A run's or a cell's id, or its first few characters.")
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The file to write.")] = Path("model.skops"),
    store: StoreLocation = None,
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="The run's data, if it has moved.")] = None,
    config_dirs: ConfigDirs = None,
) -> None:
    """Fit a stored cell to all rows, save the model, and log it in MLflow."""
    from chemobench import api
    from chemobench.model.saving import needs_trust

    model = api.fit(run_id, out, store=store, data=data, config_dir=config_dirs or ())
    about = model.about
    typer.echo(f"Fitted {about['label']} to all {about['samples']} rows of {about['dataset']}: {model.target}.")
    if about["chosen"]:
        typer.echo(f"Tuning chose {', '.join(f'{key}={value}' for key, value in about['chosen'].items())}.")
    for note in about["notes"]:
        typer.echo(note)
    typer.echo(f"Model: {out}")
    typer.echo(f"In MLflow: {about['uri']}")
    flags = [word for name in needs_trust(out.read_bytes()) for word in ("--trust", name)]
    flags += [word for folder in config_dirs or () if flags for word in ("--config-dir", str(folder))]
    typer.echo(f"Use it: {shlex.join(['chemobench', 'predict', str(out), 'FILE', *flags])}")
