from pathlib import Path

import pandas as pd
import pytest

import chemobench as cb
from chemobench.cli.main import main
from chemobench.tracking.store import Store

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
QUICK = ["validation.repeats=5", "permutations=19", "jobs=1"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return call


def test_a_sweep_prints_writes_and_stores(command, store):
    grid = ["reducer=none,rda", "classifier=lda,plsda", "classifier.n_components=1,2", *QUICK]
    code, printed = command("run", "-m", *grid, "name=first", "--store", store, "--out", "out")
    assert code == 0
    assert "6 cells: 3 ok, 3 skipped; 0 reused" in printed
    table = pd.read_csv("out/results.csv")
    assert list(table)[:13] == [
        *("cell", "run_id", "status", "reason", "dataset", "target", "preprocess", "scale", "selector"),
        *("reducer", "model", "validation", "classifier.n_components"),
    ]
    in_python = cb.benchmark(overrides=grid, track=False)
    assert table["balanced_accuracy"].tolist() == pytest.approx(
        in_python.table["balanced_accuracy"].tolist(), nan_ok=True
    )
    assert f"{table['balanced_accuracy'].max():.3f}" in printed
    predictions = pd.read_csv("out/predictions.csv")
    assert list(predictions)[:5] == ["cell", "split", "sample", "true", "predicted"]
    assert len(predictions) == len(in_python.predictions) == 3 * 5 * 45

    client, run_id = Store(store).client, table["run_id"][2]
    run = client.get_run(run_id)
    assert run.data.metrics["permutation_p"] == 0.05
    assert run.data.params["classifier.n_components"] == "2"
    assert len(client.get_metric_history(run_id, "split/accuracy")) == 5
    figures = {Path(file.path).stem for file in client.list_artifacts(run_id, "figures")}
    assert figures == {"confusion", "null", "importance", "vip"}
    assert "6 reused" in command("run", *grid, "name=first", "figures=none", "--store", store)[1]


def test_a_large_sweep_draws_only_its_best_cells(store):
    overrides = ["classifier.n_neighbors=range(1,52)", "validation.repeats=2", "permutations=0", "importance=0"]
    results = cb.benchmark("wine", classifier="knn", overrides=overrides, store=store, name="large", report=False)
    client = Store(store).client
    drawn = results.table["run_id"].map(lambda run: bool(client.list_artifacts(run, "figures")))
    assert drawn.sum() == 5
    scores = results.table["balanced_accuracy"].round(9)
    assert scores[drawn].min() >= scores[~drawn].max()


@pytest.mark.parametrize(
    "case", ["labels-with-markup", "labels-that-look-like-values", "eight-samples", "constant-columns"]
)
def test_the_users_own_file(command, store, case):
    own = ["--data", CASES / f"{case}.csv", "--target", "region"]
    code, printed = command(
        "run", "classifier=lda,plsda", *QUICK, "figures=none", *own, "--store", store, "--out", "out"
    )
    assert code == 0
    labels = set(pd.read_csv(CASES / f"{case}.csv", dtype=str, keep_default_na=False)["Region"])
    written = set(pd.read_csv("out/predictions.csv", dtype=str, keep_default_na=False)["true"])
    assert written == {f"'{label}" if label.startswith("=") else label for label in labels}
    assert f"Read {case}" in printed


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["classifier=ldaa"], 2, "Did you mean 'lda'"),
        (["--data", "missing.csv", "--target", "x"], 2, "missing.csv"),
        (["--data", CASES / "clean.csv"], 2, "--target"),
        (["--data", CASES / "clean.csv", "--target", "Regoin"], 2, "Region"),
        (["reducer=rda"], 1, "reference"),
        (["classifier=lda,sklearn.naive_bayes.MultinomialNB"], 1, "1 ok, 1 failed"),
    ],
)
def test_exit_status(command, store, arguments, status, message):
    code, printed = command("run", *arguments, *QUICK, "figures=none", "--store", store)
    assert (code, message in printed) == (status, True)
    assert "Traceback" not in printed


def test_a_dry_run_stores_nothing(command):
    code, printed = command("run", "experiment=quickstart", "--dry-run")
    assert (code, Path("mlruns").exists()) == (0, False)
    assert "42 cells" in printed


def test_list(command):
    code, printed = command("list")
    assert code == 0
    assert all(word in printed for word in ("olive_italy", "Tecator", "plsda", "kennard_stone", "quickstart"))
    assert "olive_italy" not in command("list", "classifiers")[1]


def test_data_may_name_a_built_in_set(command):
    code, printed = command("run", "--data", "wine", "--dry-run")
    assert code == 0
    assert "1 cell. Nothing was run." in printed
