import warnings

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier

from chemobench.api import execute
from chemobench.kernels import pca, pls
from chemobench.sweep.plan import plan
from tests import synthetic


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise ZeroDivisionError("no good")

    def predict(self, X):
        return np.zeros(len(X))


class Worried(DummyClassifier):
    def fit(self, X, y):
        warnings.warn("did not converge", stacklevel=1)
        return super().fit(X, y)


def test_one_cells_trouble_leaves_the_others_whole():
    data = synthetic.dataset("wide", reference=None)
    results = synthetic.sweep(data, reducer=["none", "rda"], classifier=["lda", Broken(), Worried()], permutations=9)
    too_wide, broken, worried, *without_block = results.cells
    assert [cell.status for cell in results.cells] == ["skipped", "failed", "ok"] + ["skipped"] * 3
    assert "lda_shrinkage" in too_wide.reason
    assert broken.reason == "ZeroDivisionError: no good"
    assert "in fit" in broken.traceback
    assert worried.notes == ("Warning: did not converge",)
    assert "reference" in without_block[0].reason


def calls_made(monkeypatch, owner, name, *overrides):
    sweep = plan({"dataset": synthetic.dataset("wide"), "jobs": 1, "importance": 0}, overrides)
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(1) or original(*args))
    assert {cell.status for cell in execute(sweep, None).cells} == {"ok"}
    return len(calls)


def test_cells_and_permutations_share_a_folds_components(monkeypatch):
    grid = ["reducer=pca", "reducer.n_components=1,2,3", "classifier=knn,lda,plsda", "validation.repeats=4"]
    # The splits, the permutation test's folds, and one fit on all rows.
    assert calls_made(monkeypatch, pca, "_leading", *grid) == 4 + 5 + 1


def test_a_sweep_over_component_counts_is_one_fit(monkeypatch):
    grid = ["classifier=plsda", "classifier.n_components=range(1,9)", "validation.repeats=1", "permutations=0"]
    assert calls_made(monkeypatch, pls.Path, "_next", *grid) == 2 * 8  # the split, and all rows
