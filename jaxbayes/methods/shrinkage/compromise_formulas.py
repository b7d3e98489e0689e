"""The compromise between a robust and an efficient estimate, and its risk (Frontiers 3.3).

``rho^2`` is the share of the robust estimate's variance that the efficient one saves, and ``delta``
is the efficient one's bias over the sd of their difference. A risk is a mean squared error over the
robust estimate's. It takes the two to be jointly normal, and the efficient one to be uncorrelated
with the difference, as it is for maximum likelihood. All arguments broadcast.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxbayes.core.errors import check_choice

SCALES = ("robust", "difference")
# The integrands are analytic within pi / 2 of the real line, so this step leaves only rounding.
_STEP = 0.25
_RATES = np.exp(np.arange(-40, 4, _STEP))
_NEWTON_STEPS = 4
# Many estimates read their worst risk from a table, to within 1e-7.
_TABLED_RHO = np.linspace(0, 1, 1025)


class Compromise(NamedTuple):
    """An estimate, with what it may cost."""

    estimate: Array
    weight: Array
    """The weight of the efficient estimate."""
    worst_risk: Array
    """The risk at the least favourable bias."""


class WorstCase(NamedTuple):
    """The greatest risk, and where it is reached."""

    risk: Array
    delta: Array


class Bivariate(NamedTuple):
    """Three estimates of the second mean of a bivariate normal."""

    partial: Array
    full: Array
    sequential: Array


def blend(robust: ArrayLike, efficient: ArrayLike, variance: ArrayLike) -> tuple[Array, Array]:
    """The estimate (3.3.18) and the efficient one's weight, given the variance that sets it."""
    gap = jnp.subtract(robust, efficient)
    weight = 1 / (1 + (gap / jnp.sqrt(variance)) ** 2)
    return jnp.subtract(robust, weight * gap), weight


@jax.jit(static_argnames="scale")
def compromise_estimate(
    beta_robust: ArrayLike,
    var_robust: ArrayLike,
    beta_efficient: ArrayLike,
    *,
    var_efficient: ArrayLike = 0.0,
    scale: str = "robust",
) -> Compromise:
    """The compromise. The worst risk is greatest at the default ``var_efficient``, of 0."""
    saved = jnp.subtract(var_robust, var_efficient)
    estimate, weight = blend(
        beta_robust, beta_efficient, var_robust if scale == "robust" else saved
    )
    rho = jnp.sqrt(saved / var_robust)
    is_many = rho.size > len(_TABLED_RHO)
    worst = compromise_worst_case(_TABLED_RHO if is_many else rho, scale=scale).risk
    worst = jnp.interp(rho, _TABLED_RHO, worst) if is_many else worst
    return Compromise(*jnp.broadcast_arrays(estimate, weight, worst))


@jax.jit(static_argnames="scale")
def compromise_risk(
    rho: ArrayLike, delta: ArrayLike, *, prior_sd: ArrayLike = 0.0, scale: str = "robust"
) -> Array:
    """The risk (3.3.25), or its mean over a normal prior with mean ``delta`` and ``prior_sd``."""
    square, unit = jnp.square(rho), _unit(rho, scale)
    spread = unit**2 * (1 + jnp.square(prior_sd))
    return 1 + _excess(square, unit * delta, spread, scale)


@jax.jit(static_argnames="scale")
def compromise_worst_case(rho: ArrayLike, *, scale: str = "robust") -> WorstCase:
    """The maximum of the risk over ``delta``. At ``rho = 0`` it is the limit from above."""
    square, unit = jnp.square(rho), _unit(rho, scale)
    # This scale's excess is proportional to rho^2, so its peak does not move.
    shape = square if scale == "robust" else jnp.ones_like(unit)
    slope_fn = jax.grad(lambda bias: _excess(shape, bias, unit**2, scale).sum())

    def newton(_: Array, bias: Array) -> Array:
        slope, curvature = jax.jvp(slope_fn, (bias,), (jnp.ones_like(bias),))
        return bias - slope / curvature

    # The start is within 5 % of the peak for every rho.
    bias = lax.fori_loop(0, _NEWTON_STEPS, newton, jnp.sqrt(1 + 6.5 * unit**2))
    return WorstCase(1 + _excess(square, bias, unit**2, scale), bias / unit)


@jax.jit
def bivariate_shrinkage(
    x_mean: ArrayLike,
    z_mean: ArrayLike,
    *,
    n: ArrayLike,
    rho: ArrayLike,
    nuisance_variance: ArrayLike,
    prior_variance: ArrayLike = jnp.inf,
) -> Bivariate:
    """The partially Bayes (3.3.8), fully Bayes (3.3.14) and sequential (3.3.16) estimates."""
    pull = 1 / (1 + jnp.multiply(n, nuisance_variance))
    partial = z_mean - pull * rho * x_mean
    room, square = jnp.multiply(n, prior_variance), jnp.square(rho)
    full, sequential = (partial / (1 + (1 - saved) / room) for saved in (square * pull, square))
    return Bivariate(*jnp.broadcast_arrays(partial, full, sequential))


def _unit(rho: ArrayLike, scale: str) -> Array:
    """The sd of the difference, over the sd that sets the weight."""
    check_choice("scale", scale, SCALES)
    size = jnp.abs(jnp.asarray(rho, float))
    return size if scale == "robust" else jnp.ones_like(size)


def _excess(square: Array, mean: Array, variance: Array, scale: str) -> Array:
    """The risk less 1, where the weight is ``W = 1 / (1 + u^2)`` and ``u ~ N(mean, variance)``.

    Stein's identity leaves only the means of ``W`` and ``W^2``. These are the integrals over
    ``t > 0`` of ``exp(-t (1 + u^2))`` and of ``t`` times it, whose means are in closed form. Unlike
    Gauss-Hermite nodes in ``u``, nodes in ``log t`` serve a prior of any width.
    """
    widening = 1 + 2 * _RATES * variance[..., None]
    exponent = -_RATES * (1 + mean[..., None] ** 2 / widening)
    terms = _STEP * _RATES * jnp.exp(exponent) * lax.rsqrt(widening)
    first, second = jnp.sum(terms, axis=-1), jnp.matmul(terms, _RATES)
    return (1 if scale == "robust" else square) * (first - second) - 2 * square * (
        2 * second - first
    )
