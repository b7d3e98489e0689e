"""Predictive densities for a normal linear model of known variance (Frontiers 3.2.2 and 3.2.3).

The prior on each subset is a scale mixture of normals, and is flat on the other coefficients. Its
marginal is that of the subset's estimates in the full fit, whose covariance is a block of
``(X'X)^-1``. The book prints ``(X_S'X_S)^-1``, which is that block only for orthogonal columns.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import logsumexp
from jax.scipy.linalg import solve_triangular
from jax.typing import ArrayLike

from jaxbayes.core.errors import InputError
from jaxbayes.methods.shrinkage.marginals import Harmonic, Strawderman, Uniform, harmonic
from jaxbayes.methods.shrinkage.predictive_formulas import KLRisk, averaged, in_batches
from jaxbayes.methods.shrinkage.regression_design import Design, Subset, forecast
from jaxbayes_kernels import random

# The mixing integral leaves out tails that have fallen by this much, on the log scale.
_DEPTH = 25.0
# The log scale has a posterior sd of about sqrt(2 / p), which the step must not exceed.
_LEAST_NODES, _NODES_PER_ROOT_P = 320, 50
_FLAT_SCALE = 1e200


class RegressionPosterior(NamedTuple):
    """What the observed responses say."""

    coefficients: Array
    """Their posterior mean."""
    mean: Array
    """The mean of the new responses."""
    probabilities: Array
    """The posterior probability of each subset's prior."""


def regression_posterior(
    design: Design, y: Array, *, variance: ArrayLike = 1.0, prior: Any = harmonic
) -> RegressionPosterior:
    """The posterior means, and the weights of (3.2.16)."""
    sd = jnp.sqrt(variance)
    gamma = y @ design.basis / sd
    scales, log_terms = _posterior_nodes(design, prior, gamma)
    mass = jnp.exp(log_terms - logsumexp(log_terms))

    def pull(row: tuple[Subset, Array, Array]) -> Array:
        subset, scale, weight = row
        share = weight @ _pull(subset, scale[:, None])
        return (share * (subset.loadings @ gamma)) @ subset.loadings

    mean = sd * (gamma - lax.map(pull, (design.subsets, scales, mass)).sum(0))
    coefficients = solve_triangular(design.factor, mean)
    return RegressionPosterior(coefficients, forecast(design, mean), mass.sum(1))


def regression_log_density(
    design: Design, y: Array, y_new: Array, *, variance: ArrayLike = 1.0, prior: Any = harmonic
) -> Array:
    """The log density (3.2.13) of each ``y_new``, of shape ``(..., m)``."""
    sd, m = jnp.sqrt(variance), len(design.left)
    gamma, stretch = y @ design.basis / sd, 1 + design.singular**2
    residual = jnp.reshape(y_new, (-1, m)) / sd - forecast(design, gamma)
    along = residual @ design.left
    distance = ((residual - along @ design.left.T) ** 2).sum(1) + along**2 @ (1 / stretch)
    # (3.2.12) is printed without its minus sign, and with the wrong powers in its constant.
    flat = -(distance + jnp.log(stretch).sum() + m * jnp.log(2 * jnp.pi * variance)) / 2
    updated = gamma + (along * design.singular / stretch) @ design.right
    log_ratio = _log_marginal(design, prior, updated, True) - _log_marginal(design, prior, gamma)
    return (flat + log_ratio).reshape(jnp.shape(y_new)[:-1])


