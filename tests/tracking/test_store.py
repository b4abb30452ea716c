import json
import math
import pickle
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from chemobench.errors import InputError, RunError
from chemobench.evaluation.result import SweepRecord
from chemobench.tracking import codec, display
from chemobench.tracking.backend import Entry
from chemobench.tracking.store import Store
from tests.tracking.cells import assert_same, cell, failed, runs, skipped

LABELS = ("010", "10", "NA", "=1+1", "a/b", "a/", "a//b", "..", "5%", "5°", "5_", "e\u0301", "é", "a:b", "x" * 300)
REPORT = {"report/report.html": b"<h1>one</h1>", "report/figures/a.png": b"png"}


def awkward():
    result = cell(classes=LABELS)
    odd = pd.DataFrame(
        {
            "float": [math.nan, math.inf, -0.1],
            "small": np.array([1, 2, 3], np.int8),
            "flag": [True, False, True],
            "nullable": pd.array([1, None, 3], "Int64"),
            "kind": pd.Categorical(["NA", "010", "NA"], ["NA", "unused", "010"], ordered=True),
            "objects": pd.Series(["010", "", "nan"], dtype=object),
            "mixed": ["scale", 0.1, None],
            "layers": [(10, 5), (3,), ()],
            "text": ["NA", None, 'a\n"b"'],
        }
    )
    tables = {
        "Odd/../name?": odd,
        "odd/../name?": odd.iloc[[2, 0]],
        "nul": pd.DataFrame([[1, 2.5, "x"]], columns=["twice", "twice", 1100.5]),
        "no rows": odd.iloc[:0],
        "nothing": pd.DataFrame(),
    }
    parameters = {"classifier.class_weight": {1: 2.0, "()": 3}, "odd key (%)": "010", "long": "v" * 9000}
    return replace(
        result,
        info=replace(result.info, parameters=parameters, notices=("n" * 9000,)),
        metrics={**result.metrics, "q2": -math.inf, "rpd": math.inf, "auc": math.nan},
        tables={**result.tables, **tables},
        notes=["capped at 3 components"],
    )


def artifact(store, run_id, path):
    return store.backend.read(store.backend.run(run_id), path)


def test_a_result_comes_back_exactly(store):
    result = awkward()
    saved = store.save("study", result, "pca → lda")
    again = Store(store.location, create=False)
    for found in (again.finished("study", ["cell0000"])["cell0000"], *again.load("study"), again.get(saved.run_id)):
        assert found.run_id == saved.run_id
        assert_same(found, result)
    [run] = runs(store)
    assert len(run.data.metrics) == len(result.metrics) + 3  # no two classes share a key
    assert run.data.metrics["sensitivity/a/b"] == result.metrics["sensitivity/a/b"]


def test_mlflow_sees_params_tags_series_and_files(store, tmp_path):
    result = cell(classes=("=1+1", "b"))
    run_id = store.save("study", result, "pca → lda", {"figures/confusion.png": b"png"}).run_id
    store.attach(run_id, {"figures/null.png": b"later"})
    [run] = runs(store)
    assert (run.info.run_name, run.info.status) == ("pca → lda", "FINISHED")
    assert run.info.end_time >= run.info.start_time
    expected = {"dataset": "coffee", "target": "origin", "model": "lda", "classifier": "lda"}
    assert (expected | {"reducer.n_components": "3"}).items() <= run.data.params.items()
    expected = {"chemobench.cell": "cell0000", "chemobench.format": "1", "status": "ok", "simulated": "true"}
    assert (expected | {"data_digest": "d1", "splits_digest": "s1"}).items() <= run.data.tags.items()
    assert run.data.metrics["accuracy"] == result.metrics["accuracy"]
    series = sorted(store.client.get_metric_history(run_id, "split/accuracy"), key=lambda point: point.step)
    assert [point.value for point in series] == list(result.tables["splits"]["accuracy"])
    files = Path(store.client.download_artifacts(run_id, "", str(tmp_path)))
    assert (files / "figures/confusion.png").read_bytes() == b"png"
    assert (files / "figures/null.png").read_bytes() == b"later"
    assert "'=1+1" in (files / "tables/confusion.csv").read_text()
    assert yaml.safe_load((files / "config.yaml").read_text())["grid"] == result.info.grid
    assert yaml.safe_load((files / "versions.yaml").read_text()) == {"numpy": np.__version__}


def test_tables_are_read_on_first_use(local):
    run_id = local.save("study", cell(), "a").run_id
    tables = local.get(run_id).tables
    assert list(pickle.loads(pickle.dumps(tables))) == list(tables)
    unread = local.get(run_id).tables
    for file in Path(local.location).rglob("*.arrow"):
        file.write_bytes(b"") if file.stem == "confusion" else file.unlink()
    assert "splits" in unread
    assert unread.get("vip") is None
    assert len(tables["splits"]) == 5
    with pytest.raises(RunError, match="lost its file data/splits"):
        unread["splits"]
    with pytest.raises(RunError, match="damaged"):
        unread["confusion"]


