"""Shrinkage as pure functions, for ``jit``, ``vmap`` and studies. They check no values."""

from jaxbayes.methods.shrinkage.compromise_formulas import (
    bivariate_shrinkage,
    compromise_estimate,
    compromise_risk,
    compromise_worst_case,
)
from jaxbayes.methods.shrinkage.estimation import pure_estimate as estimate
from jaxbayes.methods.shrinkage.interaction import estimate_interaction
from jaxbayes.methods.shrinkage.pooling import pool
from jaxbayes.methods.shrinkage.predictive_formulas import (
    predictive_draws,
    predictive_log_density,
    predictive_risk,
    simulated_predictive_risk,
)
from jaxbayes.methods.shrinkage.regression_design import regression_design
from jaxbayes.methods.shrinkage.regression_formulas import (
    regression_draws,
    regression_log_density,
    regression_posterior,
    regression_risk,
)
from jaxbayes.methods.shrinkage.risk_formulas import RiskStatus
from jaxbayes.methods.shrinkage.risks import pure_risk as risk
from jaxbayes.methods.shrinkage.stein import pure_sure as sure

__all__ = [
    "RiskStatus",
    "bivariate_shrinkage",
    "compromise_estimate",
    "compromise_risk",
    "compromise_worst_case",
    "estimate",
    "estimate_interaction",
    "pool",
    "predictive_draws",
    "predictive_log_density",
    "predictive_risk",
    "regression_design",
    "regression_draws",
    "regression_log_density",
    "regression_posterior",
    "regression_risk",
    "risk",
    "simulated_predictive_risk",
    "sure",
]
