"""What MLflow's pages show of a result: parameters, tags, metrics and the leaderboard."""

import json
import posixpath
import re
import unicodedata
from urllib.parse import quote

from chemobench.evaluation.result import AXES, LOWER_IS_BETTER, MAIN_METRIC, CellInfo, CellResult
from chemobench.tracking.backend import CELL_TAG, FORMAT_TAG, Point, now
from chemobench.tracking.codec import FORMAT, digest

BOARD_TAG = "mlflow.sharedViewState.board"
WORKFLOW = "workflowType=machine_learning"  # else a new browser gets the menus for language models

_BAD = re.compile(r"[^/\w.\- ]")
_LONGEST_KEY, _LONGEST_VALUE = 250, 5000
_MODEL_AXIS = {"classification": "classifier", "class_modelling": "classifier", "regression": "regressor"}
# By task, the overall metrics that get a per-split series and a column on the leaderboard.
_HEADLINE = {
    "classification": ("balanced_accuracy", "accuracy", "kappa"),
    "regression": ("rmse", "drmsep", "r2"),
    "class_modelling": ("efficiency", "sensitivity", "specificity"),
}


def safe_key(name: str) -> str:
    """The name itself if MLflow takes it on every system, else a likeness that no other name gets."""
    plain = len(name) <= _LONGEST_KEY and not _BAD.search(name) and not name.startswith((".", "/"))
    if plain and posixpath.normpath(name) == name:
        return name
    parts = _BAD.sub("_", unicodedata.normalize("NFC", name)).split("/")
    likeness = "/".join(part.lstrip(".") or "_" for part in parts)
    return f"{likeness[: _LONGEST_KEY - 10]}-{digest(name)}"


def params(info: CellInfo) -> dict[str, str]:
    values = {**info.parameters, **info.overrides, "dataset": info.dataset, "target": info.target, **info.axes}
    values[_MODEL_AXIS[info.task]] = info.axes["model"]
    return {safe_key(key): str(value)[:_LONGEST_VALUE] for key, value in values.items()}


def tags(result: CellResult) -> dict[str, str]:
    info = result.info
    values = {
        CELL_TAG: info.id,
        FORMAT_TAG: str(FORMAT),
        "status": result.status,
        "reason": result.reason,
        "task": info.task,
        "data_digest": info.data_digest,
        "splits_digest": info.splits_digest,
        "simulated": str(info.simulated).lower(),
        "notices": "\n".join(info.notices),
        "notes": "\n".join(result.notes),
    }
    return {key: value[:_LONGEST_VALUE] for key, value in values.items() if value}


def points(result: CellResult) -> list[Point]:
    """Every metric, then the series. A run shows a key's last step, so a series has a key of its own."""
    found = [(safe_key(name), float(value), 0) for name, value in result.metrics.items()]
    if (splits := result.tables.get("splits")) is not None:
        for name in _HEADLINE[result.info.task]:
            if name in splits:
                values = splits[name].to_numpy(float).tolist()
                found += [(f"split/{name}", value, step) for step, value in enumerate(values)]
    return found


def experiment_tags(info: CellInfo) -> dict[str, str]:
    """The saved view that ranks such cells. Its format is undocumented, so a browser test guards it."""
    main = MAIN_METRIC[info.task]
    columns = [f"metrics.`{name}`" for name in (*_HEADLINE[info.task], "permutation_p")]
    columns += [f"params.`{safe_key(name)}`" for name in ("dataset", *AXES, *info.overrides)]
    state = {
        "orderByKey": f"metrics.`{main}`",
        "orderByAsc": main in LOWER_IS_BETTER,
        "runsHiddenMode": "SHOW_ALL",
        "selectedColumns": [*columns, "tags.`reason`"],
    }
    view = {"name": "Leaderboard", "createdAt": now(), "updatedAt": now(), "state": json.dumps(state)}
    # Without its kind, an experiment opens on a page about language models.
    return {BOARD_TAG: json.dumps(view), "mlflow.experimentKind": "custom_model_development"}


def board_page(experiment_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs?viewStateShareKey=board&{WORKFLOW}"


def run_page(experiment_id: str, run_id: str, artifact: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}/artifacts/{quote(artifact)}"
