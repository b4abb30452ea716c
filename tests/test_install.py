"""From a wheel and from a git URL, into a clean environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import chemobench as cb

ROOT = Path(__file__).parents[1]
THROUGH_MLFLOW = """
import sys, mlflow, pandas as pd
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
mlflow.pyfunc.load_model(sys.argv[1]).predict(pd.read_csv("new.csv")).to_csv("mlflow.csv", index=False)
"""


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_reports_and_predicts(source, tmp_path):
    def call(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        environment["MLFLOW_DISABLE_TELEMETRY"] = "true"
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    call(sys.executable, "-m", "venv", "env")
    python, command = (tmp_path / "env" / "bin" / name for name in ("python", "chemobench"))
    if source == "wheel":
        call(python, "-m", "pip", "wheel", "--no-deps", ROOT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    call(python, "-m", "pip", "install", "-c", ROOT / "constraints.txt", package)
    assert str(tmp_path) in call(python, "-c", "from chemobench.sweep.folders import CONF; print(CONF)")

    for experiment in ("origin", "adulteration", "quickstart"):
        call(command, "run", f"experiment={experiment}", "--out", ".")
        call(command, "report", "--out", experiment)
        assert (tmp_path / experiment / "tables.xlsx").is_file()

    wine = cb.load("wine")
    pd.DataFrame(wine.X, columns=wine.variables).to_csv(tmp_path / "new.csv", index=False)
    run_id = pd.read_csv(tmp_path / "results.csv").query("dataset == 'wine' and model == 'plsda'")["run_id"].iloc[0]
    printed = call(command, "fit", run_id, "--out", "wine.skops")
    call(command, "predict", "wine.skops", "new.csv", "--out", "command.csv")
    call(python, "-c", THROUGH_MLFLOW, next(word for word in printed.split() if word.startswith("models:/")))
    here = cb.benchmark(wine, classifier="plsda", permutations=0, track=False).fit().predict(wine).filter(like="score/")
    for name in ("command.csv", "mlflow.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name)[here.columns], here)
