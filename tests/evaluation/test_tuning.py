from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import chemobench as cb
from chemobench.evaluation import splits
from chemobench.evaluation.permutation import permuted
from chemobench.evaluation.problem import prepare
from chemobench.evaluation.stages import Inputs
from chemobench.methods import PLSDA, VariableScaler
from chemobench.sweep.plan import plan
from tests import plain, synthetic

pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label was found")


def inner_folds(groups, test):
    """The product's inner folds, as row numbers of the training set."""
    train = ~np.isin(np.arange(len(groups)), test)
    folds, position = splits.inner(train, groups, 5, 42), np.cumsum(train) - 1
    found = zip(folds.train, folds.test, folds.valid, strict=True)
    return train, [(position[rows], position[held[valid]]) for rows, held, valid in found]


def searched(steps, space, X, y, groups, test, scoring="balanced_accuracy"):
    train, cv = inner_folds(groups, test)
    search = GridSearchCV(Pipeline([("scale", VariableScaler()), *steps]), space, scoring=scoring, cv=cv)
    return search.fit(X[train], y[train])


@pytest.mark.parametrize(
    ("config", "steps", "space"),
    [
        (
            {"classifier": "svm"},
            [("classifier", SVC())],
            {"classifier__C": [0.1, 1, 10], "classifier__gamma": [0.01, 1]},
        ),
        ({"classifier": "plsda"}, [("classifier", PLSDA())], {"classifier__n_components": [1, 2, 3, 4]}),
        (
            {"reducer": "pca", "classifier": "knn"},
            [("reducer", PCA()), ("classifier", KNeighborsClassifier())],
            {"classifier__n_neighbors": [1, 3], "reducer__n_components": [1, 2, 4]},
        ),
    ],
)
def test_equals_grid_search_in_the_same_folds(config, steps, space):
    data = synthetic.dataset("grouped", signal=0.6)
    tune = {f"tune.{key.replace('__', '.')}": values for key, values in space.items()}
    cell = synthetic.cell(data, validation="holdout", overrides=["validation.repeats=4"], **config, **tune)
    groups, table = prepare(data, regression=False).groups, cell.tables["predictions"]
    for split, test in enumerate(synthetic.held_out(cell)):
        search = searched(steps, space, data.X, data.y, groups, test)
        assert table[table["split"] == split]["predicted"].astype(int).tolist() == search.predict(data.X[test]).tolist()
        chosen = cell.tables["tuning"].iloc[split]
        assert {key: chosen[key.replace("__", ".")] for key in space} == search.best_params_


def test_a_permutation_repeats_the_tuning():
    data, space = synthetic.dataset("grouped", signal=0.6), {"classifier__n_components": [1, 2, 5]}
    tune = ["tune.classifier.n_components=1,2,5", "validation.repeats=1"]
    null = synthetic.cell(data, classifier="plsda", validation="holdout", permutations=30, overrides=tune).tables[
        "null"
    ]
    problem = prepare(data, regression=False)
    tests = splits.blind(splits.Splits((), 1), problem.groups, 42).tests
    for number in (3, 30):
        [y] = permuted(Inputs.of(problem, (), 42), range(number, number + 1))
        found = [
            searched([("classifier", PLSDA())], space, data.X, y, problem.groups, t).predict(data.X[t]) for t in tests
        ]
        wanted = plain.balanced_accuracy(y[np.concatenate(tests)], np.concatenate(found))
        assert null["balanced_accuracy"][number] == pytest.approx(wanted)


def test_auto_takes_the_fewest_components_within_one_standard_error():
    base = synthetic.dataset("wide", sizes=(20, 20), p=30)
    y = plain.autoscale(base.X, base.X)[0][:, :8].sum(axis=1) + np.random.default_rng(0).normal(size=40)
    data = cb.Dataset(base.X, y, samples=base.samples)
    config = ["regressor.n_components=auto", "validation.repeats=2"]
    cell = synthetic.cell(data, regressor="pls", validation="holdout", overrides=config)
    for test, chosen in zip(synthetic.held_out(cell), cell.tables["tuning"]["regressor.n_components"], strict=True):
        train, cv = inner_folds(np.arange(40), test)
        scoring = {"cv": cv, "scoring": "neg_root_mean_squared_error"}
        errors = -np.array(
            [cross_val_score(PLSRegression(k), data.X[train], y[train], **scoring) for k in range(1, 16)]
        )
        best = errors[errors.mean(axis=1).argmin()]
        assert chosen == 1 + np.argmax(errors.mean(axis=1) <= best.mean() + best.std(ddof=1) / np.sqrt(5))


def test_tuning_on_noise_scores_near_chance():
    sets = [replace(synthetic.dataset("wide", seed, 0, (15, 15)), name=str(seed)) for seed in range(25)]
    config = ["tune.selector.k=1,2,4,8,16", "tune.classifier.n_components=1,2,3", "validation.repeats=1"]
    table = synthetic.sweep(sets, selector="anova", classifier="plsda", validation="kfold", overrides=config).table
    assert_allclose(table["balanced_accuracy"].mean(), 0.5, atol=0.06)


def test_random_search_draws_seeded_candidates():
    def candidates(*overrides):
        [cell] = plan({"classifier": "svm"}, overrides).cells
        return [tuple(one.values()) for one in cell.work.trial.pipeline.candidates]

    drawn = candidates("tune.classifier.C=tag(log,interval(0.01,100))")
    assert len(set(drawn)) == 30
    assert 0.01 <= min(drawn)[0] < 0.1
    assert 10 < max(drawn)[0] <= 100
    assert drawn == candidates("tune.classifier.C=tag(log,interval(0.01,100))")
    grid = ["tune.classifier.C=range(1,20)", "tune.classifier.gamma=0.1,0.2,0.3"]
    some = candidates(*grid, "tuning.samples=7")
    assert len(set(some)) == 7
    assert set(some) < set(candidates(*grid))


def test_a_candidate_that_cannot_apply_drops_out():
    config = ["tune.selector.k=2,60", "validation.repeats=3"]
    cell = synthetic.cell(
        synthetic.dataset("wide"), selector="anova", classifier="lda", validation="holdout", overrides=config
    )
    assert set(cell.tables["tuning"]["selector.k"]) == {2}