def test_only_ok_and_skipped_cells_are_reused(store):
    results = [failed(0), skipped(1), cell(2), cell(3), cell(4)]
    ids = [store.save("study", result, "a").run_id for result in results]
    store.client.delete_run(ids[3])
    wanted = ["cell0000", "cell0001", "cell0002", "cell0003", "new"]
    assert list(store.finished("study", wanted)) == ["cell0001", "cell0002"]
    assert store.finished("other", wanted) == {}
    for found, number in zip(store.load("study"), (0, 1, 2, 4), strict=True):
        assert_same(found, results[number])
    assert store.client.get_run(ids[0]).info.status == "FAILED"
    assert artifact(store, ids[0], "traceback.txt").endswith(b"ZeroDivisionError")


def test_a_cell_keeps_one_run(store):
    store.save("study", failed(0), "a")
    first = store.save("study", cell(score=0.1), "a")
    for later in (cell(score=0.2), failed(0)):
        assert_same(store.save("study", later, "a"), first)
    forced = store.save("study", cell(score=0.3), "a", replace=True)
    assert [(run.info.run_id, run.data.metrics["balanced_accuracy"]) for run in runs(store)] == [(forced.run_id, 0.3)]
    assert store.get(first.run_id).run_id == forced.run_id
    store.attach(first.run_id, {"late.png": b"png"})
    assert artifact(store, forced.run_id, "late.png") == b"png"


def test_a_half_written_run_does_not_count_even_from_a_fast_clock(store):
    store.save("study", cell(1), "a")
    tomorrow = int(time.time() + 86400) * 1000
    half = store.client.create_run(store.experiment("study").id, tomorrow, display.tags(cell())).info.run_id
    store.attach(half, codec.result_files(cell()))
    assert store.finished("study", ["cell0000"]) == {}
    assert len(store.load("study")) == 1
    store.save("study", cell(), "a")
    assert [run.info.status for run in runs(store)] == ["FINISHED"] * 2


def test_reuse_tidies_up_after_a_replacement_that_was_cut_short(store):
    old = store.backend.run(store.save("study", cell(score=0.1), "a").run_id)
    new = cell(score=0.2)
    entry = Entry("a", "FINISHED", display.tags(new), {}, [], codec.result_files(new))
    store.backend.add_run(store.experiment("study"), old.start + 1, entry)
    assert [result.metrics["balanced_accuracy"] for result in store.load("study")] == [0.2]
    assert_same(store.finished("study", ["cell0000"])["cell0000"], new)
    assert len(runs(store)) == 1


def test_a_run_without_its_files_is_computed_again(store):
    ids = [store.save("study", cell(number), "a").run_id for number in range(2)]
    store.backend.remove(store.backend.run(ids[0]), "data/result.json")
    store.attach(ids[1], {"data/result.json": b'{"info": '})
    assert store.finished("study", ["cell0000", "cell0001"]) == {}
    for number in range(2):
        store.save("study", cell(number), "a")
    assert len(store.load("study")) == len(runs(store)) == 2


def test_runs_and_experiments_are_found_by_name(store):
    for name in ("origin", "l'huile: 5% ☕/..", "origin"):
        saved = [store.save(name, cell(number), "a") for number in (1, 12)]
    store.client.create_experiment("someone else's")
    assert store.names() == ["l'huile: 5% ☕/..", "origin"]
    assert store.get(saved[0].run_id[:10]).run_id == saved[0].run_id
    assert store.get("cell001").run_id == saved[1].run_id
    with pytest.raises(InputError, match="fits 2 runs"):
        store.get("cell")
    for unknown in ("", "nope", "0" * 32):
        with pytest.raises(InputError, match="no run or cell"):
            store.get(unknown)
    with pytest.raises(InputError, match="Did you mean 'origin'"):
        store.load("orign")
    with pytest.raises(InputError, match="name needs"):
        store.finished(" ", [])


def test_a_deleted_experiment_frees_its_name(store):
    store.save("study", cell(0), "a")
    old = store.experiment("study").id
    store.client.delete_experiment(old)
    assert store.finished("study", ["cell0000"]) == {}
    store.save("study", cell(1), "a")
    assert [result.info.id for result in store.load("study")] == ["cell0001"]
    store.client.restore_experiment(old)
    assert_same(store.load(f"study (deleted {old})")[0], cell(0))


