"""Names and numbers as a reader sees them."""

import math
from collections.abc import Sequence

_METRICS = {
    "auc": "AUC",
    "drmsep": "DRMSEP",
    "f1": "F1",
    "mae": "MAE",
    "mcc": "MCC",
    "r2": "R²",
    "rmse": "RMSEP",
    "rpd": "RPD",
}
STEP_NAMES = {
    "preprocess": "preprocessing",
    "scale": "scaling",
    "selector": "selector",
    "reducer": "reducer",
    "model": "model",
}
MISSING = "–"


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " "))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float, spec: str = "") -> str:
    """`spec` is a format spec or "p". Without one: three decimals, or three digits of a small value."""
    if math.isnan(value):
        return MISSING
    if spec == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return format(value, "z" + spec if spec[:1] == "." else spec or "z" + precision(value)).replace("-", "−")


def precision(size: float) -> str:
    """The format spec for values of about this size."""
    size = abs(size)
    if not math.isfinite(size) or size < 1e-12:
        return ".3f"
    if size < 1e-5:
        return ".2e"
    digits = 2 - math.floor(math.log10(size))
    return f".{digits if size < 0.01 else max(0, min(3, digits + 1))}f"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], limit: int = 1000) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    if len(items) > limit + 1:
        items = [*items[:limit], f"{len(items) - limit} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
