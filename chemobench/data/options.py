"""The options of a data set: the same in `load`, in a YAML file and as flags. Nothing heavy is imported."""

import math
import os
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from chemobench.errors import InputError, suggest


def _text(value: Any) -> str:
    if isinstance(value, list | tuple) and len(value) == 1:
        return _text(value[0])
    if not isinstance(value, str | int | float | os.PathLike):
        raise ValueError("one name or path")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{old}={new}" for old, new in value.items())
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    return tuple(map(str, value)) if several else (_text(value),)


def _pairs(value: Any) -> tuple[str, ...]:
    pairs = _texts(value)
    if not all(side.strip() for pair in pairs for side in pair.partition("=")):
        raise ValueError("pairs written as A=B")
    return pairs


def _number(value: Any) -> float:
    try:
        if math.isfinite(number := float(_text(value))):
            return number
    except ValueError:
        pass
    raise ValueError("a number")


def _share(value: Any) -> float:
    if not 0 <= (share := _number(value)) <= 1:
        raise ValueError("a share from 0 to 1")
    return share


def _one_of(*choices: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if (choice := _text(value).lower()) not in choices:
            raise ValueError(" or ".join(f"'{choice}'" for choice in choices))
        return choice

    return convert


def _switch(value: Any) -> bool:
    if (word := _text(value).lower()) not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("true or false")
    return word in ("true", "yes", "on", "1")


def _option(metavar: str, help: str, convert: Callable[[Any], Any] = _text, default: Any = None) -> Any:
    default = () if convert in (_texts, _pairs) else default
    return field(default=default, metadata={"metavar": metavar, "help": help, "convert": convert})


@dataclass(frozen=True)
class ReadOptions:
    """How a source becomes data sets. A tuple holds an option that may be given several times."""

    target: tuple[str, ...] = _option("COLUMN", "The column to predict. Repeat for several.", _texts)
    group: str | None = _option("COLUMN", "Rows that share a value here are replicates.")
    sample: str | None = _option("COLUMN", "The column of sample names.")
    batch: str | None = _option("COLUMN", "A year or batch, to check for confounding.")
    roles: tuple[str, ...] = _option("ROLE=COLUMN", "Your column for one that a study names.", _pairs)
    variables: tuple[str, ...] = _option("NAMES", "Use only these: Fe,Mn or Na:Pb or 1100-1800.", _texts)
    exclude: tuple[str, ...] = _option("NAMES", "Leave out these columns or spectral ranges.", _texts)
    metadata: tuple[str, ...] = _option("COLUMN", "A further column that is never a variable.", _texts)
    labels: str | None = _option("FILE", "A table of labels, joined on the sample name.")
    reference: str | None = _option("FILE", "A table of reference chemistry, joined on the sample name.")
    test: str | None = _option("FILE", "An external test set, read in the same way.")
    where: tuple[str, ...] = _option("TEST", "Keep rows: 'pct<=20', 'oil!=corn', 'site in A,B'.", _texts)
    omit: tuple[str, ...] = _option("SAMPLES", "Leave out these samples, by name.", _texts)
    relabel: tuple[str, ...] = _option("OLD=NEW", "Rename a class, or merge it into another.", _pairs)
    per: str | None = _option("COLUMN", "Make one data set for each value of this column.")
    remainder_of: float | None = _option("NUMBER", "Predict this number minus the target.", _number)
    average: bool = _option("", "Average the replicates of each sample.", _switch, False)
    duplicates: str = _option(
        "join|separate", "Whether identical rows count as replicates.", _one_of("join", "separate"), "join"
    )
    max_censored: float | None = _option(
        "SHARE", "Set aside variables with a larger share below the detection limit.", _share
    )
    interpolate: bool = _option("", "Bring spectra on different axes to a common one.", _switch, False)
    sheet: str | None = _option("NAME", "The worksheet, MATLAB array or OPUS block to read.")
    orientation: str | None = _option(
        "rows|columns", "Where the samples are. Default: detected.", _one_of("rows", "columns")
    )
    decimal: str | None = _option(".|,", "The decimal mark. Default: detected.", _one_of(".", ","))
    separator: str | None = _option("CHARACTER", "Between cells; or tab, or space. Default: detected.")
    encoding: str | None = _option("NAME", "Of a text file, such as cp1250. Default: detected.")
    name: str | None = _option("TEXT", "What the data set is called. Default: the file's name.")

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """Options from Python values, or from text. None leaves an option at its default."""
        known = {option.name: option.metadata["convert"] for option in fields(cls)}
        values = {}
        for written, value in given.items():
            name = str(written).replace("-", "_")
            if name not in known:
                raise InputError(f"There is no data set option '{written}'. {suggest(name, known)}")
            if value is not None:
                try:
                    values[name] = known[name](value)
                except ValueError as error:
                    shown = " ".join(reprlib.repr(value).split())
                    raise InputError(f"The option '{name}' takes {error}, not {shown}.") from None
        return cls(**values)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, ready for JSON."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def split_pairs(pairs: tuple[str, ...]) -> dict[str, str]:
    """('A=B', ...) as {A: B}. A later pair overrules an earlier one."""
    return {old.strip(): new.strip() for old, _, new in (pair.partition("=") for pair in pairs)}
