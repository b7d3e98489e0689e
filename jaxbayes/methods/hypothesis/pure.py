"""The pure twins, for ``jit`` and ``vmap``. They check no values, and flag a failure as a status.

``size`` is the training size. For a `OneParameter` it must be a Python number, as must ``n``,
unless the model has ``simulate_mean``. The exact models ignore ``key`` and ``num_draws``.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxbayes.core.errors import check_choice
from jaxbayes.methods.hypothesis import empirical, imaginary
from jaxbayes.methods.hypothesis.base import Estimate, Sample, Summary
from jaxbayes.methods.hypothesis.custom import OneParameter
from jaxbayes.methods.hypothesis.exponential import ExponentialRate
from jaxbayes.methods.hypothesis.marginals import Binomial, Family, Gaussian, log_marginal
from jaxbayes.methods.hypothesis.normal import NormalMean
from jaxbayes.methods.hypothesis.priors import Prior
from jaxbayes.methods.hypothesis.rules import training_size

__all__ = [
    "Estimate",
    "binomial_log_bf",
    "empirical_log_bf",
    "error_rates",
    "fractional_log_bf",
    "intrinsic_log_bf",
    "intrinsic_log_prior",
    "normal_log_bf",
    "prediction_risk",
    "training_size",
]

ExactModel = NormalMean | ExponentialRate
NullModel = ExactModel | OneParameter
Data = ArrayLike | Summary
NUM_DRAWS = 4096


def intrinsic_log_prior(
    key: Array, model: NullModel, theta: ArrayLike, size: Any, *, num_draws: int = NUM_DRAWS
) -> Estimate:
    """The log intrinsic density at each element of ``theta``."""
    theta = jnp.asarray(theta, float)
    if isinstance(model, OneParameter):
        return imaginary.log_prior(key, model, theta, size, num_draws)
    return Estimate.exact(model.log_prior(theta, size))


def intrinsic_log_bf(
    key: Array, model: NullModel, y: Data, size: Any, *, num_draws: int = NUM_DRAWS
) -> Estimate:
    """The log Bayes factor of the intrinsic prior against the null."""
    if isinstance(model, OneParameter):
        return imaginary.log_bf(key, model, Sample.of(y), size, num_draws)
    return model.log_bf(Sample.of(y), size)


def empirical_log_bf(
    key: Array,
    model: NullModel,
    y: ArrayLike,
    size: int = 1,
    *,
    average: str = "arithmetic",
    num_draws: int = NUM_DRAWS,
) -> Estimate:
    """The log intrinsic Bayes factor from real training samples. ``size`` is a Python integer."""
    check_choice("average", average, empirical.AVERAGES)
    return empirical.averaged(key, model, jnp.asarray(y, float), size, average, num_draws)


def fractional_log_bf(model: NullModel, y: Data, size: Any = 1.0) -> Estimate:
    """The log fractional Bayes factor, with the fraction ``size / n``."""
    return empirical.fractional(model, Sample.of(y), size)


def error_rates(
    key: Array,
    model: NullModel,
    n: Any,
    size: Any,
    *,
    threshold: ArrayLike = 1.0,
    num_draws: int = 4 * NUM_DRAWS,
) -> Estimate:
    """The Type I and Type II errors of rejecting the null at a Bayes factor of ``threshold``."""
    if isinstance(model, OneParameter):
        return imaginary.errors(key, model, n, size, jnp.log(threshold), num_draws)
    return Estimate.exact(model.errors(jnp.asarray(n, float), size, jnp.log(threshold)))


def prediction_risk(
    model: ExactModel, y: Data, size: Any, *, updated: bool = False, prior_odds: ArrayLike = 1.0
) -> Array:
    """The variance of the model-averaged forecast of a new sample's mean."""
    sample = Sample.of(y)
    log_odds = model.log_bf(sample, size).value + jnp.log(prior_odds)
    p0, p1 = jax.nn.sigmoid(-log_odds), jax.nn.sigmoid(log_odds)
    shift, variance0, variance1 = model.forecasts(sample, size, updated)
    risk = p0 * variance0 + p1 * variance1 + p0 * p1 * shift**2
    return jnp.where(jnp.isinf(variance1), jnp.inf, risk)


def binomial_log_bf(x: ArrayLike, n: ArrayLike, null: Prior, alternative: Prior) -> Array:
    """The log Bayes factor for ``x`` successes in ``n`` trials."""
    return _log_bf(Binomial(), x, n, null, alternative)


def normal_log_bf(
    mean: ArrayLike, n: ArrayLike, null: Prior, alternative: Prior, *, sd: float = 1.0
) -> Array:
    """The log Bayes factor for the mean of ``n`` normal observations of known ``sd``."""
    return _log_bf(Gaussian(sd), mean, n, null, alternative)


def _log_bf(family: Family, x: ArrayLike, n: ArrayLike, null: Prior, alternative: Prior) -> Array:
    x, n = jnp.asarray(x, float), jnp.asarray(n, float)
    return log_marginal(family, x, n, alternative) - log_marginal(family, x, n, null)
