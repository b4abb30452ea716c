"""`cb.benchmark` against scikit-learn and ikpls, on one thread, with a check that the answers agree.

Each job returns our time, the peer's name and time, and how well the two agree. Where a peer has several
solvers, each gets a short trial and the fastest is timed in full.
"""

import contextlib
import io
import warnings

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastCrossValidation
from ikpls.numpy import PLS as IKPLS
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.feature_selection import SelectorMixin, f_classif
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict, permutation_test_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import chemobench as cb
from benchmarks.common import BARE, spectra, table, timed
from chemobench.evaluation import splits
from chemobench.evaluation.permutation import permuted
from chemobench.evaluation.problem import prepare
from chemobench.evaluation.seeds import stream
from chemobench.evaluation.stages import Inputs


def ours(data, **config):
    seconds, results = timed(lambda: cb.benchmark(data, **BARE | {"validation": "loo"} | config), repeats=3)
    return seconds, results.cells[0]


def fastest(options, trial):
    return min(options, key=lambda option: timed(lambda: trial(option), repeats=3)[0])


def fastest_pca(X):
    """Of the solvers that find the components. The randomized one does not where eigenvalues lie close."""
    X = StandardScaler().fit_transform(X)
    fits = [
        PCA(3, svd_solver=name, random_state=0).fit(X) for name in ("full", "arpack", "randomized", "covariance_eigh")
    ]
    right = [fit for fit in fits if np.allclose(fit.explained_variance_, fits[0].explained_variance_, rtol=1e-4)]
    return fastest(right, lambda pca: pca.fit(X))


def called(cell):
    return cell.tables["predictions"]["predicted"].astype(int).to_numpy()


def permutation_test(data, cell, pipeline, cv):
    """The permutations differ, so the observed scores and the means of the null distributions are compared."""
    seconds, (score, null, _) = timed(
        lambda: permutation_test_score(pipeline, data.X, data.y, cv=cv, n_permutations=999)
    )
    own = cell.tables["null"]["balanced_accuracy"]
    assert abs(own[0] - score) < 0.04 and abs(own[1:].mean() - null.mean()) < 0.02  # noqa: PT018
    return (seconds, f"score {own[0]:.3f} and {score:.3f}, null mean {own[1:].mean():.3f} and {null.mean():.3f}")


def lda_permutations():
    data = table(28, 9, classes=4)
    seconds, cell = ours(data, classifier="lda", permutations=999)
    solver = fastest([LDA(solver="svd"), LDA(solver="lsqr")], lambda lda: lda.fit(data.X, data.y))
    return (
        seconds,
        "scikit-learn",
        *permutation_test(data, cell, make_pipeline(StandardScaler(), solver), LeaveOneOut()),
    )


def ikpls_leave_one_out(X, Y, components, algorithm):
    model = FastCrossValidation(algorithm, scale_Y=False, ddof=1)
    with contextlib.redirect_stdout(io.StringIO()):
        found = model.cross_validate(X, Y, components, range(len(X)), lambda _, Y: Y[-1, 0], n_jobs=1, verbose=0)
    return np.array(list(found.values()))


def plsda_permutations():
    data = spectra(60, 1841)
    seconds, cell = ours(data, classifier="plsda", permutations=999, overrides=["classifier.n_components=5"])
    labels = permuted(Inputs.of(prepare(data, False), (), 42), range(1000))

    def cross_validation(labels):
        return np.array([ikpls_leave_one_out(data.X, np.eye(3)[y], 5, 1).argmax(axis=1) for y in labels])

    def folds_scaled_once(labels):
        found, model = (np.empty(labels.shape), IKPLS(1, center_X=False, scale_X=False, scale_Y=False, copy=False))
        for row in range(60):
            train = np.arange(60) != row
            X = (data.X - data.X[train].mean(axis=0)) / data.X[train].std(axis=0, ddof=1)
            known = X[train]
            for number, y in enumerate(labels):
                found[number, row] = model.fit(known, np.eye(3)[y[train]], 5).predict(X[[row]], 5).argmax()
        return found

    loop = fastest([cross_validation, folds_scaled_once], lambda loop: loop(labels[:10]))
    theirs, found = timed(lambda: loop(labels))
    assert np.allclose((found == labels).mean(axis=1), cell.tables["null"]["balanced_accuracy"])
    return seconds, f"ikpls, {loop.__name__.replace('_', ' ')}", theirs, "all 1,000 scores equal"


