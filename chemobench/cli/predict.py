"""`chemobench predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from chemobench.cli.data_flags import with_data_flags
from chemobench.errors import InputError


@with_data_flags
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `chemobench fit`.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="The new samples: a table, or spectra.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="The file to write.")] = Path("predicted.csv"),
    trust: Annotated[
        list[str] | None, typer.Option(metavar="MODULE.CLASS", help="A type of your own that the model may hold.")
    ] = None,
    config_dirs: Annotated[
        list[Path] | None, typer.Option("--config-dir", metavar="DIR", help="Where that type's module is.")
    ] = None,
    *,
    data_options: dict[str, Any],
) -> None:
    """Predict new samples with a saved model, and flag those that are unlike its training data."""
    import sys

    from chemobench.data.export import csv_bytes, replace_file
    from chemobench.data.names import counted, listed
    from chemobench.data.summary import about_new_samples
    from chemobench.model.fitted import load_model

    if out.resolve() in (model.resolve(), Path(file).resolve()):
        raise InputError(f"--out would overwrite {out}. Name another file.")
    sys.path += [str(folder.expanduser().resolve()) for folder in config_dirs or ()]
    fitted = load_model(model, trust or ())
    data = fitted.read(file, **data_options)
    table = fitted.table(data)
    replace_file(out, csv_bytes(table))
    for notice in about_new_samples(data):
        typer.echo(notice)
    if fitted.classes:
        counts = table["predicted"].value_counts()
        found = listed([f"{name} ({count})" for name, count in counts.items()])
    else:
        found = " to ".join(dict.fromkeys(f"{end:.4g}" for end in table["predicted"].agg(["min", "max"])))
    typer.echo(f"{fitted.target} of {counted(len(table), 'sample')}: {found}.")
    for rows, what in (
        (table["filled"] > 0, "Gaps were filled from the training data in"),
        (table["outlier"].fillna(False), "Unlike the training data, so not to be relied on"),
    ):
        if rows.any():
            typer.echo(f"{what}: {listed(table['sample'][rows])}.")
    typer.echo(f"Predictions: {out}")
