"""Spectra in the formats of instruments: JCAMP-DX, SPC and Bruker OPUS."""

import io
import logging
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chemobench.data.names import unit_in
from chemobench.errors import InputError, suggest

_OPUS_RESULTS = ("a", "t", "r", "km", "ra", "atr", "logr")  # before the single-channel spectra behind them
_AXIS_UNITS = {"wn": "cm⁻¹", "xwaven": "cm⁻¹", "xramans": "cm⁻¹", "nanometers": "nm", "xnmetr": "nm"}
_AXIS_UNITS |= {"mi": "µm", "micrometers": "µm", "xumetr": "µm", "xppm": "ppm", "xarb": ""}
_SPC_SIGNALS = {"yabsrb": "absorbance", "ytrans": "transmittance", "yreflec": "reflectance"}
_SPC_SIGNALS |= {"ykmonk": "kubelka-munk", "ycount": "counts", "yarb": ""}


@dataclass(frozen=True, eq=False)
class Spectrum:
    axis: np.ndarray  # (p,)
    signal: np.ndarray  # (p,)
    axis_unit: str = ""
    signal_unit: str = ""
    notice: str = ""


def _spectrum(x: np.ndarray, y: np.ndarray, x_unit: str, y_unit: str, notice: str = "") -> Spectrum:
    x_unit, y_unit = x_unit.lower(), y_unit.lower()
    # Files give the same word for a fraction and for a percentage.
    if y_unit in ("transmittance", "reflectance") and np.nanmedian(y) > 2:
        y_unit += " (%)"
    x_unit = _AXIS_UNITS.get(x_unit, unit_in(x_unit) or x_unit)
    return Spectrum(np.asarray(x, float), np.asarray(y, float), x_unit, y_unit, notice)


def _jcamp(path: Path, block: str | None) -> list[Spectrum]:
    import jcamp

    # The library trips over a comment after a number, and prints what its own checks find.
    lines = [line.partition("$$")[0] for line in path.read_text("utf-8-sig", "replace").splitlines()]
    with redirect_stdout(io.StringIO()) as printed:
        content = jcamp.read(lines)
    spectra = []
    for part in content.get("children") or [content]:
        x, y = part["x"], part["y"]
        if not len(y):
            continue
        if not len(x) == len(y) == part.get("npoints", len(y)):
            raise InputError(f"{path.name} has {len(y)} of its {part['npoints']} points: it is cut short or damaged.")
        notice = "fails its own line checks" if "Y-Check failed" in printed.getvalue() else ""
        stated = part.get("firsty")
        if isinstance(stated, int | float):
            decimals = len(np.format_float_positional(stated).partition(".")[2])
            rounding = max(10.0**-decimals, abs(part.get("yfactor", 0)), 1e-4 * abs(stated))
            if abs(y[0] - stated) > rounding:
                notice = f"decodes to a first value of {y[0]:.5g}, against its own FIRSTY of {stated:.5g}"
        spectra.append(_spectrum(x, y, str(part.get("xunits", "")), str(part.get("yunits", "")), notice))
    return spectra


def _spc(path: Path, block: str | None) -> list[Spectrum]:
    from spc_io import SPC

    logging.getLogger("spc_io").setLevel(logging.CRITICAL)  # it complains of every file without a date
    raw = path.read_bytes()
    # The log's offset is cleared: the log is not needed, and the library fails on some.
    content = SPC.from_bytes_io(io.BytesIO(raw[:248] + bytes(4) + raw[252:]))
    signal = _SPC_SIGNALS.get(str(content.ytype).lower(), str(content.ytype))
    return [_spectrum(part.xarray, part.yarray, str(content.xtype), signal) for part in content]


def _opus(path: Path, block: str | None) -> list[Spectrum]:
    from brukeropus import read_opus

    with redirect_stdout(io.StringIO()):
        content = read_opus(str(path))
    if max(entry["start"] + entry["size"] for entry in content.directory.toc) > path.stat().st_size:
        raise InputError(f"{path.name} is cut short: blocks that it lists are missing.")
    blocks = {name: getattr(content, name) for name in content.data_keys}
    chosen = block or next((name for name in (*_OPUS_RESULTS, "sm") if name in blocks), None)
    if not blocks:
        return []
    if chosen not in blocks:
        raise InputError(f"Name a data block of {path.name} with --sheet. {suggest(block or '', blocks)}")
    data = blocks[chosen]
    notice = f"read from the {data.label.lower()} block '{chosen}'"
    if alike := [name for name, other in blocks.items() if other.label == data.label and name != chosen]:
        notice += f"; --sheet {alike[0]} reads another such block"
    return [_spectrum(data.x, data.y, data.params.dxu, data.label, notice)]


def reader_for(path: Path) -> Callable[[Path, str | None], list[Spectrum]] | None:
    """What reads this file, if it is an instrument's."""
    with path.open("rb") as file:
        magic = file.read(16)
    if path.suffix.lower() in (".jdx", ".dx", ".jcm", ".jcamp") or magic.upper().startswith(b"##TITLE="):
        return _jcamp
    if magic.startswith(b"\n\n\xfe\xfe"):
        return _opus
    return _spc if path.suffix.lower() == ".spc" else None