def plsda_once(data):
    seconds, cell = ours(data, classifier="plsda", overrides=["classifier.n_components=10"])
    Y = np.eye(3)[data.y]
    runs = {k: timed(lambda k=k: ikpls_leave_one_out(data.X, Y, 10, k), repeats=2) for k in (1, 2)}
    algorithm = min(runs, key=lambda k: runs[k][0])
    gap = abs(runs[algorithm][1] - cell.tables["predictions"].filter(like="score/").to_numpy()).max()
    assert gap < 1e-8
    return (seconds, f"ikpls fast cross-validation, algorithm {algorithm}", runs[algorithm][0], f"within {gap:.0e}")


def pca_lda(data):
    seconds, cell = ours(data, reducer="pca", classifier="lda")
    solver = fastest_pca(data.X)
    pipeline = make_pipeline(StandardScaler(), solver, LDA())
    theirs, found = timed(lambda: cross_val_predict(pipeline, data.X, data.y, cv=LeaveOneOut()))
    same = np.mean(found == called(cell))
    assert same > 0.99
    return seconds, f"scikit-learn, {solver.svd_solver}", theirs, f"{same:.1%} of the calls equal"


def pca_knn_permutations():
    data = spectra(160, 1237, classes=4)
    config = {"validation": "kfold", "permutations": 999, "overrides": ["validation.repeats=1"]}
    seconds, cell = ours(data, reducer="pca", classifier="knn", **config)
    rows = np.arange(160)
    cv = [(np.setdiff1d(rows, test), test) for test in splits.blind(splits.Splits((), 1), rows, 42).tests]
    solver = fastest_pca(data.X[:128])
    pipeline = make_pipeline(StandardScaler(), solver, KNeighborsClassifier())
    return seconds, f"scikit-learn, {solver.svd_solver}", *permutation_test(data, cell, pipeline, cv)


class Significant(SelectorMixin, BaseEstimator):
    """SelectFpr, but keeping the best variable where none passes."""

    def fit(self, X, y):
        self.p_, self.n_features_in_ = f_classif(X, y)[1], X.shape[1]
        return self

    def _get_support_mask(self):
        return (self.p_ < 0.05) | (self.p_ == self.p_.min())


def anova_lda_permutations():
    data = table(28, 19, classes=4)
    seconds, cell = ours(data, selector="anova", classifier="lda", permutations=999)
    pipeline = make_pipeline(StandardScaler(), Significant(), LDA())
    return seconds, "scikit-learn", *permutation_test(data, cell, pipeline, LeaveOneOut())


class PlainPLSDA(ClassifierMixin, BaseEstimator):
    """PLS on the class indicators, by ikpls or by scikit-learn."""

    def __init__(self, n_components=2, library="ikpls"):
        self.n_components = n_components
        self.library = library

    def fit(self, X, y):
        self.classes_, Y = np.unique(y), np.eye(y.max() + 1)[y]
        if self.library == "ikpls":
            self.pls_ = IKPLS(1, scale_Y=False, ddof=1).fit(X, Y, self.n_components)
        else:
            self.pls_ = make_pipeline(StandardScaler(), PLSRegression(self.n_components, scale=False)).fit(X, Y)
        return self

    def predict(self, X):
        return self.pls_.predict(X, *[self.n_components] * (self.library == "ikpls")).argmax(axis=1)


