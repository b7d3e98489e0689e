"""Regressions from a formula: one path for every family."""

from jaxbayes.methods.regression import pure
from jaxbayes.methods.regression.comparing import RegressionComparison, compare
from jaxbayes.methods.regression.curves import thermal_growth
from jaxbayes.methods.regression.designs.elections import SeatsVotes, seats_votes
from jaxbayes.methods.regression.designs.exposure import matched_exposure
from jaxbayes.methods.regression.designs.items import ItemResponse, item_response
from jaxbayes.methods.regression.designs.partition import CurePartition, cure_partition
from jaxbayes.methods.regression.estimates import Estimates
from jaxbayes.methods.regression.families import FAMILIES
from jaxbayes.methods.regression.families.base import Family, Parameter, Scale
from jaxbayes.methods.regression.fitting import fit, model
from jaxbayes.methods.regression.posing import Regression
from jaxbayes.methods.regression.probit import probit_model
from jaxbayes.methods.regression.result import RegressionFit

__all__ = [
    "FAMILIES",
    "CurePartition",
    "Estimates",
    "Family",
    "ItemResponse",
    "Parameter",
    "Regression",
    "RegressionComparison",
    "RegressionFit",
    "Scale",
    "SeatsVotes",
    "compare",
    "cure_partition",
    "fit",
    "item_response",
    "matched_exposure",
    "model",
    "probit_model",
    "pure",
    "seats_votes",
    "thermal_growth",
]
