"""Means of importance weights, with their diagnostics."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxbayes.inference.diagnostics import variance_of_mean
from jaxbayes.inference.pareto import pareto_k
from jaxbayes.inference.status import Status, first_failure

MAX_PARETO_K = 0.7
MIN_EFFECTIVE_TERMS = 100


class Mean(NamedTuple):
    """The mean of positive terms."""

    log_value: Array
    relative_variance: Array
    """The variance of the mean, over its square."""
    status: Array
    pareto_k: Array


def mean_of(log_terms: Array, max_pareto_k: float = MAX_PARETO_K) -> Mean:
    """Average independent terms of shape ``(draw,)``, or MCMC terms of shape ``(chain, draw)``."""
    valid = log_terms < jnp.inf
    terms, log_value = relative_terms(log_terms)
    variance = jnp.var(terms, ddof=1)
    relative_variance = variance_of_mean(terms) if terms.ndim == 2 else variance / terms.size
    k = pareto_k(terms.ravel())
    # The fitted shape says nothing of the error while no term stands out from the mean.
    light = (k <= max_pareto_k) | (terms.max() < 0.1 * math.sqrt(terms.size) + 1)
    status = first_failure(
        (valid.all(), Status.NAN_DENSITY),
        (terms.size / (1 + variance) >= MIN_EFFECTIVE_TERMS, Status.POOR_OVERLAP),
        (light, Status.HEAVY_WEIGHTS),
        (variance >= MIN_EFFECTIVE_TERMS * relative_variance, Status.FEW_EFFECTIVE_DRAWS),
    )
    return Mean(log_value, relative_variance, status, k)


def relative_terms(log_terms: Array) -> tuple[Array, Array]:
    """The terms over their mean, and the log of that mean. NaN and +inf count as zero terms."""
    log_terms = jnp.where(log_terms < jnp.inf, log_terms, -jnp.inf)
    peak = jnp.maximum(log_terms.max(), jnp.finfo(log_terms.dtype).min)
    terms = jnp.exp(log_terms - peak)
    return terms / terms.mean(), peak + jnp.log(terms.mean())
