"""`chemobench list`."""

from typing import Annotated

import typer

from chemobench.cli.options import ConfigDirs
from chemobench.errors import InputError, suggest


def list_options(
    group: Annotated[str | None, typer.Argument(help="One axis, such as classifier.", show_default=False)] = None,
    config_dirs: ConfigDirs = None,
) -> None:
    """List the data sets, methods and experiments."""
    from rich.console import Console
    from rich.table import Table

    from chemobench.data.builtin import CATALOGUE
    from chemobench.sweep.catalog import METHOD_AXES, Catalog
    from chemobench.sweep.grammar import read_yaml

    catalog, groups = Catalog(config_dirs or ()), ("dataset", *METHOD_AXES, "experiment")
    if group and group.removesuffix("s") not in groups and group not in groups:
        raise InputError(f"There is no axis '{group}'. {suggest(group, groups)}")
    shown = [one for one in groups if group in (None, one, f"{one}s")]
    catalog.preload((axis, name) for axis in shown if axis in METHOD_AXES for name in catalog.files(axis))

    def summary(axis: str, name: str) -> str:
        if axis == "experiment":
            return str(read_yaml(catalog.path(axis, name)).get("description", ""))
        if axis == "dataset":
            source = str(read_yaml(catalog.path(axis, name)).get("source"))
            return f"{entry.description}. {entry.credit}" if (entry := CATALOGUE.get(source)) else source
        option = catalog.option(axis, name)
        values = [f"{key}={'tuned' if key in option.tune else option.parameters.get(key)}" for key in option.shown]
        return option.about.get("title", "") + (f" ({', '.join(values)})" if values else "")

    console = Console(markup=False, highlight=False, emoji=False)  # as wide as the terminal, even into a pager
    for axis in shown:
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        table.add_column(style="bold", min_width=18, no_wrap=True)
        for name in catalog.files(axis):
            table.add_row(name, summary(axis, name))
        console.print(f"{axis}=", table, "", sep="\n")
