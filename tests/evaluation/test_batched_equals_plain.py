"""The batched path against a plain loop that fits one model at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

import chemobench as cb
from chemobench.evaluation.permutation import permuted
from chemobench.evaluation.problem import prepare
from chemobench.evaluation.seeds import stream
from chemobench.evaluation.splits import blind
from chemobench.evaluation.stages import Inputs
from chemobench.evaluation.validation import Holdout, LeaveOneOut
from tests import plain, synthetic


def fitted(names, X, y, block, train, new):
    """Scores of the `new` rows, from a pipeline fitted on the rows `train`."""
    selector, reducer, model = names
    g, y = y.max() + 1, y[train]
    known, new = plain.autoscale(X[train], new)
    for name in selector.split("+") if selector != "none" else ():
        kept = getattr(plain, name)(known, y)
        known, new = known[:, kept], new[:, kept]
    if reducer == "pca":
        known, new = plain.pca(known, new, 3)
    elif reducer == "rda":
        known, new = plain.rda(known, new, block[train], 3, 10)
    elif reducer == "pls":
        known, new = plain.pls_scores(known, np.eye(g)[y], new, 3)
    return {
        "lda": lambda: plain.lda(known, y, new, g),
        "lda_shrinkage": lambda: plain.lda(known, y, new, g, shrink=True),
        "plsda": lambda: plain.pls(known, np.eye(g)[y], new, max(g - 1, 2)),
        "plsda_weighted": lambda: plain.plsda_weighted(known, y, new, g, max(g - 1, 2)),
        "knn": lambda: plain.knn(known, y, new, g),
        "svm": lambda: np.eye(g)[SVC().fit(known, y).predict(new)],
    }[model]()


def looped(names, data, y, tests, X=None):
    """Scores of every held-out row, in the order of the splits."""
    X, block = data.X if X is None else X, data.reference.to_numpy()
    rows = np.arange(len(y))
    return np.vstack([fitted(names, data.X, y, block, np.setdiff1d(rows, test), X[test]) for test in tests])


PIPELINES = [
    ("none", "none", "lda"),
    ("none", "none", "lda_shrinkage"),
    ("none", "none", "plsda"),
    ("none", "none", "plsda_weighted"),
    ("none", "none", "knn"),
    ("none", "pca", "lda"),
    ("none", "pca", "svm"),
    ("none", "rda", "knn"),
    ("none", "pls", "lda"),
    ("anova", "none", "lda"),
    ("anova", "none", "plsda_weighted"),
    ("anova", "pca", "knn"),
    ("anova", "none", "svm"),
]
CASES = [
    (shape, names)
    for shape in synthetic.SHAPES
    for names in PIPELINES
    if shape != "wide" or names[1:] != ("none", "lda")
] + [(shape, ("anova+drop_one", "none", "lda")) for shape in ("tall", "unbalanced", "grouped")]
cases = pytest.mark.parametrize(("shape", "names"), CASES, ids=lambda value: "-".join(np.atleast_1d(value)))


def run(data, names, **config):
    return synthetic.cell(data, **dict(zip(("selector", "reducer", "classifier"), names, strict=True)), **config)


@cases
@pytest.mark.parametrize("validation", ["loo", "holdout"])
def test_predictions(shape, names, validation):
    data = synthetic.dataset(shape)
    repeats = ["validation.repeats=9"] * (validation == "holdout")
    cell = run(data, names, validation=validation, overrides=repeats)
    wanted = looped(names, data, data.y, synthetic.held_out(cell))
    assert_array_equal(cell.tables["predictions"]["predicted"].astype(int), wanted.argmax(axis=1))
    if names[2] != "svm":
        assert_allclose(synthetic.scores(cell), wanted, atol=1e-8)


def blind_folds(data, scheme):
    problem = prepare(data, regression=False)
    return problem, blind(scheme.split(problem, 42), problem.groups, 42).tests


@cases
def test_null_distribution(shape, names):
    """Enough permutations for the forms that share one decomposition among them."""
    data = synthetic.dataset(shape, seed=1)
    cell = run(data, names, validation="holdout", permutations=39, overrides=["validation.repeats=2"])
    problem, tests = blind_folds(data, Holdout())
    numbers = [0, 1, 2, 20, 39]
    labels = permuted(Inputs.of(problem, (), 42), range(40))[numbers]
    rows = np.concatenate(tests)
    wanted = [plain.balanced_accuracy(y[rows], looped(names, data, y, tests).argmax(axis=1)) for y in labels]
    assert_allclose(cell.tables["null"]["balanced_accuracy"][numbers], wanted)


@pytest.mark.parametrize("shape", ["wide", "grouped"])
def test_null_of_q2_and_r2y(shape):
    data, names = synthetic.dataset(shape), ("none", "none", "plsda")
    null = run(data, names, permutations=30).tables["null"]
    problem, tests = blind_folds(data, LeaveOneOut())
    for number in (0, 17):
        [y] = permuted(Inputs.of(problem, (), 42), range(number, number + 1))
        Y, everything = np.eye(3)[y], np.arange(len(y))
        total = ((Y - Y.mean(axis=0)) ** 2).sum()
        press = ((Y[np.concatenate(tests)] - looped(names, data, y, tests)) ** 2).sum()
        residual = ((Y - fitted(names, data.X, y, None, everything, data.X)) ** 2).sum()
        assert_allclose(null.loc[number, ["q2", "r2y"]], [1 - press / total, 1 - residual / total])


@pytest.mark.parametrize("names", [*PIPELINES[::2], ("anova+drop_one", "none", "lda")], ids="-".join)
@pytest.mark.parametrize("scheme", [Holdout(), LeaveOneOut()], ids=["holdout", "loo"])
def test_importance(names, scheme):
    data = synthetic.dataset("unbalanced", p=4)
    loo = scheme == LeaveOneOut()
    config = {} if loo else {"validation": "holdout", "overrides": ["validation.repeats=2"]}
    table = run(data, names, importance=3, **config).tables["importance"]
    tests = blind_folds(data, scheme)[1]

    def score(X):
        return plain.balanced_accuracy(data.y[np.concatenate(tests)], looped(names, data, data.y, tests, X).argmax(1))

    donors = stream(42, "importance").random((3, len(data.y))).argsort(axis=1)
    drops = [[score(np.where(np.arange(4) == j, data.X[order], data.X)) for j in range(4)] for order in donors]
    drops = score(data.X) - np.array(drops)
    assert_allclose(table["median"], np.median(drops, axis=0), atol=1e-12)
    assert_allclose(table["iqr"], np.subtract(*np.percentile(drops, [75, 25], axis=0)), atol=1e-12)


def test_spectra_are_permuted_in_bands():
    data = synthetic.dataset("wide", p=120, signal=0, axis=np.arange(120.0))
    data.X[:, 30:33] += 5 * data.X[:, 30:33].std(axis=0) * data.y[:, None]
    for classifier in ("plsda", "cart"):
        table = synthetic.cell(data, classifier=classifier, importance=9).tables["importance"]
        assert table["band"].tolist() == np.repeat(np.arange(40), 3).tolist()
        assert table.loc[table["median"].idxmax(), "band"] == 10


def test_vip_over_the_folds():
    data = synthetic.dataset("wide")
    cell = synthetic.cell(data, selector="anova", classifier="plsda")
    folds = np.zeros((len(data.y), 60))
    for fold, test in zip(folds, synthetic.held_out(cell), strict=True):
        X, y = np.delete(data.X, test, axis=0), np.delete(data.y, test)
        kept, Y = plain.anova(X, y), np.eye(3)[y]
        W, _, Q, T = plain.nipals(plain.autoscale(X, X)[0][:, kept], Y - Y.mean(axis=0), 2)
        explained = (Q**2).sum(axis=0) * (T**2).sum(axis=0)
        fold[kept] = np.sqrt(len(kept) * W**2 @ explained / explained.sum())
    assert_allclose(cell.tables["vip"]["median"], np.median(folds, axis=0))
    assert_allclose(cell.tables["vip"]["frequency"], (folds > 1).mean(axis=0))
    assert_allclose(cell.tables["selection"]["frequency"], (folds > 0).mean(axis=0))


@pytest.mark.parametrize("shape", synthetic.SHAPES)
def test_regressors(shape):
    base = synthetic.dataset(shape)
    y = 50 + base.X[:, 0] / base.X[:, 0].std() + np.random.default_rng(0).normal(size=len(base.y))
    data = cb.Dataset(base.X, y, groups=base.groups, samples=base.samples)
    models = {"ridge": Ridge(), "knn": KNeighborsRegressor(), "pls": None}
    models |= {} if shape == "wide" else {"ols": LinearRegression()}
    for cell, model in zip(synthetic.sweep(data, regressor=list(models)).cells, models.values(), strict=True):
        wanted = []
        for test in synthetic.held_out(cell):
            known, new = plain.autoscale(np.delete(data.X, test, axis=0), data.X[test])
            target = np.delete(y, test)
            found = (
                plain.pls(known, target[:, None], new, 5) if model is None else model.fit(known, target).predict(new)
            )
            wanted += found.ravel().tolist()
        table = cell.tables["predictions"]
        assert_allclose(table["predicted"], wanted, rtol=1e-9)
        assert_allclose(cell.metrics["rmse"], metrics.root_mean_squared_error(table["true"], wanted))
        assert_allclose(cell.metrics["r2"], metrics.r2_score(table["true"], wanted))


@pytest.mark.parametrize(("n", "p"), [(130, 300), (300, 110)])
def test_large_folds_use_other_forms_with_the_same_answers(n, p):
    """Iterated components, and X'X less the held-out rows."""
    data = synthetic.dataset("tall", sizes=(n // 2, n // 4, n - n // 2 - n // 4), p=p, signal=0.1)
    data.X[7, 0] = 1e9  # must not cancel the other folds' digits
    for names in (("none", "pca", "lda"), ("none", "none", "plsda")):
        cell = run(data, names)
        rows = [0, 7, 8, n - 1]
        assert_allclose(synthetic.scores(cell)[rows], looped(names, data, data.y, np.c_[rows]), 1e-7, 1e-8)


def test_gaps_are_filled_from_the_training_rows():
    data = synthetic.dataset("tall")
    censored = np.zeros(data.X.shape, dtype=bool)
    censored[[3, 9], 1] = True
    data.X[[3, 9], 1] = data.X[[0, 4, 11], 2] = np.nan
    cell = synthetic.cell(cb.Dataset(data.X, data.y, samples=data.samples, censored=censored), classifier="lda")
    for row, scores in enumerate(synthetic.scores(cell)):
        known = np.delete(data.X, row, axis=0)
        filled = np.where(censored, np.nanmin(known, axis=0) / 2, np.nanmedian(known, axis=0))
        X = np.where(np.isnan(data.X), filled, data.X)
        assert_allclose(scores, plain.lda(np.delete(X, row, axis=0), np.delete(data.y, row), X[[row]], 2)[0], atol=1e-8)


@pytest.mark.parametrize(("preprocess", "gap"), [("snv", True), ("msc+savgol1", False)])
@pytest.mark.parametrize("classifier", ["plsda", "knn"])
def test_bands_are_permuted_after_preprocessing_that_learns(preprocess, gap, classifier):
    random, axis, y = np.random.default_rng(0), np.arange(80.0), np.arange(40) % 2
    peaks = 5 * np.exp(-(((axis - 20) / 9) ** 2)) + 0.3 * y[:, None] * np.exp(-((axis - 60.5) ** 2))
    X = (peaks + random.normal(0, 0.01, (40, 80))) * random.uniform(0.5, 2, (40, 1)) + random.normal(0, 3, (40, 1))
    if gap:
        X[3, 0] = np.nan
    config = {"preprocess": preprocess, "scale": "center", "classifier": classifier, "importance": 5}
    table = synthetic.cell(cb.Dataset(X, y, axis=axis), **config).tables["importance"]
    assert table["axis"][table["median"] > 0.05].between(52, 69).all()
