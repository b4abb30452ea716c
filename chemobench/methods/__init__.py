"""Every method written for chemobench, as a scikit-learn estimator."""

from chemobench.methods.class_models import DDSIMCA, SIMCA
from chemobench.methods.forest import ForestClassifier, ForestRegressor
from chemobench.methods.linear import LDA, OLS, Ridge, ShrinkageLDA
from chemobench.methods.logarithms import CenteredLogRatio, Logarithm
from chemobench.methods.neighbours import KNNClassifier, KNNRegressor
from chemobench.methods.pls import PLS, PLSDA, PLSRegressor
from chemobench.methods.pls_selectors import IntervalPLSSelector, SelectivityRatioSelector, VIPSelector
from chemobench.methods.pls_variants import OPLSDA, SparsePLSDA
from chemobench.methods.quadratic import QDA
from chemobench.methods.ranges import RangeCut
from chemobench.methods.reducers import PCA, RDA
from chemobench.methods.rowwise import SNV, Baseline, SavitzkyGolay
from chemobench.methods.scaling import Imputer, VariableScaler
from chemobench.methods.scatter import MSC, PQN
from chemobench.methods.selectors import ANOVASelector, DropOneSelector, LoadingSelector, VIFSelector
from chemobench.methods.support_vectors import SVMClassifier, SVMRegressor

__all__ = [
    "DDSIMCA",
    "LDA",
    "MSC",
    "OLS",
    "OPLSDA",
    "PCA",
    "PLS",
    "PLSDA",
    "PQN",
    "QDA",
    "RDA",
    "SIMCA",
    "SNV",
    "ANOVASelector",
    "Baseline",
    "CenteredLogRatio",
    "DropOneSelector",
    "ForestClassifier",
    "ForestRegressor",
    "Imputer",
    "IntervalPLSSelector",
    "KNNClassifier",
    "KNNRegressor",
    "LoadingSelector",
    "Logarithm",
    "PLSRegressor",
    "RangeCut",
    "Ridge",
    "SVMClassifier",
    "SVMRegressor",
    "SavitzkyGolay",
    "SelectivityRatioSelector",
    "ShrinkageLDA",
    "SparsePLSDA",
    "VIFSelector",
    "VIPSelector",
    "VariableScaler",
]
