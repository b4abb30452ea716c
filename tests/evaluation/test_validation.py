from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import chemobench as cb
from chemobench.errors import NotApplicable
from chemobench.evaluation import validation
from chemobench.evaluation.problem import infer_task, prepare
from chemobench.evaluation.splits import Folds
from tests import plain, synthetic


def kennard_stone(distances, count):
    taken = [int(end) for end in np.unravel_index(distances.argmax(), distances.shape)]
    while len(taken) < count:
        rest = [row for row in range(len(distances)) if row not in taken]
        taken.append(max(rest, key=lambda row: distances[row, taken].min()))
    return set(taken)


@pytest.mark.parametrize("with_target", [False, True])
def test_kennard_stone_and_spxy(with_target):
    base = synthetic.dataset("tall", sizes=(20, 20))
    y = np.random.default_rng(0).normal(size=40)
    X = plain.autoscale(base.X, base.X)[0]
    distances = cdist(X, X) / cdist(X, X).max() + with_target * abs(y[:, None] - y) / np.ptp(y)
    [test] = validation.KennardStone(0.25, with_target).split(prepare(replace(base, y=y), True), 0).tests
    assert set(test) == set(range(40)) - kennard_stone(distances, 30)


def test_kennard_stone_spans_each_class():
    problem = prepare(synthetic.dataset("unbalanced"), False)
    [test] = validation.KennardStone().split(problem, 0).tests
    assert np.bincount(problem.y[test]).tolist() == [3, 1, 2, 1]


def test_venetian_blinds_deal_the_rows_in_order_of_the_target():
    y = np.array([5.0, 1, 4, 2, 6, 3, 0.5])
    data = cb.Dataset(np.arange(14.0).reshape(7, 2), y, samples=list("abcdefg"))
    tests = validation.VenetianBlinds(3).split(prepare(data, True), 0).tests
    assert [sorted(y[test]) for test in tests] == [[0.5, 3, 6], [1, 4], [2, 5]]


def test_folds_are_stratified_and_capped():
    problem = prepare(synthetic.dataset("tall"), False)
    assert [np.bincount(problem.y[t]).tolist() for t in validation.KFold(5, 2).split(problem, 0).tests] == [[6, 5]] * 10
    few = validation.KFold(5, 1).split(prepare(synthetic.dataset(sizes=(4, 4)), False), 0)
    assert len(few.tests) == 4
    assert "4 folds" in few.notes[0]


def test_leaving_a_value_out_never_trains_on_a_held_out_rows_replicate():
    data = cb.Dataset(
        np.random.default_rng(0).normal(size=(12, 2)),
        [0, 1] * 6,
        groups=[0, 1, 2, 3, 0, 5, 6, 7, 8, 9, 10, 11],
        samples=list("abcdefghijkl"),
        metadata=pd.DataFrame({"Year": np.repeat(["2019", "2020", "2021"], 4)}),
    )
    problem = prepare(data, False)
    splits = validation.LeaveValueOut("year").split(problem, 0)
    assert [test.tolist() for test in splits.tests] == np.arange(12).reshape(3, 4).tolist()
    assert np.flatnonzero(Folds.of(splits.tests, problem.groups).train[0]).tolist() == list(range(5, 12))
    assert "2 rows did not train" in splits.notes[0]


def test_the_published_split_of_the_coffees():
    cell = synthetic.cell("coffee_species", classifier="plsda", validation="predefined")
    data = cb.load("coffee_species")
    assert set(cell.tables["predictions"]["sample"]) == set(data.samples[data.column("split") == "test"])
    with pytest.raises(NotApplicable, match="train"):
        validation.Predefined(test="check").split(prepare(data, False), 0)


def test_an_external_file_is_the_test_set(tmp_path):
    data = synthetic.dataset("tall")
    table = pd.DataFrame(data.X, columns=list("ABCDEF")).assign(sample=data.samples, kind=np.array(["x", "y"])[data.y])
    table[:40].to_csv(tmp_path / "train.csv", index=False)
    table[40:].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    both = cb.load(tmp_path / "train.csv", target="kind", test=tmp_path / "test.csv")
    [cell] = cb.benchmark(both, classifier="lda", permutations=0, track=False).cells
    assert cell.info.axes["validation"] == "external"
    np.testing.assert_allclose(synthetic.scores(cell), plain.lda(data.X[:40], data.y[:40], data.X[40:], 2), atol=1e-8)


def test_a_batch_that_explains_the_classes_is_exposed():
    random, year = np.random.default_rng(0), np.repeat(np.arange(6), 10)
    X = 4 * random.normal(size=(6, 12))[year] + random.normal(size=(60, 12))
    data = cb.Dataset(X, year % 2, metadata=pd.DataFrame({"year": year.astype(str)}), batch="year")
    cell = synthetic.cell(data, classifier="knn")
    assert cell.metrics["balanced_accuracy"] == cell.metrics["batch/predicted/balanced_accuracy"] == 1
    assert cell.metrics["batch/left_out/balanced_accuracy"] < 0.7
    assert cell.tables["batches"]["count"].tolist() == [10, 0] * 3 + [0, 10] * 3


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "1"], "classification"),
        (range(12), "classification"),
        (range(13), "regression"),
        ([0.5, 1], "regression"),
    ],
)
def test_the_task_follows_from_the_target(y, task):
    assert infer_task(cb.Dataset(np.eye(len(y)), list(y))) == task


def test_the_batch_is_predicted_on_splits_that_have_seen_it():
    random, year = np.random.default_rng(0), np.repeat(np.arange(3), 12)
    X = 4 * random.normal(size=(3, 12))[year] + random.normal(size=(36, 12))
    data = cb.Dataset(X, np.arange(36) % 2, metadata=pd.DataFrame({"year": year.astype(str)}), batch="year")
    cell = synthetic.cell(data, classifier="knn", validation="leave_value_out")
    assert cell.metrics["batch/predicted/balanced_accuracy"] == 1


def test_one_sample_in_replicate_cannot_be_validated():
    X = np.random.default_rng(0).normal(size=(6, 2))
    [cell] = synthetic.sweep(cb.Dataset(X, X[:, 0], groups=["g"] * 6), regressor="pls").cells
    assert cell.status == "skipped"
