import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics as sk

import chemobench as cb
from chemobench.evaluation import metrics
from tests import synthetic


@pytest.mark.parametrize("classifier", ["lda", "knn", "svm"])
@pytest.mark.parametrize("shape", ["tall", "unbalanced"])
def test_each_splits_metrics_equal_scikit_learns(shape, classifier):
    data = synthetic.dataset(shape, signal=0.7)
    cell = synthetic.cell(data, classifier=classifier, validation="holdout", overrides=["validation.repeats=6"])
    for split, rows in cell.tables["predictions"].groupby("split"):
        true, predicted = rows["true"], rows["predicted"]
        wanted = {
            "accuracy": sk.accuracy_score(true, predicted),
            "balanced_accuracy": sk.balanced_accuracy_score(true, predicted),
            "kappa": sk.cohen_kappa_score(true, predicted),
            "mcc": sk.matthews_corrcoef(true, predicted) if predicted.nunique() > 1 else np.nan,
            "f1": sk.f1_score(true, predicted, average="macro"),
            "auc": np.mean([sk.roc_auc_score(true == name, rows[f"score/{name}"]) for name in cell.info.classes]),
        }
        assert_allclose(cell.tables["splits"].loc[split, list(wanted)], list(wanted.values()), atol=1e-12)
    assert_allclose([cell.metrics[name] for name in wanted], cell.tables["splits"][list(wanted)].mean())


def test_k_fold_pools_each_repeat():
    config = {"validation": "kfold", "overrides": ["validation.repeats=3"]}
    cell = synthetic.cell(synthetic.dataset("unbalanced"), classifier="lda", **config)
    table = cell.tables["predictions"]
    repeats = [rows for _, rows in table.groupby(table["split"] // 5)]
    assert all(sorted(rows["row"]) == list(range(26)) for rows in repeats)
    wanted = np.mean([sk.balanced_accuracy_score(rows["true"], rows["predicted"]) for rows in repeats])
    assert cell.metrics["balanced_accuracy"] == pytest.approx(wanted)


def test_calibration_is_on_each_splits_training_rows():
    data = synthetic.dataset("tall", signal=0.3)
    one = {"validation": "holdout", "overrides": ["validation.repeats=4", "classifier.n_neighbors=1"]}
    found = synthetic.cell(data, classifier="knn", **one).metrics
    assert found["calibration/accuracy"] == found["calibration/sensitivity/0"] == 1
    assert found["accuracy"] < 0.8


def test_regression_averages_errors_and_pools_r2():
    base = synthetic.dataset("tall")
    data = cb.Dataset(base.X, 1e6 + base.X[:, 0] + np.random.default_rng(0).normal(0, 10, 55))
    cell = synthetic.cell(data, regressor="ols", validation="holdout", overrides=["validation.repeats=5"])
    table = cell.tables["predictions"].eval("error = predicted - true")
    splits = table.groupby("split")
    rmse = splits["error"].apply(lambda error: np.sqrt(np.mean(error**2)))
    wanted = {
        "rmse": rmse.mean(),
        "drmsep": (rmse / splits["true"].mean()).mean(),
        "rpd": (splits["true"].std() / rmse).mean(),
        "bias": splits["error"].mean().mean(),
        "r2": sk.r2_score(table["true"], table["predicted"]),
    }
    assert_allclose([cell.metrics[name] for name in wanted], list(wanted.values()))


def test_auc_is_undefined_without_both_sides():
    scores = np.array([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.5, 0.5]])
    assert_allclose(metrics.auc(np.array([0, 1, 0, 0]), scores, np.array([0, 0, 1, 1])), [1, np.nan])
