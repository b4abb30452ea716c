"""Every method written for chemobench, as a scikit-learn estimator."""

from chemobench.methods.forest import ForestClassifier, ForestRegressor
from chemobench.methods.linear import LDA, OLS, Ridge, ShrinkageLDA
from chemobench.methods.logarithms import Logarithm
from chemobench.methods.neighbours import KNNClassifier, KNNRegressor
from chemobench.methods.pls import PLS, PLSDA, PLSRegressor
from chemobench.methods.reducers import PCA, RDA
from chemobench.methods.rowwise import SavitzkyGolay
from chemobench.methods.scaling import Imputer, VariableScaler
from chemobench.methods.selectors import ANOVASelector, DropOneSelector, LoadingSelector, VIFSelector

__all__ = [
    "LDA",
    "OLS",
    "PCA",
    "PLS",
    "PLSDA",
    "RDA",
    "ANOVASelector",
    "DropOneSelector",
    "ForestClassifier",
    "ForestRegressor",
    "Imputer",
    "KNNClassifier",
    "KNNRegressor",
    "LoadingSelector",
    "Logarithm",
    "PLSRegressor",
    "Ridge",
    "SavitzkyGolay",
    "ShrinkageLDA",
    "VIFSelector",
    "VariableScaler",
]
