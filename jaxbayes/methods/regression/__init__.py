"""Regressions from a formula: one path for every family."""

from jaxbayes.methods.regression import pure
from jaxbayes.methods.regression.comparing import RegressionComparison, compare
from jaxbayes.methods.regression.families import FAMILIES
from jaxbayes.methods.regression.families.base import Family, Parameter, Scale
from jaxbayes.methods.regression.fitting import fit, model
from jaxbayes.methods.regression.posing import Regression
from jaxbayes.methods.regression.probit import probit_model
from jaxbayes.methods.regression.result import RegressionFit

__all__ = [
    "FAMILIES",
    "Family",
    "Parameter",
    "Regression",
    "RegressionComparison",
    "RegressionFit",
    "Scale",
    "compare",
    "fit",
    "model",
    "probit_model",
    "pure",
]
