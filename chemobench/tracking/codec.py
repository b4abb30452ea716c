"""Results as files that give them back exactly: JSON for values, Arrow for tables. Nothing is pickled."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml

from chemobench.data.export import csv_bytes
from chemobench.errors import RunError
from chemobench.evaluation.result import CellInfo, CellResult, SweepRecord

FORMAT = 1  # raise it when an older version could misread what is written
Read = Callable[[str], bytes]  # an artifact's content by its path

_RESULT = "data/result.json"
_PLAIN_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9_]{1,60}")
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def file_stem(name: str) -> str:
    """A name that every file system takes, and that no other name gets, whatever the case."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[:60]}-{digest(name)}"


def _pack(value: Any, exact: bool = True) -> Any:
    """JSON's types. With `exact`, tuples and keys that are no text are marked, for `_unpack`."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        if exact and not all(isinstance(key, str) and key not in ("()", "{}") for key in value):
            return {"{}": [[_pack(key), _pack(item)] for key, item in value.items()]}
        return {_pack(key): _pack(item, exact) for key, item in value.items()}
    if isinstance(value, Sequence):
        items = [_pack(item, exact) for item in value]
        return {"()": items} if exact and isinstance(value, tuple) else items
    return None if value is pd.NA else str(value)


def _unpack(value: dict[str, Any]) -> Any:
    if "()" in value:
        return tuple(value["()"])
    return dict(value["{}"]) if "{}" in value else value


def _dumps(value: Any) -> bytes:
    return json.dumps(_pack(value)).encode()


def _loads(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_unpack)


def _arrow_bytes(table: pd.DataFrame) -> bytes:
    # Arrow wants unique text names and one type a column, so names and mixed columns travel as JSON.
    frame = table.set_axis([str(i) for i in range(table.shape[1])], axis=1)
    objects = [name for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    mixed = [name for name in objects if pd.api.types.infer_dtype(frame[name], skipna=False) != "string"]
    for name in mixed:
        frame[name] = [_dumps(value) for value in frame[name]]
    arrow = pa.Table.from_pandas(frame, nthreads=1)
    layout = _dumps({"columns": list(table.columns), "objects": objects, "mixed": mixed})
    arrow = arrow.replace_schema_metadata({**arrow.schema.metadata, b"chemobench": layout})
    out = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_file(out, arrow.schema, options=options) as writer:
        # As one batch, because a table without rows has none and would lose its categories.
        writer.write_batch(pa.record_batch([each.combine_chunks() for each in arrow.columns], schema=arrow.schema))
    return out.getvalue().to_pybytes()


def _table(content: bytes) -> pd.DataFrame:
    arrow = pa.ipc.open_file(content).read_all()
    layout = _loads(arrow.schema.metadata[b"chemobench"])
    frame = arrow.to_pandas(use_threads=False)
    for name in layout["objects"]:
        values = [_loads(value) for value in frame[name]] if name in layout["mixed"] else frame[name]
        frame[name] = pd.Series(list(values), index=frame.index, dtype=object)
    return frame.set_axis(layout["columns"] or pd.RangeIndex(0), axis=1)


class LazyTables(Mapping[str, pd.DataFrame]):
    """Tables whose names are known, each read when it is first asked for."""

    def __init__(self, names: Sequence[str], folder: str, read: Read) -> None:
        self._tables: dict[str, pd.DataFrame | None] = dict.fromkeys(names)
        self._folder, self._read = folder, read

    def __getitem__(self, name: str) -> pd.DataFrame:
        if (table := self._tables[name]) is None:
            try:
                table = _table(self._read(f"{self._folder}data/{file_stem(name)}.arrow"))
            except (pa.ArrowInvalid, OSError):
                raise RunError(f"The stored table '{name}' is damaged. Recompute it with --force.") from None
            self._tables[name] = table
        return table

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"LazyTables({list(self)})"

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy for another process cannot take the store's connection along.
        return dict, (dict(self),)


def _table_files(tables: Mapping[str, pd.DataFrame], folder: str) -> dict[str, bytes]:
    files = {}
    for name, table in tables.items():
        files[f"{folder}tables/{file_stem(name)}.csv"] = csv_bytes(table)
        files[f"{folder}data/{file_stem(name)}.arrow"] = _arrow_bytes(table)
    return files


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _known(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Drop fields that another version wrote, so that adding or retiring one needs no new format."""
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}


def _yaml(value: Any) -> bytes:
    plain = _pack(value, exact=False)
    return yaml.dump(plain, Dumper=_DUMPER, sort_keys=False, allow_unicode=True, encoding="utf-8")


def result_files(result: CellResult) -> dict[str, bytes]:
    """A cell's artifacts by path."""
    info = result.info
    files = _table_files(result.tables, "")
    files["config.yaml"] = _yaml({"grid": info.grid, "parameters": info.parameters, "settings": info.settings})
    files["versions.yaml"] = _yaml(info.versions)
    if result.status == "failed":
        files["traceback.txt"] = (result.traceback or result.reason).encode(errors="replace")
    stored = {"format": FORMAT, "info": _fields(info), "tables": list(result.tables), "run_id": ""}
    files[_RESULT] = _dumps(_fields(result) | stored)
    return files


def read_result(read: Read, run_id: str) -> CellResult:
    values = _loads(read(_RESULT))
    values["info"] = CellInfo(**_known(CellInfo, values["info"]))
    values["tables"] = LazyTables(values["tables"], "", read)
    return CellResult(**_known(CellResult, values | {"run_id": run_id}))


def sweep_key(record: SweepRecord) -> str:
    """Sweeps of the same cells are the same sweep."""
    return digest(" ".join(sorted(record.cells)))


def sweep_files(record: SweepRecord) -> dict[str, bytes]:
    """A sweep's artifacts by path. The file that names the others comes last."""
    folder = f"sweeps/{sweep_key(record)}/"
    files: dict[str, bytes] = {}
    for dataset, tables in record.tables.items():
        files |= _table_files(tables, f"{folder}{file_stem(dataset)}/")
    names = {dataset: list(tables) for dataset, tables in record.tables.items()}
    files[f"{folder}sweep.json"] = _dumps(_fields(record) | {"format": FORMAT, "tables": names})
    return files


def read_sweep(read: Read, key: str) -> SweepRecord:
    values = _loads(read(f"sweeps/{key}/sweep.json"))
    values["tables"] = {
        dataset: LazyTables(names, f"sweeps/{key}/{file_stem(dataset)}/", read)
        for dataset, names in values["tables"].items()
    }
    return SweepRecord(**_known(SweepRecord, values))
