"""The oil paper's grid as one would write it with Hydra, scikit-learn, joblib and MLflow alone."""

import hydra
import mlflow
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import set_config
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

CLASSIFIERS = {
    "lda": LinearDiscriminantAnalysis,
    "cart": lambda: DecisionTreeClassifier(random_state=42),
    "knn": KNeighborsClassifier,
    "svm": SVC,
    "rf": lambda: RandomForestClassifier(500, random_state=42),
}


def one_split(X, y, block, test, reducer, classifier):
    set_config(assume_finite=True, skip_parameter_validation=True)
    X = StandardScaler().fit(X[~test]).transform(X)
    scores = PCA(3 if reducer == "pca" else 10, svd_solver="arpack").fit(X[~test]).transform(X)
    if reducer == "rda":
        coef = np.linalg.lstsq(scores[~test], scale(block[~test]))[0]
        _, singular, axes = np.linalg.svd(scores[~test] @ coef, full_matrices=False)
        scores = scores @ coef @ axes.T / singular
    called = CLASSIFIERS[classifier]().fit(scores[~test], y[~test]).predict(scores)
    return [(np.mean(called[rows] == y[rows]), cohen_kappa_score(called[rows], y[rows])) for rows in (test, ~test)]


@hydra.main(config_path=".", config_name="config", version_base="1.3")
def main(config):
    table = pd.read_csv(config.data, index_col="sample")
    y, block = table.pop("level").to_numpy(), table.filter(like="ref_")
    arrays = (table.drop(columns=block.columns).to_numpy(), y, block.to_numpy())
    work = (delayed(one_split)(*arrays, test, config.reducer, config.classifier) for test in np.load(config.splits))
    means = np.mean(Parallel(-1)(work), axis=0).ravel()
    mlflow.set_tracking_uri("sqlite:///peer.db")
    with mlflow.start_run():
        mlflow.log_params({"reducer": config.reducer, "classifier": config.classifier})
        mlflow.log_metrics(dict(zip(["accuracy", "kappa", "train_accuracy", "train_kappa"], means, strict=True)))
    print("accuracy", config.reducer, config.classifier, means[0])


if __name__ == "__main__":
    main()
