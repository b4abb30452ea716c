"""A saved model as an MLflow model. Models that exist name this module as their loader, so it must not move."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from chemobench.errors import InputError
from chemobench.model.fitted import Model, load_model
from chemobench.tracking.backend import quiet

if TYPE_CHECKING:
    from chemobench.tracking.store import Store


def log_model(store: "Store", model: Model, file: Path) -> str:
    """Log the file as an output of the model's run, and return its `models:/` URI."""
    client, run_id = store.client, model.about["run_id"]
    with store.backend.guard("write to"), quiet(), tempfile.TemporaryDirectory() as scratch:
        from mlflow import entities, models, pyfunc

        chosen = {key: str(value) for key, value in model.about["chosen"].items() if " " not in key}
        experiment = client.get_run(run_id).info.experiment_id
        logged = client.create_logged_model(experiment, "model", run_id, params=chosen)
        copy, folder = Path(scratch, "model.skops"), Path(scratch, "model")
        copy.write_bytes(file.read_bytes())
        pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            data_path=str(copy),
            mlflow_model=models.Model(run_id=run_id, model_id=logged.model_id),
            # Given, or MLflow would spend seconds in a subprocess to guess them.
            pip_requirements=[f"{name}=={v}" for name, v in model.about["versions"].items() if name != "python"],
            model_config={"trust": []},
        )
        client.log_model_artifacts(logged.model_id, str(folder))
        client.log_outputs(run_id, [entities.LoggedModelOutput(logged.model_id, 0)])
        client.finalize_logged_model(logged.model_id, "READY")
    return logged.model_uri


class _Pyfunc:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """A row for each row given. A text is no path here: a served model must not read its host's files."""
        if isinstance(model_input, str | Path):
            raise InputError("Give the samples as a DataFrame or an array.")
        rows = pd.DataFrame(model_input) if isinstance(model_input, dict) else model_input
        table = self.model.predict(rows)
        if len(table) != len(rows):
            raise InputError(f"{len(rows) - len(table)} of the rows have no values.")
        return table


def _load_pyfunc(path: str, model_config: Mapping[str, Any] | None = None) -> _Pyfunc:
    return _Pyfunc(load_model(path, (model_config or {}).get("trust", ())))
