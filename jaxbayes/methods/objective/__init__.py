"""Inference under objective priors: surveys, multivariate normals and estimating equations."""

from jaxbayes.methods.objective import pure
from jaxbayes.methods.objective.empirical import (
    linear_score,
    logit_score,
    mean,
    mean_and_variance,
    poisson_score,
)
from jaxbayes.methods.objective.estimating import EmpiricalPosterior, empirical_posterior
from jaxbayes.methods.objective.latent import (
    latent_prior,
    marginal_information,
    negative_binomial_log_mean_prior,
)
from jaxbayes.methods.objective.normal import NormalPosterior, normal_posterior
from jaxbayes.methods.objective.surveys import (
    Prevalence,
    randomised_response,
    randomised_response_coverage,
)

__all__ = [
    "EmpiricalPosterior",
    "NormalPosterior",
    "Prevalence",
    "empirical_posterior",
    "latent_prior",
    "linear_score",
    "logit_score",
    "marginal_information",
    "mean",
    "mean_and_variance",
    "negative_binomial_log_mean_prior",
    "normal_posterior",
    "poisson_score",
    "pure",
    "randomised_response",
    "randomised_response_coverage",
]
