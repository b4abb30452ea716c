"""`chemobench inspect`: what would be read, before any run."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chemobench.cli.data_flags import flag_for, with_data_flags
from chemobench.errors import InputError, NotApplicable

if TYPE_CHECKING:
    from chemobench.data.dataset import Dataset


def next_step(source: str, options: dict[str, Any], data: "Dataset") -> str:
    """The command to run next, or what the data lack for one."""
    from chemobench.data.builtin import CATALOGUE
    from chemobench.data.describe import holds_levels, likely_target

    if len(data.X) == 1:
        return "one row is too few for a run. Put all your files in a folder, and inspect that."
    target = options.get("target") or likely_target(data)
    if not target and data.axis is not None and not options.get("labels"):
        return "name a table of sample names and labels with --labels FILE, or a column with --target."
    words = ["chemobench", "run", "experiment=quickstart"]
    words += [f"dataset={source}"] if source in CATALOGUE else ["--data", source]
    for option, value in {**options, "target": target or "COLUMN"}.items():
        for one in value if isinstance(value, list) else [value]:
            words += [flag_for(option)] if one is True else [flag_for(option), one]
    targets = target if isinstance(target, list) else [target]
    if all(one and holds_levels(data, one) for one in targets):
        words.append("regressor=pls,ridge,knn")  # or they would be taken as classes
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _plots(data: "Dataset", folder: Path) -> Iterator[tuple[str, str]]:
    from chemobench.data.labels import sample_names
    from chemobench.data.names import listed
    from chemobench.report import inspection, style
    from chemobench.stats.outliers import LEVEL, find_outliers

    figures = [inspection.spectra(data)]
    try:
        found = find_outliers(data)
    except NotApplicable as reason:
        yield "Outliers", str(reason)
    else:
        figures.append(inspection.outliers(data, found))
        names = sample_names(data)
        beyond = [names[row] for row in found.excess.argsort()[::-1] if found.excess[row] > 1]
        verdict = (
            f"{listed(dict.fromkeys(beyond), 12)}. All stay in, unless you name them with --omit." if beyond else "none"
        )
        yield "Outliers", f"Beyond the {LEVEL:.0%} limit of T² or Q: {verdict}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for figure in figures:
            (path := folder / f"{figure.name}.png").write_bytes(style.render(figure, dpi=200)["png"])
            yield "Wrote", str(path)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


@with_data_flags
def inspect(
    source: Annotated[str, typer.Argument(metavar="FILE", help="A file, a folder or a built-in data set.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Plot the spectra, and a PCA with outliers, here.")
    ] = None,
    *,
    data_options: dict[str, Any],
) -> None:
    """Show what would be read from a file, before any run."""
    from rich.console import Console
    from rich.table import Table

    from chemobench.data.describe import describe
    from chemobench.data.load import load_all

    console = Console(markup=False, highlight=False, emoji=False)

    def printable(text: str) -> str:
        """No control codes from a file reach the terminal, and no letter that it cannot show."""
        return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).encode(console.encoding, "replace").decode(console.encoding)

    sets = load_all(source, **data_options)
    for number, data in enumerate(sets, 1):
        facts = describe(data)
        if out is not None:
            part = re.sub(r"\W+", "-", f"{number} {data.name} {data.target}")[:80]
            facts += _plots(data, out.expanduser() / part if len(sets) > 1 else out.expanduser())
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        table.add_column(overflow="fold")
        for heading, text in facts:
            table.add_row(heading, printable(text))
        console.print(printable(data.notices[0]), table, "", sep="\n")
    console.print(f"Next: {printable(next_step(source, data_options, sets[0]))}", soft_wrap=True)