def tuned_plsda():
    data = spectra(160, 1237)
    tune = ["tune.classifier.n_components=range(1,16)"]
    seconds, cell = ours(data, classifier="plsda", validation="holdout", overrides=tune)
    model = fastest([PlainPLSDA(8, name) for name in ("ikpls", "scikit-learn")], lambda m: m.fit(data.X, data.y))

    def nested():
        for _, test in cell.tables["predictions"].groupby("split")["row"]:
            train = ~np.isin(np.arange(160), test)
            inner, position = splits.inner(train, np.arange(160), 5, 42), np.cumsum(train) - 1
            cv = [(position[a], position[b[c]]) for a, b, c in zip(inner.train, inner.test, inner.valid, strict=True)]
            search = GridSearchCV(model, {"n_components": range(1, 16)}, scoring="balanced_accuracy", cv=cv)
            yield from search.fit(data.X[train], data.y[train]).predict(data.X[test])

    theirs, found = timed(lambda: list(nested()))
    same = np.mean(found == called(cell))
    assert same > 0.99
    return seconds, f"GridSearchCV on {model.library}", theirs, f"{same:.1%} of the calls equal"


def importance():
    data = table(28, 9, classes=4)
    seconds, cell = ours(data, classifier="lda", importance=1000)
    donors = stream(42, "importance").random((1000, 28)).argsort(axis=1)

    def loop():
        pipeline = make_pipeline(StandardScaler(), LDA())
        fits = [clone(pipeline).fit(data.X[train], data.y[train]) for train, _ in LeaveOneOut().split(data.X)]

        def accuracy(X):
            return np.mean([fit.predict(X[[row]])[0] == data.y[row] for row, fit in enumerate(fits)])

        altered = [[accuracy(np.where(np.arange(9) == j, data.X[order], data.X)) for j in range(9)] for order in donors]
        return accuracy(data.X) - np.mean(altered, axis=0)

    theirs, drops = timed(loop)
    gap = abs(drops - cell.tables["importance"]["mean"]).max()
    assert gap < 0.04  # scikit-learn's covariance is over n, not n - g, which moves a few calls
    return seconds, "a scikit-learn loop", theirs, f"mean drops within {gap:.3f}"


JOBS = {
    "lda": ("LDA, LOO, 999 permutations, 28 × 9", 300, lda_permutations),
    "plsda": ("PLS-DA (5), LOO, 999 permutations, 60 × 1841", 25, plsda_permutations),
    "plsda-wide": ("PLS-DA (10), one LOO, 590 × 1237", 2, lambda: plsda_once(spectra(590, 1237))),
    "plsda-tall": ("PLS-DA (10), one LOO, 2000 × 100", 4, lambda: plsda_once(spectra(2000, 100))),
    "pca-lda": ("PCA (3) then LDA, LOO, 590 × 1237", 2, lambda: pca_lda(spectra(590, 1237))),
    "pca-lda-noise": ("The same on independent variables", 2, lambda: pca_lda(table(590, 1237))),
    "pca-knn": ("PCA then KNN, 5-fold, 999 permutations, 160 × 1237", 100, pca_knn_permutations),
    "anova-lda": ("ANOVA then LDA, LOO, 999 permutations, 28 × 19", 50, anova_lda_permutations),
    "tuning": ("PLS-DA tuned over 1-15, 100 splits × 5 folds, 160 × 1237", 20, tuned_plsda),
    "importance": ("Permutation importance, LOO, 1,000 repeats, 28 × 9", 100, importance),
}


def main(*names):
    print("| Job | chemobench | Peer | Its time | Ratio | Target | Agreement |\n|---|--:|---|--:|--:|--:|---|")
    warnings.simplefilter("ignore")
    for title, target, job in (JOBS[name] for name in names or JOBS):
        # Without its input checks, scikit-learn is at its fastest.
        with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
            seconds, peer, theirs, agreement = job()
        ratio = f"{theirs / seconds:.{1 if theirs / seconds < 30 else 0}f} ×"
        print(
            f"| {title} | {seconds:.3f} s | {peer} | {theirs:.1f} s | {ratio} | {target} × | {agreement} |", flush=True
        )