def regression_draws(
    key: Array,
    design: Design,
    y: Array,
    *,
    variance: ArrayLike = 1.0,
    prior: Any = harmonic,
    num_draws: int = 1000,
) -> Array:
    """Independent draws of the new responses: a subset, its scale, the coefficients, the noise."""
    sd, p = jnp.sqrt(variance), len(design.factor)
    gamma = y @ design.basis / sd
    scales, log_terms = _posterior_nodes(design, prior, gamma)
    node_key, noise_key = jax.random.split(key)
    mass = jax.nn.softmax(log_terms.ravel())
    nodes = jax.random.choice(node_key, mass.size, (num_draws,), p=mass)
    noise = random.normal(noise_key, (num_draws, p + len(design.left)))

    def one(index: Array) -> Array:
        subset = jax.tree.map(lambda leaf: leaf[nodes[index] // scales.shape[1]], design.subsets)
        pull, own = _pull(subset, scales.ravel()[nodes[index]]), noise[index, :p]
        move = pull * (subset.loadings @ gamma) + (1 - jnp.sqrt(1 - pull)) * (subset.loadings @ own)
        return gamma + own - move @ subset.loadings

    return sd * (forecast(design, in_batches(one, jnp.arange(num_draws), p * p)) + noise[:, p:])


def regression_risk(
    key: Array,
    design: Design,
    beta: Array,
    *,
    variance: ArrayLike = 1.0,
    prior: Any = harmonic,
    num_draws: int = 4000,
) -> KLRisk:
    """The risk at one ``beta``, by Monte Carlo. Each draw serves both fits with both signs."""
    gamma = design.factor @ beta / jnp.sqrt(variance)
    noise = random.normal(key, (num_draws, len(gamma)))
    noise = jnp.concatenate([noise, -noise])
    log_stretch = jnp.log1p(design.singular**2)
    narrowed = noise + (noise @ design.right.T * jnp.expm1(-log_stretch / 2)) @ design.right
    after = _log_marginal(design, prior, gamma + narrowed, True)
    gains = after - _log_marginal(design, prior, gamma + noise)
    return averaged(gains.reshape(2, -1).mean(0), log_stretch.sum() / 2)


def _pull(subset: Subset, scale: Array) -> Array:
    """The share of the way to zero that each direction moves, given the prior's scale."""
    return (subset.spread > 0) / (1 + scale * subset.spread)


def _posterior_nodes(design: Design, prior: Any, gamma: Array) -> tuple[Array, Array]:
    """The scales and their unnormalised log probabilities, both ``(subset, node)``."""
    scales, terms = lax.map(lambda x: _mixture(prior, x, gamma[None], False), design.subsets)
    return scales, terms[:, 0] + design.log_weights[:, None]


def _log_marginal(design: Design, prior: Any, gamma: Array, updated: bool = False) -> Array:
    """At each row of ``gamma``, which is estimated with the new rows too if ``updated``."""

    def add(total: Array, row: tuple[Subset, Array]) -> tuple[Array, None]:
        terms = _mixture(prior, row[0], points, updated)[1]
        return jnp.logaddexp(total, row[1] + logsumexp(terms, axis=1)), None

    points = jnp.atleast_2d(gamma)
    return lax.scan(add, jnp.full(len(points), -jnp.inf), (design.subsets, design.log_weights))[0]


def _mixture(prior: Any, subset: Subset, gamma: Array, updated: bool) -> tuple[Array, Array]:
    """Nodes for the prior's scale, and the marginal's terms of shape ``(point, node)``.

    An improper prior has no constant of its own. Each is scaled so that its marginal is 1 where
    every direction's estimate lies one standard error from zero, which puts subsets of different
    sizes on a par.
    """
    if isinstance(prior, Uniform):
        return jnp.array([_FLAT_SCALE]), jnp.zeros((len(gamma), 1))
    if not isinstance(prior, Harmonic | Strawderman):
        raise InputError(
            f"prior must be shrinkage.uniform, harmonic or a Strawderman(...), not {prior!r}."
        )
    a, knee = (2.0, 1.0) if isinstance(prior, Harmonic) else (prior.a, prior.prior_variance)
    shrunk = subset.spread > 0
    rank, spread = shrunk.sum(), jnp.where(shrunk, subset.spread, 1.0)
    squares = jnp.where(shrunk, gamma @ subset.loadings.T, 0.0) ** 2

    narrowest = jnp.minimum((subset.variance / spread).min(), knee)
    widest = ((1 + squares.max(0)) / spread).max()
    decay = rank / 2 - jnp.maximum(a - 1, 1)
    low = jnp.log(narrowest / rank) - _DEPTH
    high = jnp.where(decay > 0, jnp.log(widest) + 3 + _DEPTH / decay, jnp.nan)
    count = max(_LEAST_NODES, math.ceil(_NODES_PER_ROOT_P * math.sqrt(len(spread))))
    log_scales = jnp.linspace(*lax.stop_gradient((low, high)), count)
    scales = jnp.exp(log_scales)
    log_prior = log_scales + (a - 2) * jnp.log1p(scales / knee)

    def log_terms(squares: Array, variance: Any) -> Array:
        total = jnp.where(shrunk, variance + scales[:, None] * spread, 1.0)
        return log_prior - (squares @ (1 / total).T + jnp.log(total).sum(1)) / 2

    constant = logsumexp(log_terms(1.0 * shrunk, 1.0))
    return scales, log_terms(squares, subset.variance if updated else 1.0) - constant
