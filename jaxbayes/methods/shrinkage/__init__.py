"""Shrinkage estimators of many normal means, and their risk."""

from jaxbayes.methods.shrinkage import pure, spherical
from jaxbayes.methods.shrinkage.compromise import (
    CompromiseEstimate,
    bivariate_shrinkage,
    break_even_sd,
    compromise_estimate,
    compromise_risk,
    compromise_worst_case,
    partially_bayes_risk,
)
from jaxbayes.methods.shrinkage.estimation import MinimaxCheck, Sure, check_minimax, estimate, sure
from jaxbayes.methods.shrinkage.interaction import GeneEnvironment, gene_environment_interaction
from jaxbayes.methods.shrinkage.marginals import (
    MultipleShrinkage,
    Power,
    Recentred,
    Strawderman,
    harmonic,
    uniform,
)
from jaxbayes.methods.shrinkage.predictive import (
    PredictiveDensity,
    PredictiveRisk,
    predictive_density,
    predictive_risk,
)
from jaxbayes.methods.shrinkage.regression import (
    RegressionPredictive,
    regression_predictive,
    regression_predictive_risk,
)
from jaxbayes.methods.shrinkage.risks import Risk, risk
from jaxbayes.methods.shrinkage.rules import (
    Baranchik,
    Berger,
    JamesStein,
    Rule,
    Spherical,
    Towards,
    from_marginal,
    grand_mean,
    james_stein,
    positive_part,
)
from jaxbayes.methods.shrinkage.shrunk import Shrunk, shrink

__all__ = [
    "Baranchik",
    "Berger",
    "CompromiseEstimate",
    "GeneEnvironment",
    "JamesStein",
    "MinimaxCheck",
    "MultipleShrinkage",
    "Power",
    "PredictiveDensity",
    "PredictiveRisk",
    "Recentred",
    "RegressionPredictive",
    "Risk",
    "Rule",
    "Shrunk",
    "Spherical",
    "Strawderman",
    "Sure",
    "Towards",
    "bivariate_shrinkage",
    "break_even_sd",
    "check_minimax",
    "compromise_estimate",
    "compromise_risk",
    "compromise_worst_case",
    "estimate",
    "from_marginal",
    "gene_environment_interaction",
    "grand_mean",
    "harmonic",
    "james_stein",
    "partially_bayes_risk",
    "positive_part",
    "predictive_density",
    "predictive_risk",
    "pure",
    "regression_predictive",
    "regression_predictive_risk",
    "risk",
    "shrink",
    "spherical",
    "sure",
    "uniform",
]
