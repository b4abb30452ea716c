"""Users' own estimators in the fold loop."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, check_cv
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.svm import SVC

import chemobench as cb
from chemobench import methods
from tests import synthetic

TWO_SPLITS = {"validation": "holdout", "overrides": ["validation.repeats=2"]}


def predicted(cell):
    return cell.tables["predictions"]["predicted"].tolist()


class Stubborn(methods.LDA):
    def predict(self, X):
        return np.full(len(X), self.classes_[0])


def test_a_subclass_keeps_its_own_methods():
    assert set(predicted(synthetic.cell(synthetic.dataset(), classifier=Stubborn()))) == {"0"}


def test_a_classifier_of_ours_can_be_the_reducer():
    data, reducers = synthetic.dataset("unbalanced"), (methods.LDA(), LinearDiscriminantAnalysis())
    ours, theirs = (synthetic.cell(data, reducer=reducer, classifier="knn") for reducer in reducers)
    assert predicted(ours) == predicted(theirs)


class Averaging(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), 0.6)


def test_a_prediction_that_is_no_class_fails_the_cell():
    [cell] = synthetic.sweep(synthetic.dataset(), classifier=Averaging()).cells
    assert cell.status == "failed"
    assert "none of the classes" in cell.reason


def test_reordered_columns_are_not_taken_for_the_variables():
    X = np.random.default_rng(0).normal(size=(40, 6))
    shuffle = ColumnTransformer([("last", StandardScaler(), [4, 5])], remainder="passthrough")
    cell = synthetic.cell(cb.Dataset(X, X[:, 0] > 0), preprocess=shuffle, classifier="plsda", importance=5)
    assert "vip" not in cell.tables
    assert cell.tables["importance"]["median"].idxmax() == 0


def test_sparse_output_and_pairwise_scores():
    data = synthetic.dataset("unbalanced")
    bins = KBinsDiscretizer(3, strategy="uniform")
    shapes = [SVC(decision_function_shape=shape) for shape in ("ovr", "ovo")]
    first, second = synthetic.sweep(data, preprocess=bins, classifier=shapes, **TWO_SPLITS).table["auc"]
    assert first == second > 0.5


def test_class_weights_in_a_search_go_by_label():
    data = synthetic.dataset("grouped")
    search = GridSearchCV(SVC(C=0.01), {"class_weight": [{2: 100}]}, cv=2)
    assert set(predicted(synthetic.cell(replace(data, y=data.y + 1), classifier=search, **TWO_SPLITS))) == {"2"}


class Searched(GridSearchCV):
    def fit(self, X, y):
        for train, test in check_cv(self.cv, y, classifier=True).split(X, y):
            assert cdist(X[train], X[test]).min() > 0.5, "replicates found each other"
        return super().fit(X, y)


@pytest.mark.parametrize("cv", [None, 3, KFold(3, shuffle=True, random_state=0), GroupKFold(3)])
def test_an_estimators_own_folds_keep_replicates_together(cv):
    random, owner = np.random.default_rng(0), np.tile(np.arange(40), 3)
    data = cb.Dataset(random.normal(size=(40, 9))[owner] + random.normal(0, 0.01, (120, 9)), owner % 2, owner)
    search = Searched(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=cv)
    results = synthetic.sweep(data, classifier=[search, make_pipeline(search)], **TWO_SPLITS)
    assert results.table["reason"].tolist() == ["", ""]


class Choosy(DummyClassifier):
    def fit(self, X, y):
        if len(y) != 41:
            raise ValueError("not this many rows")
        return super().fit(X, y)


def test_trouble_in_the_label_blind_folds_leaves_the_validation_standing():
    cell = synthetic.cell(synthetic.dataset(), classifier=Choosy(), permutations=9, importance=2, **TWO_SPLITS)
    assert cell.metrics["balanced_accuracy"] == 0.5
    assert np.isnan(cell.metrics["permutation_p"])
    assert ["not this many rows" in note for note in cell.notes] == [True, True]
