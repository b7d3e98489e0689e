"""Normalised log densities of the usual regression priors.

Scalar families work element by element and broadcast. Outside the support the result is
``-inf``, with a zero gradient.
"""

import math

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxbayes_kernels._elementary import LOG_SQRT_TWO_PI, as_floats
from jaxbayes_kernels.special import gammaln, stirling_error

__all__ = [
    "g_prior_factor",
    "g_prior_log_density",
    "gamma_log_density",
    "half_student_t_log_density",
    "inverse_gamma_log_density",
    "multivariate_normal_log_density",
    "normal_log_density",
    "student_t_log_density",
]


def normal_log_density(x: ArrayLike, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Array:
    """Normal log density."""
    x, mean, sd = as_floats(x, mean, sd)
    return -0.5 * ((x - mean) / sd) ** 2 - jnp.log(sd) - LOG_SQRT_TWO_PI


def student_t_log_density(
    x: ArrayLike, df: ArrayLike, location: ArrayLike = 0.0, scale: ArrayLike = 1.0
) -> Array:
    """Student-t log density; ``df = 1`` is the Cauchy."""
    x, df, location, scale = as_floats(x, df, location, scale)
    # Stirling's form of the ratio of gamma functions does not cancel at large df.
    half = 0.5 * df
    log_ratio = half * jnp.log1p(1 / df) - 0.5 + stirling_error(half + 0.5) - stirling_error(half)
    size = jnp.abs(x - location) / (scale * jnp.sqrt(df))
    # Masked both ways, so that neither the square nor the reciprocal overflows.
    large = size > 1
    outer = jnp.where(large, size, 1)
    inner = jnp.where(large, 1 / outer, size)
    log_spread = 2 * jnp.log(outer) + jnp.log1p(inner * inner)
    return log_ratio - LOG_SQRT_TWO_PI - jnp.log(scale) - (half + 0.5) * log_spread


def half_student_t_log_density(x: ArrayLike, df: ArrayLike, scale: ArrayLike = 1.0) -> Array:
    """Log density of the absolute value of a centred Student-t variable."""
    x, df, scale = as_floats(x, df, scale)
    return jnp.where(x < 0, -jnp.inf, math.log(2) + student_t_log_density(x, df, 0.0, scale))


def gamma_log_density(x: ArrayLike, shape: ArrayLike, rate: ArrayLike = 1.0) -> Array:
    """Log density proportional to ``x^(shape - 1) exp(-rate x)`` on ``x > 0``."""
    x, shape, rate = as_floats(x, shape, rate)
    inside = jnp.where(x <= 0, 1, x)
    kernel = (shape - 1) * jnp.log(inside) - rate * inside
    return jnp.where(x <= 0, -jnp.inf, shape * jnp.log(rate) - gammaln(shape) + kernel)


def inverse_gamma_log_density(x: ArrayLike, shape: ArrayLike, scale: ArrayLike = 1.0) -> Array:
    """Log density proportional to ``x^(-shape - 1) exp(-scale / x)`` on ``x > 0``."""
    x, shape, scale = as_floats(x, shape, scale)
    inside = jnp.where(x <= 0, 1, x)
    kernel = -(shape + 1) * jnp.log(inside) - scale / inside
    return jnp.where(x <= 0, -jnp.inf, shape * jnp.log(scale) - gammaln(shape) + kernel)


def multivariate_normal_log_density(
    x: ArrayLike, mean: ArrayLike, precision_factor: ArrayLike
) -> Array:
    """Normal log density of a vector, with precision ``R'R`` for a triangular ``R``."""
    x, mean, factor = as_floats(x, mean, precision_factor)
    standard = jnp.dot(factor, x - mean, precision=lax.Precision.HIGHEST)
    constant = jnp.sum(jnp.log(jnp.abs(jnp.diagonal(factor))) - LOG_SQRT_TWO_PI)
    return constant - 0.5 * jnp.sum(standard * standard)


def g_prior_factor(X: ArrayLike, g: ArrayLike) -> Array:
    """The upper triangular ``R`` with ``R'R = X'X / g``, for ``X`` of full column rank.

    It comes from the QR decomposition, which does not square the condition number.
    """
    X, g = as_floats(X, g)
    return jnp.linalg.qr(X, mode="r") / jnp.sqrt(g)


def g_prior_log_density(beta: ArrayLike, X: ArrayLike, g: ArrayLike) -> Array:
    """Log density of Zellner's prior, ``beta ~ Normal(0, g (X'X)^-1)``."""
    beta, X, g = as_floats(beta, X, g)
    return multivariate_normal_log_density(beta, 0.0, g_prior_factor(X, g))
