"""`fit` and `predict`, from a stored run to a file of predictions."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import chemobench as cb
from chemobench.cli.main import main
from chemobench.tracking.store import Store
from tests import synthetic

QUICK = ["validation.repeats=2", "permutations=0", "importance=0", "figures=none", "jobs=1"]
OWN = """
from sklearn.naive_bayes import GaussianNB

class Mine(GaussianNB):
    pass
"""


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("empty")).location


@pytest.fixture
def command(empty, tmp_path, monkeypatch, capsys):
    """Runs in a folder with a store and oils.csv, and returns what was printed."""
    shutil.copytree(empty, tmp_path / "mlruns")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    data = synthetic.dataset("tall")
    table = pd.DataFrame(data.X, columns=list("ABCDEF")).assign(kind=np.array(["=olive", "NO"])[data.y])
    table.set_axis(pd.Index(data.samples[::-1], name="sample")).to_csv("oils.csv")

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        out, errors = capsys.readouterr()
        assert ended.value.code == status, out + errors
        assert len(errors.splitlines()) == (status != 0), errors
        return out + errors

    return run


def swept(command, *arguments):
    command("run", "--data", "oils.csv", "--target", "kind", "--out", "out", *QUICK, *arguments)
    return pd.read_csv("out/results.csv", dtype=str)


@pytest.mark.slow
def test_a_new_process_and_mlflow_predict_the_same(command):
    [run] = swept(command, "classifier=plsda", "classifier.n_components=auto")["run_id"]
    said = command("fit", run[:8], "--out", "m.skops")
    assert "Tuning chose classifier.n_components=" in said
    expected = cb.load_model("m.skops").predict("oils.csv")
    subprocess.run([sys.executable, "-m", "chemobench", "predict", "m.skops", "oils.csv"], check=True)
    found = pd.read_csv("predicted.csv", keep_default_na=False)
    assert found["sample"].tolist() == pd.read_csv("oils.csv")["sample"].tolist()
    assert found["predicted"].tolist() == expected["predicted"].replace("=olive", "'=olive").tolist()
    np.testing.assert_array_almost_equal(found.iloc[:, 2:6], expected.iloc[:, 2:6], 12)

    uri = next(word for word in said.split() if word.startswith("models:/"))
    script = f"import mlflow, pandas; m = mlflow.pyfunc.load_model('{uri}')\n"
    script += "m.predict(pandas.read_csv('oils.csv', float_precision='round_trip')).to_parquet('served')"
    quiet = {"MLFLOW_TRACKING_URI": "sqlite:///mlruns/mlflow.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | quiet)
    pd.testing.assert_frame_equal(pd.read_parquet("served"), expected)
    [output] = Store("mlruns").client.get_run(run).outputs.model_outputs
    assert uri.endswith(output.model_id)


def test_moved_data_is_found_and_changed_data_refused(command):
    table = pd.read_csv("oils.csv", keep_default_na=False, dtype=str)
    table[["sample", "kind"]].to_csv("labels.csv", index=False)
    table.drop(columns="kind").to_csv("oils.csv", index=False)
    [cell] = swept(command, "--labels", "labels.csv", "--omit", "s0003")["cell"]
    os.mkdir("archive")
    shutil.move("labels.csv", "archive")
    shutil.move("oils.csv", "archive/2026.csv")
    assert "--data" in command("fit", cell, status=2)
    assert "all 54 rows" in command("fit", cell, "--data", "archive/2026.csv")
    table.drop(columns="kind").assign(A=table["B"]).to_csv("archive/2026.csv", index=False)
    assert "has changed" in command("fit", cell, "--data", "archive/2026.csv", status=2)


def test_what_has_no_model_is_refused(command):
    runs = swept(command, "preprocess=none,snv")["run_id"]
    assert "was skipped" in command("fit", runs[1], status=2)
    assert "no run or cell" in command("fit", "xyz", status=2)
    assert "Cannot write" in command("fit", runs[0], "--out", "oils.csv/m", status=2)
    with open("p.pkl", "wb") as file:
        pickle.dump({}, file)
    assert "is a pickle" in command("predict", "p.pkl", "oils.csv", status=2)
    assert "no model" in command("predict", "oils.csv", "oils.csv", status=2)
    assert "overwrite" in command("predict", "p.pkl", "oils.csv", "--out", "oils.csv", status=2)


def test_predict_takes_the_data_flags_and_names_outliers(command):
    command("fit", swept(command, "classifier=ddsimca")["cell"][0])
    table = pd.read_csv("oils.csv").drop(columns="kind")[:3].assign(lab=["x", "y", "x"])
    table.loc[2, "A"] += 1e4
    table.to_csv("new.csv", index=False, sep=";", decimal=",")
    said = command("predict", "model.skops", "new.csv", "--where", "lab==x", "--out", "p/new.csv")
    found = pd.read_csv("p/new.csv")
    assert found["outlier"].tolist() == [False, True]
    assert found["predicted"][1] == "(none)"
    assert f"not to be relied on: {table['sample'][2]}." in said
    table.drop(columns="A").to_csv("new.csv", index=False)
    assert "lacks 1 variable: A" in command("predict", "model.skops", "new.csv", status=2)


def test_a_users_class_needs_its_folder_and_trust(command, tmp_path, monkeypatch):
    (tmp_path / "own/classifier").mkdir(parents=True)
    (tmp_path / "own/fit_and_trust.py").write_text(OWN)
    (tmp_path / "own/classifier/mine.yaml").write_text("_target_: fit_and_trust.Mine\nvar_smoothing: 0.1")
    [cell] = swept(command, "classifier=mine", "--config-dir", "own")["cell"]
    assert "add --config-dir" in command("fit", cell, status=2)
    advice = command("fit", cell, "--config-dir", "own").splitlines()[-1]
    (tmp_path / "own/classifier/mine.yaml").write_text("_target_: fit_and_trust.Mine\nvar_smoothing: 0.2")
    assert "was 0.1 in this run" in command("fit", cell, "--config-dir", "own", status=2)

    del sys.modules["fit_and_trust"]
    sys.path.remove(str(tmp_path / "own"))
    assert "--trust fit_and_trust.Mine" in command("predict", "model.skops", "oils.csv", status=2)
    trusting = ("predict", "model.skops", "oils.csv", "--trust", "fit_and_trust.Mine")
    assert "cannot be imported" in command(*trusting, status=2)
    assert "kind of 55 samples" in command(*advice.replace("FILE", "oils.csv").split()[3:])


def test_data_that_was_an_object_is_given_again(command):
    data = synthetic.dataset("tall")
    results = cb.benchmark(data, overrides=QUICK)
    [run] = results.table["run_id"]
    with pytest.raises(cb.InputError, match="must be named again"):
        cb.fit(run, "m")
    pd.testing.assert_frame_equal(cb.fit(run, "m", data=data).predict(data), results.fit(run).predict(data))
