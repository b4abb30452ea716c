from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from chemobench.stats.contests import contests
from chemobench.stats.search import search_test
from chemobench.stats.winner import corrected_winner, draw_groups, scorer
from tests.report.handmade import cell

CLASSES = ["a", "b", "c"]


def macro_auc(rows):
    scores = rows.groupby("row")[[f"score/{name}" for name in CLASSES]].transform("mean")
    samples = scores.assign(true=rows["true"])[~rows.duplicated(["row", "copy"])]
    return np.mean([sk.roc_auc_score(samples["true"] == name, samples[f"score/{name}"]) for name in CLASSES])


def efficiency(rows):
    accepted = {name: rows[f"score/{name}"] >= 0 for name in CLASSES}
    sensitivity = np.mean([accepted[name][rows["true"] == name].mean() for name in CLASSES])
    specificity = 1 - np.mean([accepted[name][rows["true"] != name].mean() for name in CLASSES])
    return np.sqrt(sensitivity * specificity)


def of_calls(function):
    return lambda rows: function(rows["true"], rows["predicted"])


@pytest.mark.parametrize(
    ("task", "metric", "plain"),
    [
        ("classification", "balanced_accuracy", of_calls(sk.balanced_accuracy_score)),
        ("classification", "kappa", of_calls(sk.cohen_kappa_score)),
        ("classification", "auc", macro_auc),
        ("regression", "rmse", of_calls(sk.root_mean_squared_error)),
        ("regression", "r2", of_calls(sk.r2_score)),
        ("class_modelling", "efficiency", efficiency),
    ],
)
def test_weights_equal_copying_each_group_with_all_its_repeats(task, metric, plain):
    (contest,) = contests([cell(skill=1, task=task, classes=CLASSES, replicates=2)], metric)
    table = contest.best.tables["predictions"]
    group = pd.factorize(table["group"])[0]
    weights = np.random.default_rng(0).poisson(1.5, (3, group.max() + 1))
    copied = [
        pd.concat([table[w[group] > copy].assign(copy=copy) for copy in range(w.max())], ignore_index=True)
        for w in weights
    ]
    assert scorer(contest, table, group)(weights.astype(float)) == pytest.approx([plain(rows) for rows in copied])


def test_the_correction_matches_the_published_algorithm_as_a_plain_loop():
    (contest,) = contests([cell(f"m{i}", 0.8, splits=0, n=60) for i in range(12)], "accuracy")
    right = np.array([c.tables["predictions"].eval("true == predicted") for c in contest.cells])
    rng = np.random.default_rng(1)
    scores = []
    for _ in range(4000):
        drawn, order = rng.integers(60, size=60), rng.permutation(12)
        winner = order[right[order][:, drawn].sum(axis=1).argmax()]
        scores.append(np.delete(right[winner], drawn).mean())
    found = corrected_winner(contest)
    assert found.score == pytest.approx(np.mean(scores), abs=0.008)
    assert [found.low, found.high] == pytest.approx(np.percentile(scores, [2.5, 97.5]), abs=0.025)
    assert contest.scores[0] - found.score > 0.03


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_winner_that_always_wins_keeps_its_score(task):
    (contest,) = contests([cell("good", 3, task=task, n=200), cell("poor", 0.2, task=task, n=200)])
    found = corrected_winner(contest)
    assert found.score == contest.scores[0]
    assert found.low < found.score < found.high


def test_every_class_is_both_drawn_and_left_out():
    holds = np.eye(3)[[0, 0, 1, 1, 1, 2, 2, 2, 2, 2]]
    drawn = draw_groups(holds, np.random.default_rng(0))
    assert drawn.shape == (1000, 10)
    assert (drawn.sum(axis=1) == 10).all()
    assert (drawn @ holds > 0).all()
    assert ((drawn == 0) @ holds > 0).all()


def test_a_class_of_one_group_gives_no_correction():
    (contest,) = contests([cell(name, n=3, splits=0) for name in "ab"])
    assert corrected_winner(contest) is None


@pytest.mark.parametrize(
    ("task", "metric", "sign"), [("classification", "balanced_accuracy", 1), ("regression", "rmse", -1)]
)
def test_the_maximum_statistic_takes_the_permutations_that_cells_share(task, metric, sign):
    skill = 0.25 if task == "classification" else 0.175
    cells = [cell(f"m{i}", skill, task=task, permutations=n) for i, n in enumerate([999, 99, 999])]
    (contest,) = contests(cells)
    nulls = [sign * c.tables["null"][metric] for c in contest.cells]
    beaten = sum(max(null[b] for null in nulls) >= nulls[0][0] for b in range(1, 100))
    found = search_test(contest, cells)
    assert 0 < beaten < 99
    assert (found.p, found.permutations) == ((beaten + 1) / 100, 99)


def test_cells_without_permutations_are_named_and_such_a_winner_gets_no_p_value():
    tested, forest = cell("lda", 2), cell("rf", 0.5, permutations=0)
    elsewhere = [cell("svm", splits=0), cell("svm", seed=1), cell("svm", dataset="pears")]
    found = search_test(contests([tested, forest])[0], [tested, forest, *elsewhere])
    assert (found.p, found.tested, found.untested) == (0.01, [tested.info.id], [forest.info.id])
    forest = replace(forest, metrics={"balanced_accuracy": 1.0})
    assert np.isnan(search_test(contests([tested, forest])[0], [tested, forest]).p)
