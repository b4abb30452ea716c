"""The rules of a valid estimate, as docs/validity.md numbers them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest

import chemobench as cb
from chemobench.evaluation import splits
from chemobench.evaluation.permutation import p_value, permuted
from chemobench.evaluation.problem import prepare
from chemobench.evaluation.stages import Inputs
from chemobench.evaluation.validation import Holdout, KennardStone, KFold, LeaveOneOut, VenetianBlinds
from chemobench.sweep import workers
from tests import synthetic

SCHEMES = [LeaveOneOut(), Holdout(20), KFold(5, 3), VenetianBlinds(4), KennardStone()]
LEARNERS = [
    {"classifier": "lda", "reducer": "rda"},
    {"classifier": "knn", "reducer": "pca", "scale": "robust"},
    {"classifier": "plsda_weighted", "selector": "anova"},
    {"classifier": "svm", "reducer": "pls", "scale": "pareto"},
    {"classifier": "lda", "selector": ["loadings+vif+drop_one"]},
    {"classifier": "rf", "selector": SelectKBest(k=2), "overrides": ["classifier.n_estimators=20"]},
    {"classifier": "plsda", "overrides": ["classifier.n_components=auto"]},
    {"classifier": "lda", "reducer": "rda", "overrides": ["reducer.shuffle=true"]},
]


def noise(seed, n=28, p=19, sizes=(13, 4, 7, 4)):
    X = np.random.default_rng(seed).normal(size=(n, p))
    return cb.Dataset(X, np.repeat(np.arange(len(sizes)), sizes))


def with_fixed_split(data):
    part = np.where(np.arange(len(data.y)) < 6, "test", "train")
    X = data.X.copy()
    X[[2, 8, 12], 1] = np.nan
    return replace(data, X=X, metadata=pd.DataFrame({"split": part}))


@pytest.mark.parametrize("config", LEARNERS)
def test_1_only_training_rows_teach(config):
    data = with_fixed_split(synthetic.dataset("tall"))
    altered = data.X.copy()
    altered[1:6] = altered[1:6] * 3 - 500
    before, after = (synthetic.cell(d, validation="predefined", **config) for d in (data, replace(data, X=altered)))
    assert_allclose(synthetic.scores(after)[0], synthetic.scores(before)[0], atol=1e-9)


def test_1_selection_on_noise_scores_near_chance():
    sets = [replace(noise(seed, sizes=(14, 14)), name=str(seed)) for seed in range(40)]
    table = synthetic.sweep(sets, selector="anova", classifier="lda", audit=True, overrides=["selector.k=3"]).table
    assert table["accuracy"].mean() < 0.56
    assert table["audit/all_rows/balanced_accuracy"].mean() > 0.66


@pytest.mark.parametrize("config", LEARNERS)
@pytest.mark.parametrize("validation", ["loo", "predefined"])
def test_2_a_held_out_row_gives_only_its_variables(config, validation):
    data = with_fixed_split(synthetic.dataset("tall"))
    y, block = data.y.copy(), data.reference.copy()
    y[0], block.iloc[0] = 1 - y[0], 1e6
    before, after = (
        synthetic.cell(d, validation=validation, **config) for d in (data, replace(data, y=y, reference=block))
    )
    assert_array_equal(synthetic.scores(after)[0], synthetic.scores(before)[0])


@pytest.mark.parametrize("scheme", SCHEMES, ids=repr)
def test_3_replicates_stay_together(scheme):
    problem = prepare(synthetic.dataset("grouped"), regression=False)
    outer = scheme.split(problem, 0)
    for test in (*outer.tests, *splits.blind(outer, problem.groups, 0).tests):
        assert not set(problem.groups[test]) & set(np.delete(problem.groups, test))
    train = splits.Folds.of(outer.tests[:1], problem.groups).train[0]
    inner = splits.inner(train, problem.groups, 5, 0)
    assert sorted(inner.test[inner.valid]) == np.flatnonzero(train).tolist()
    for rows, test, valid in zip(inner.train, inner.test, inner.valid, strict=True):
        assert rows.sum() + valid.sum() == train.sum()
        assert not set(problem.groups[test[valid]]) & set(problem.groups[rows])


@pytest.mark.parametrize("by", ["groups", "samples", "content"])
def test_3_replicates_of_noise_do_not_find_each_other(by):
    random, owner = np.random.default_rng(0), np.repeat(np.arange(30), 3)
    X = random.normal(size=(30, 20))[owner] + (by != "content") * 0.01 * random.normal(size=(90, 20))
    data = cb.Dataset(X, owner % 2, **({} if by == "content" else {by: owner}))
    cell = synthetic.cell(data, classifier="knn", audit=True, overrides=["classifier.n_neighbors=1"])
    assert cell.info.n_groups == len(synthetic.held_out(cell)) == 30
    assert cell.metrics["accuracy"] < 0.7
    assert cell.metrics["audit/split_replicates/balanced_accuracy"] == 1


RULE_4 = {"validation": "holdout", "permutations": 19, "importance": 2}


@pytest.mark.parametrize("names", ["unique", "repeated", "none"])
def test_4_row_order_changes_nothing(names):
    data = synthetic.dataset("grouped")
    data = replace(data, samples={"unique": data.samples, "repeated": data.groups, "none": None}[names])
    shuffled = data.take(np.random.default_rng(0).permutation(len(data.y)))
    config = RULE_4 | {"classifier": "cart", "overrides": ["validation.repeats=5"]}
    first, second = (synthetic.cell(one, **config) for one in (data, shuffled))
    assert_array_equal(synthetic.scores(first), synthetic.scores(second))
    pd.testing.assert_frame_equal(first.tables["null"], second.tables["null"])


def test_4_neither_the_grid_nor_the_workers_change_a_digit(monkeypatch):
    data = synthetic.dataset("wide", p=200, sizes=(40, 35, 45), signal=0.2)
    few = ["validation.repeats=9", "classifier.n_estimators=10"]
    config = RULE_4 | {"reducer": ["pca", "pls"], "classifier": ["lda", "plsda", "rf"]}
    monkeypatch.setattr(workers, "_WORTH_WORKERS", 0)
    together = synthetic.sweep(data, **config, jobs=2, overrides=[*few, "reducer.n_components=12,2"]).cells
    assert len({cell.info.splits_digest for cell in together}) == 1
    for cell in together[1::2]:
        alone = synthetic.cell(data, **{k: v for k, v in cell.info.grid.items() if k != "dataset"})
        assert alone.info.id == cell.info.id
        for name, table in alone.tables.items():
            pd.testing.assert_frame_equal(table, cell.tables[name], check_exact=True)


def test_4_the_seed_changes_the_splits():
    cells = synthetic.sweep(synthetic.dataset(), classifier="lda", validation="holdout", seed=[1, 2]).cells
    assert cells[0].info.splits_digest != cells[1].info.splits_digest


def test_5_repeats_are_not_new_evidence():
    data = synthetic.dataset("tall", signal=0.5)
    cell = synthetic.cell(data, classifier="lda", validation="holdout")
    table = cell.tables["predictions"]
    scores = (table["true"] == table["predicted"]).groupby(table["split"]).mean()
    n_test = len(table) / 100
    half = stats.t.ppf(0.975, 99) * scores.std() * np.sqrt(1 / 100 + n_test / (55 - n_test))
    found = [cell.metrics[f"accuracy{end}"] for end in ("", "_sd", "_ci_low", "_ci_high")]
    assert_allclose(found, [scores.mean(), scores.std(), scores.mean() - half, scores.mean() + half])
    assert np.isnan(cell.metrics["accuracy_p"])


def test_5_replicates_count_once_in_the_exact_test():
    data = synthetic.dataset("grouped", signal=0.5)
    cell = synthetic.cell(data, classifier="lda")
    by_group = cell.tables["predictions"].groupby("group")
    true = by_group["true"].first().astype(int)
    hits = int((by_group[["score/0", "score/1", "score/2"]].mean().to_numpy().argmax(axis=1) == true).sum())
    assert_allclose(cell.metrics["accuracy_p"], stats.binomtest(hits, 27, 10 / 27, "greater").pvalue)
    interval = [cell.metrics["accuracy_ci_low"], cell.metrics["accuracy_ci_high"]]
    assert_allclose(interval, stats.binomtest(hits, 27).proportion_ci())
    mixed = synthetic.cell(replace(data, y=np.arange(len(data.y)) % 2), classifier="lda").metrics
    assert np.isnan([mixed["accuracy_p"], mixed["accuracy_ci_low"]]).all()


@pytest.mark.parametrize("validation", ["loo", "holdout", "kfold"])
def test_6_noise_is_significant_no_more_often_than_it_should_be(validation):
    """Folds that are stratified on the real labels reject about 12%; over 400 sets, 7.5% is 2.3 SD above 5%."""
    sets = [replace(noise(seed), name=str(seed)) for seed in range(400)]
    repeats = ["validation.repeats=1"] * (validation != "loo")
    results = synthetic.sweep(
        sets, classifier="lda", reducer="pca", validation=validation, permutations=19, overrides=repeats
    )
    assert (results.table["permutation_p"] <= 0.05).mean() < 0.075


def test_6_selection_is_refitted_for_each_permutation():
    sets = [replace(noise(seed, p=100), name=str(seed)) for seed in range(60)]
    config = {"validation": "holdout", "overrides": ["selector.k=3", "validation.repeats=1"]}
    table = synthetic.sweep(sets, selector="anova", classifier="lda", permutations=19, **config).table
    assert (table["permutation_p"] <= 0.05).mean() < 0.15


def test_6_the_folds_ignore_the_labels():
    data = synthetic.dataset("unbalanced")
    problems = [prepare(one, regression=False) for one in (data, replace(data, y=data.y[::-1]))]
    first, second = (splits.blind(Holdout().split(one, 3), one.groups, 3) for one in problems)
    assert first.digest == second.digest
    assert len(first.tests) == 5


def test_6_p_counts_the_real_labels_and_ties():
    assert p_value(np.array([0.5, 0.1, 0.5 - 1e-16, 0.7, 0.2])) == 3 / 5
    cell = synthetic.cell(synthetic.dataset(signal=3), classifier="lda", permutations=99)
    assert cell.metrics["permutation_p"] == 1 / 100
    assert cell.metrics["permutation_score"] == cell.metrics["balanced_accuracy"]


def test_6_permutations_respect_groups_and_depend_on_their_number_alone():
    groups = np.repeat(np.arange(12), 3)
    y = np.r_[np.repeat(np.arange(8) % 3, 3), np.tile([0, 1, 2], 4)]
    data = cb.Dataset(np.random.default_rng(0).normal(size=(36, 2)), y, groups=groups, samples=np.arange(100, 136))
    inputs = Inputs.of(prepare(data, regression=False), (), 7)
    labels = permuted(inputs, range(50))
    assert_array_equal(labels[0], y)
    assert_array_equal(labels[20:30], permuted(inputs, range(20, 30)))
    pure, mixed = np.split(labels.reshape(50, 12, 3), [8], axis=1)
    assert (np.ptp(pure, axis=2) == 0).all()
    assert (np.sort(pure[..., 0]) == np.sort(np.arange(8) % 3)).all()
    assert (np.sort(mixed) == [0, 1, 2]).all()
    assert len(np.unique(pure, axis=0)) > 40
    assert len(np.unique(mixed, axis=0)) > 40


@pytest.mark.parametrize("classifier", ["lda", "lda_shrinkage", "plsda", "plsda_weighted", "knn", "svm", "cart"])
def test_6_a_class_that_did_not_train_is_never_predicted(classifier):
    data = synthetic.dataset("unbalanced")
    data = replace(data, metadata=pd.DataFrame({"split": np.where(data.y == 2, "test", "train")}))
    cell = synthetic.cell(
        data,
        classifier=classifier,
        validation="predefined",
        overrides=["classifier.priors=equal"] * ("lda" in classifier.split("_")),
    )
    assert "2" not in set(cell.tables["predictions"]["predicted"])


class AlwaysFirst(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


def test_7_an_undefined_metric_is_nan():
    metrics = synthetic.cell(synthetic.dataset(), classifier=AlwaysFirst()).metrics
    assert np.isnan([metrics["precision/1"], metrics["mcc"]]).all()
    assert metrics["sensitivity/1"] == metrics["kappa"] == 0


@pytest.mark.parametrize("axis", ["reducer", "classifier"])
def test_7_a_capped_count_is_recorded_and_every_variable_keeps_its_row(axis):
    config = {"reducer": "pca", "classifier": "lda"} if axis == "reducer" else {"classifier": "plsda"}
    cell = synthetic.cell(
        synthetic.dataset("rank_deficient"), importance=2, overrides=[f"{axis}.n_components=8"], **config
    )
    assert cell.metrics["components"] == 6
    assert any("capped" in note for note in cell.notes)
    for name in {"importance", "vip"} & set(cell.tables):
        assert cell.tables[name]["variable"].tolist() == [f"x{j}" for j in range(1, 10)]
        assert cell.tables[name]["median"].iloc[-1] == 0


def test_8_every_class_is_on_both_sides_of_a_holdout():
    data = synthetic.dataset("grouped", sizes=(20, 2, 3))
    mixed = replace(data, y=np.where(np.isin(np.arange(len(data.y)), [0, 9, 20]), 3, data.y))
    for one in (data, mixed):
        problem = prepare(one, regression=False)
        for test in Holdout(200).split(problem, 0).tests:
            assert set(problem.y[test]) == set(np.delete(problem.y, test)) == set(problem.y)


def test_8_a_class_with_one_group_is_set_aside_and_named():
    X, groups = np.random.default_rng(0).normal(size=(15, 3)), [*range(12), 12, 12, 12]
    cell = synthetic.cell(cb.Dataset(X, ["a", "b"] * 6 + ["lone"] * 3, groups=groups), classifier="lda")
    assert (cell.info.classes, cell.info.n_samples) == (("a", "b"), 12)
    assert "lone" in cell.info.notices[-1]
    [left] = synthetic.sweep(cb.Dataset(X, ["a"] * 12 + ["lone"] * 3, groups=groups), classifier="lda").cells
    assert left.status == "skipped"
    assert "lone" in left.reason
