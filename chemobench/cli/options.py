"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

StoreLocation = Annotated[
    str | None,
    typer.Option(
        "--store", metavar="DIR|URL", help="Where results are kept. Default: MLFLOW_TRACKING_URI, or ./mlruns."
    ),
]
ConfigDirs = Annotated[
    list[Path] | None, typer.Option("--config-dir", metavar="DIR", help="Your own YAML files, which win over ours.")
]
