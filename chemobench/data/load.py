"""From a name, a file, a folder, a DataFrame or a Dataset to the data sets that the options ask for."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from chemobench.data.assemble import assemble, named_columns
from chemobench.data.builtin import CATALOGUE
from chemobench.data.bundled import built_in
from chemobench.data.dataset import Dataset
from chemobench.data.grid import table_of_frame
from chemobench.data.join import join
from chemobench.data.match import with_test_rows
from chemobench.data.options import ReadOptions
from chemobench.data.readers.source import read
from chemobench.data.refine import choose_columns, refine, without_recodings
from chemobench.data.summary import OPENING
from chemobench.errors import InputError, suggest

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Dataset
_SHEETED = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".mat")


def load(source: Source, **options: Any) -> Dataset:
    """One data set. The options are the fields of `ReadOptions`, such as `target="District"`."""
    found = load_all(source, **options)
    if len(found) > 1:
        raise InputError(f"These options give {len(found)} data sets. Use load_all, or one target and no `per`.")
    return found[0]


def load_all(source: Source, *, numbered: bool = False, **options: Any) -> list[Dataset]:
    """One data set for each target, and for each value of the column that `per` names.

    With `numbered`, rows without names are named by their place in the source, before any is left out.
    """
    asked = ReadOptions.parse(options)
    origin: Path | pd.DataFrame | Dataset
    if isinstance(source, str) and source in CATALOGUE:
        asked = replace(asked, target=asked.target or (CATALOGUE[source].target,))
        origin, recipe = built_in(source), {"source": source}
    elif isinstance(source, str | os.PathLike):
        origin = _existing(source)
        recipe = {"source": str(origin)}
    elif isinstance(source, pd.DataFrame | Dataset):
        origin, recipe = source, dict(source.options) if isinstance(source, Dataset) else {}
    else:
        raise InputError(f"Cannot load a {type(source).__name__}. Give a name, a path, a DataFrame or a Dataset.")
    for name in ("labels", "reference", "test"):
        if given := getattr(asked, name):
            asked = replace(asked, **{name: _locate(given, origin)})  # type: ignore[arg-type]
    whole = _whole(origin, asked)
    if numbered and whole.samples is None:
        whole = replace(whole, samples=list(range(1, len(whole.X) + 1)))
    test = None
    if asked.test:
        path, sheet = _file_and_sheet(asked.test)
        # Its variables are matched afterwards, and what was set aside here need not be readable there.
        alike = replace(asked, variables=(), exclude=(), metadata=tuple(whole.aside))
        test = _whole(path, replace(alike, sheet=sheet or asked.sheet))
    found = []
    for target in dict.fromkeys(asked.target) or [""]:
        others = tuple(other for other in asked.target if other != target)
        single = replace(asked, target=(target,) if target else (), metadata=asked.metadata + others)
        data = without_recodings(whole, target) if target and not asked.variables else whole
        if test is not None:
            for column in single.target or ([data.target] if data.y is not None else []):
                test.column_name(column)
                single = replace(single, target=(column,))
            data = with_test_rows(data, test, asked.interpolate)
        found += refine(data, single, _extended(recipe, single))
    return found


def _whole(origin: Path | pd.DataFrame | Dataset, options: ReadOptions) -> Dataset:
    """Every row of a source, with its labels and reference joined."""
    wanted = named_columns(options)
    if isinstance(origin, Dataset):
        notices = [notice for notice in origin.notices if not notice.startswith(OPENING)]
        data = choose_columns(replace(origin, notices=notices), options)
    elif isinstance(origin, pd.DataFrame):
        data = assemble(table_of_frame(origin, "the DataFrame", options.orientation), options, "data")
    else:
        name = origin.name if origin.is_dir() else Path(origin.name.removesuffix(".gz")).stem
        data = assemble(read(origin, options, wanted), options, f"{name} {options.sheet or ''}".strip())
    for other, chemistry in ((options.labels, False), (options.reference, True)):
        if other:
            path, sheet = _file_and_sheet(other)
            table = read(path, ReadOptions(sheet=sheet, decimal=options.decimal, encoding=options.encoding), wanted)
            data = join(data, table, chemistry, options.decimal)
    return data


def _existing(given: str | os.PathLike[str]) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if not str(given) or not os.path.exists(path):
        beside = os.listdir(path.parent) if os.path.isdir(path.parent) else []
        hint = suggest(path.name, beside if path.suffix else CATALOGUE)
        hint = hint if hint.startswith("Did") or not path.suffix else ""
        raise InputError(f"There is no file or built-in data set '{given}'. {hint}".strip())
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"'{given}' is neither a file nor a folder. Save it to a file first.")
    return path


def _file_and_sheet(given: str) -> tuple[Path, str | None]:
    """'book.xlsx:Labels' is a sheet of a workbook."""
    file, _, sheet = given.rpartition(":")
    return (_existing(file), sheet) if file.lower().endswith(_SHEETED) else (_existing(given), None)


def _locate(given: str, origin: object) -> str:
    """A second table's absolute address. A bare name may be a sheet of the workbook that is being read."""
    in_workbook = isinstance(origin, Path) and origin.suffix.lower() in _SHEETED
    if in_workbook and not Path(given).suffix and not os.path.exists(given):
        return f"{origin}:{given}"
    path, sheet = _file_and_sheet(given)
    return f"{path}:{sheet}" if sheet else str(path)


def _extended(recipe: dict[str, Any], options: ReadOptions) -> dict[str, Any]:
    """The options that a Dataset was read with, and these on top."""
    given = options.given()
    if options.target:
        recipe = {name: value for name, value in recipe.items() if name != "remainder_of"}
    for name in ("where", "omit", "relabel", "exclude", "metadata", "roles"):
        if name in given:
            given[name] = list(dict.fromkeys([*recipe.get(name, ()), *given[name]]))
    return {**recipe, **given, **({"target": options.target[0]} if options.target else {})}