def test_sweeps_are_kept_overwritten_and_outlive_their_run(store):
    ids = [store.save("study", cell(number), "a").run_id for number in range(2)]
    table = pd.DataFrame({"variable": ["010", "NA"], "p": [0.01, math.nan]})
    one = SweepRecord("study", ["cell0000"], "first", [{"kind": "table"}], {"a/b": {"screening": table}})
    two = SweepRecord("study", ["cell0000", "cell0001"])
    assert store.save_sweep(two, ids[1], {}) == ""
    where = store.save_sweep(one, ids[0], REPORT)
    assert where.startswith(store.location)
    assert where.endswith(f"{ids[0]}/artifacts/report/report.html")
    assert [record.cells for record in store.sweeps("study")] == [two.cells, one.cells]
    store.save_sweep(replace(two, description="again"), ids[1], {})
    store.save_sweep(one, ids[0], {"report/report.html": b"<h1>two</h1>"})

    heir = store.save("study", cell(0), "a", replace=True).run_id
    old = store.backend.run(ids[0])
    for path in store.backend.paths(old, ""):  # as `mlflow gc` does
        store.backend.remove(old, path)
    second, first = store.sweeps("study")
    assert second == replace(two, description="again")
    assert replace(first, tables={}) == replace(one, tables={})
    pd.testing.assert_frame_equal(first.tables["a/b"]["screening"], table)
    assert store.files(heir, "report") == ["report/report.html"]
    assert artifact(store, heir, "report/report.html") == b"<h1>two</h1>"
    assert (
        store.experiment("study")
        .tags["mlflow.note.content"]
        .endswith(f"{heir}/artifacts/report/report.html?{display.WORKFLOW}) first")
    )
    assert len(runs(store)) == 2


@pytest.mark.parametrize(
    ("task", "metric", "order"),
    [("classification", "balanced_accuracy", [0.9, 0.2, None]), ("regression", "rmse", [0.2, 0.9, None])],
)
def test_the_board_is_sorted_from_the_first_run_on(local, task, metric, order):
    for result in (skipped(0), cell(1, metrics={metric: 0.2}), cell(2, metrics={metric: 0.9})):
        local.save("study", replace(result, info=replace(result.info, task=task)), "a")
    experiment = local.experiment("study")
    state = json.loads(json.loads(experiment.tags[display.BOARD_TAG])["state"])
    by = f"{state['orderByKey']} {'ASC' if state['orderByAsc'] else 'DESC'}"
    found = local.client.search_runs([experiment.id], order_by=[by])
    assert [run.data.metrics.get(metric) for run in found] == order
    assert ("regressor" in found[0].data.params) == (task == "regression")


def test_a_typed_description_is_kept(local):
    run_id = local.save("study", cell(), "a").run_id
    local.client.set_experiment_tag(local.experiment("study").id, "mlflow.note.content", "Harvest of 2024")
    for description in ("first", "second\ntry"):
        local.save_sweep(SweepRecord("study", ["cell0000"], description), run_id, REPORT)
    assert local.experiment("study").tags["mlflow.note.content"].endswith(") second try\n\nHarvest of 2024")


def test_a_store_in_format_1_still_opens(tmp_path):
    """The archive holds simulated results. Never rewrite it: a new format gets a new archive."""
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), tmp_path)
    store = Store(tmp_path, create=False)
    ok, *others = store.load("study")
    assert [result.status for result in others] == ["skipped", "failed"]
    assert (ok.info.classes, ok.metrics["balanced_accuracy"]) == (("010", "NA"), 0.75)
    assert ok.tables["confusion"]["true"].tolist() == ["010", "010", "NA", "NA"]
    [sweep] = store.sweeps("study")
    assert sweep.tables["coffee"]["screening"].to_dict("list") == {"variable": ["Zn"], "p": [0.01]}
    store.save("study", cell(3), "a")
    assert len(runs(store)) == 4


def test_a_newer_format_is_refused(store):
    run_id = store.save("study", cell(), "a").run_id
    store.client.set_tag(run_id, "chemobench.format", codec.FORMAT + 1)
    with pytest.raises(InputError, match="Upgrade chemobench"):
        store.get(run_id)
    store.client.set_experiment_tag(store.experiment("study").id, "chemobench.format", codec.FORMAT + 1)
    with pytest.raises(InputError, match="Upgrade chemobench"):
        store.save("study", cell(1), "a")
    assert len(runs(store)) == 1


def test_locations(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for location in (None, "mlruns", folder.as_uri(), f"sqlite:///{folder}/mlflow.db", folder / "mlflow.db"):
        assert Store(location, create=False).location == str(folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", str(shutil.copytree(folder, tmp_path / "team")))
    assert Store().location == str(tmp_path / "team")
    Path("notes.txt").write_text("mine")
    before = set(tmp_path.iterdir())
    for location, message in (("absent", "no store at"), ("notes.txt", "is a file"), ("ftp://u:pw@x", "A store is")):
        with pytest.raises(InputError, match=message):
            Store(location, create=False)
    assert set(tmp_path.iterdir()) == before


def test_an_artifact_cannot_leave_its_run(local):
    with pytest.raises(ValueError, match="leaves its run"):
        local.save("study", cell(), "a", {"../../x": b""})
    assert local.load("study") == []
