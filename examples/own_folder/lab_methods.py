"""A lab's own method: any scikit-learn estimator will do."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class NearestMedian(ClassifierMixin, BaseEstimator):
    """The class whose median is nearest, in the Minkowski distance of this `power`."""

    def __init__(self, power=1):
        self.power = power

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.medians_ = np.array([np.median(X[y == label], axis=0) for label in self.classes_])
        return self

    def predict(self, X):
        distances = (abs(X[:, None] - self.medians_) ** self.power).sum(axis=2)
        return self.classes_[distances.argmin(axis=1)]
