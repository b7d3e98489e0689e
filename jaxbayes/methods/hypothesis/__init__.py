"""Hypothesis tests: intrinsic priors, training sizes, and the weight of evidence to expect."""

from jaxbayes.methods.hypothesis import priors, pure
from jaxbayes.methods.hypothesis.base import Summary
from jaxbayes.methods.hypothesis.custom import OneParameter
from jaxbayes.methods.hypothesis.exponential import ExponentialRate
from jaxbayes.methods.hypothesis.intrinsic import (
    empirical_bayes_factor,
    error_rates,
    fractional_bayes_factor,
    intrinsic_bayes_factor,
    intrinsic_log_prior,
    prediction_risk,
    training_size,
)
from jaxbayes.methods.hypothesis.normal import NormalMean
from jaxbayes.methods.hypothesis.results import (
    BayesFactor,
    ErrorRates,
    SampleSize,
    Value,
    WeightOfEvidence,
)
from jaxbayes.methods.hypothesis.simulated import Hypothesis, simulated_weight_of_evidence
from jaxbayes.methods.hypothesis.weight import (
    binomial_bayes_factor,
    expected_weight_of_evidence,
    normal_bayes_factor,
    sample_size,
)

__all__ = [
    "BayesFactor",
    "ErrorRates",
    "ExponentialRate",
    "Hypothesis",
    "NormalMean",
    "OneParameter",
    "SampleSize",
    "Summary",
    "Value",
    "WeightOfEvidence",
    "binomial_bayes_factor",
    "empirical_bayes_factor",
    "error_rates",
    "expected_weight_of_evidence",
    "fractional_bayes_factor",
    "intrinsic_bayes_factor",
    "intrinsic_log_prior",
    "normal_bayes_factor",
    "prediction_risk",
    "priors",
    "pure",
    "sample_size",
    "simulated_weight_of_evidence",
    "training_size",
]
