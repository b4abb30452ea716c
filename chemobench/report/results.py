"""The two tables of a sweep: a row per cell, and a row per held-out prediction."""

from collections.abc import Sequence

import pandas as pd

from chemobench.evaluation.result import AXES, CellResult

_FIRST = ("balanced_accuracy", "accuracy", "kappa", "rmse", "drmsep", "r2", "efficiency", "permutation_p")


def results_table(cells: Sequence[CellResult]) -> pd.DataFrame:
    """Identity and axes, the parameters that were set, then the metrics: overall ones before those with a slash."""
    described = pd.DataFrame(
        {
            "cell": cell.info.id,
            "run_id": cell.run_id,
            "status": cell.status,
            "reason": cell.reason,
            "dataset": cell.info.dataset,
            "target": cell.info.target,
            **{axis: cell.info.axes[axis] for axis in AXES},
        }
        for cell in cells
    )
    swept = pd.DataFrame(
        [
            {key: str(v) if isinstance(v, list | dict) else v for key, v in cell.info.overrides.items()}
            for cell in cells
        ],
        dtype=object,
    ).convert_dtypes()
    swept = swept[sorted(swept, key=lambda name: name.startswith("validation."))]
    metrics = pd.DataFrame([dict(cell.metrics) for cell in cells], dtype=float)
    order = [name for name in _FIRST if name in metrics]
    order += sorted((name for name in metrics if name not in order), key=lambda name: "/" in name)
    remarks = pd.DataFrame({"part": c.info.part, "title": c.info.title, "notes": " ".join(c.notes)} for c in cells)
    remarks = remarks[[name for name in remarks if name == "notes" or (remarks[name] != "").any()]]
    return pd.concat([described, swept.drop(columns=order, errors="ignore"), metrics[order], remarks], axis=1)


def predictions_table(cells: Sequence[CellResult]) -> pd.DataFrame:
    first = ["cell", "split", "sample", "true", "predicted"]
    parts = [cell.tables["predictions"].assign(cell=cell.info.id) for cell in cells if cell.status == "ok"]
    if not parts:
        return pd.DataFrame(columns=first)
    table = pd.concat(parts, ignore_index=True)
    return table[first + [name for name in table if name.startswith("score/")]]
