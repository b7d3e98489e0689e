"""The empirical likelihood of estimating equations, and its reference prior (*Frontiers* 2.3).

An estimating function ``g(row, theta)`` gives a vector, at least as long as ``theta``, whose
expectation is zero at the true ``theta``. All of this works under ``jit``, ``vmap`` and ``grad``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxbayes.inference import quadrature
from jaxbayes_kernels import linear, special
from jaxbayes_kernels.batching import map_in_chunks

EstimatingFn = Callable[[Any, Array], Any]
# The power of the information's determinant in each prior. The book prints the inverse.
POWERS = {"reference": 0.5, "flat": 0.0, "inverse": -0.5}

_MAX_STEPS = 60
_REACH, _NODES, _ELEMENTS_AT_ONCE = 40.0, (257, 65), 2**18


class Solution(NamedTuple):
    """The log of the product of the weights, which is ``-inf`` where none solve the equations."""

    log_likelihood: Array
    weights: Array
    information: Array
    """For one row: ``D' Omega^-1 D``, with both expectations taken under the weights."""


class Marginal(NamedTuple):
    """The nodes ``(outer, inner, q)`` of a grid with one parameter outermost, and their shares."""

    points: Array
    shares: Array

    def quantiles(self, index: int, probabilities: Any) -> Array:
        """Of the parameter on the outer axis, which is number ``index``."""
        outer = self.points[:, 0, index]
        return quadrature.quantiles(outer, self.shares.sum(axis=1), jnp.asarray(probabilities))


def solve(g: EstimatingFn, data: Any, theta: Array, adjusted: bool = False) -> Solution:
    """The weights that make the equations hold, by Newton's method on the convex dual.

    ``adjusted`` adds a row opposite the mean of ``g``, so that a solution always exists.
    """

    def values_at(theta: Array) -> Array:
        values = equations(g, data, theta).T
        extra = -max(1, np.log(values.shape[1]) / 2) * values.mean(axis=1, keepdims=True)
        return jnp.hstack([values, extra]) if adjusted else values

    values = values_at(theta)
    count, fixed = values.shape[1], lax.stop_gradient(values)

    def damped(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        step, decrement = _newton(fixed, state[0])
        # No denominator loses more than half of itself.
        fall = (-(step @ fixed) / (1 + state[0] @ fixed)).max()
        return state[0] + step / jnp.maximum(2 * fall, 1), decrement, state[2] + 1

    def unfinished(state: tuple[Array, Array, Array]) -> Array:
        # A multiplier that has every row on one side proves that no weights exist.
        may_exist = (state[2] == 0) | ((state[0] @ fixed).min() < 0)
        is_far = state[1] > jnp.finfo(values.dtype).eps ** 0.5
        return may_exist & is_far & (state[2] < _MAX_STEPS)

    start = jnp.zeros(len(values)), jnp.asarray(1.0, values.dtype), jnp.asarray(0)
    multiplier, decrement, _ = lax.while_loop(unfinished, damped, start)
    # Outside the convex hull the dual has no maximum, and the decrement stays at 1 or more.
    exists = decrement < 0.01
    multiplier = jnp.where(exists, multiplier, 0)
    # A last step from the solution carries its derivative.
    multiplier += jnp.where(exists, _newton(values, multiplier)[0], 0)
    weights = 1 / (count * (1 + multiplier @ values))
    slopes = (jax.jacfwd(values_at)(theta) * weights[:, None]).sum(axis=1)
    whitened = _whitener(values, weights) @ slopes
    log_likelihood = jnp.where(exists, special.log_positive(weights).sum(), -jnp.inf)
    return Solution(log_likelihood, weights, whitened.T @ whitened)


def log_posterior(
    g: EstimatingFn, data: Any, theta: Array, prior: Any = "reference", adjusted: bool = False
) -> Array:
    """Unnormalised. ``prior`` is one of `POWERS`, or a function that gives its log at ``theta``."""
    found = solve(g, data, theta, adjusted)
    if callable(prior):
        log_prior = prior(theta)
    else:
        pivots = linear.diagonal(linear.cholesky(found.information))
        log_prior = 2 * POWERS[prior] * jnp.log(pivots).sum() if POWERS[prior] else 0.0
    return jnp.where(found.log_likelihood > -jnp.inf, found.log_likelihood + log_prior, -jnp.inf)


def marginal(
    g: EstimatingFn,
    data: Any,
    estimate: Array,
    prior: Any = "reference",
    adjusted: bool = False,
    order: Any = None,
) -> Marginal:
    """The posterior of one or two parameters, on a grid about the estimate.

    ``order`` lists the parameters, with that of the outer axis first.
    """
    size, count = len(estimate), len(jax.tree.leaves(data)[0])
    order = jnp.arange(size) if order is None else order
    covariance = jnp.linalg.inv(count * solve(g, data, estimate).information)
    factor = linear.cholesky(covariance[order][:, order])[jnp.argsort(order)]
    nodes, log_weights = quadrature.spread(0.0, 2.0, _REACH, _REACH, _NODES[size - 1])
    z = np.stack(np.meshgrid(*[nodes] * size, indexing="ij"), axis=-1).reshape(-1, size)
    points, lanes = estimate + z @ factor.T, _ELEMENTS_AT_ONCE // count
    values = map_in_chunks(lambda x: log_posterior(g, data, x, prior, adjusted), points, lanes)
    shares, _ = quadrature.normalised(
        values + np.sum(np.meshgrid(*[log_weights] * size), axis=0).ravel()
    )
    return Marginal(points.reshape(len(nodes), -1, size), shares.reshape(len(nodes), -1))


def equations(g: EstimatingFn, data: Any, theta: Array) -> Array:
    """``g`` of each row, as a matrix."""
    return jax.vmap(lambda row: jnp.ravel(jnp.asarray(g(row, theta))))(data)


def mean(row: Array, theta: Array) -> Array:
    """For the mean of each column."""
    return row - theta


def mean_and_variance(row: Array, theta: Array) -> Array:
    """For the mean and the variance of one column."""
    return jnp.stack([row - theta[0], (row - theta[0]) ** 2 - theta[1]])


def linear_score(row: Array, theta: Array) -> Array:
    """For least squares. A row is the response, and then the predictors with any constant."""
    return row[1:] * (row[0] - row[1:] @ theta)


def logit_score(row: Array, theta: Array) -> Array:
    """For logistic regression, with rows as in `linear_score`."""
    return row[1:] * (row[0] - jax.nn.sigmoid(row[1:] @ theta))


def poisson_score(row: Array, theta: Array) -> Array:
    """For log-linear regression, with rows as in `linear_score`."""
    return row[1:] * (row[0] - jnp.exp(row[1:] @ theta))


def _whitener(values: Array, weights: Array) -> Array:
    return linear.invert_lower(linear.cholesky((values * weights) @ values.T))


def _newton(values: Array, multiplier: Array) -> tuple[Array, Array]:
    """The step up the dual, and the square of Newton's decrement."""
    inverses = 1 / (1 + multiplier @ values)
    whitener = _whitener(values, inverses**2)
    score = whitener @ (values @ inverses)
    return score @ whitener, score @ score
